import type { Layout } from "../model/geometry.ts";
import type { Dimensions, Recipe } from "../model/types.ts";
import type { Sharp } from "./sharp.ts";

/** What an output asks of the decoder. Outputs that ask the same share one resize. */
export interface Request {
  layout: Layout;
  animated: boolean;
  decode: Recipe["decode"];
  keepsMetadata: boolean;
}

export interface Cost {
  /** Bytes. */
  memory: number;
  /** A high guess; infinite where the header sets no bound. */
  seconds: number;
}

/** A source whose header has been read. Its size is the upright one. */
export interface Picture extends Dimensions {
  frames: number;
  hasAlpha: boolean;
  isGrey: boolean;
  /** It can be drawn at any size. */
  isVector?: boolean;
  exif?: Buffer;
  xmp?: Buffer;
  cost(requests: Request[]): Cost;
  /** For each request, an input that sharp will give upright and in sRGB. */
  decode(requests: Request[]): Promise<Sharp[]>;
  /** After sharp has failed: the same picture read more leniently, if that is known to be safe. */
  recover?(): Picture;
}
