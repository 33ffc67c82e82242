import type { Dimensions, Layout } from "../../plan/geometry.ts";
import type { Recipe } from "../../plan/recipe.ts";
import type { Colour } from "../colour/step.ts";
import type { PaintedAnimation } from "../frames.ts";
import type { Details, Job } from "../job.ts";
import type { Animation, Pixels } from "../pixels.ts";
import type { Sharp } from "../sharp.ts";
import type { SourceFile } from "../source-file.ts";

/** What an output asks of the decoder. Outputs that ask the same share one resize. */
export interface Request {
  layout: Layout;
  animated: boolean;
  decode: Recipe["decode"];
}

export interface Cost {
  /** Bytes. */
  memory: number;
  /** A high guess; infinite where the header sets no bound. */
  seconds: number;
}

/** A picture at its full size or reduced, and what its values mean. */
export type Decoded = {
  /** Without it they are sRGB. An `image` that has it must be opened with `ignoreIcc`. */
  colour?: Colour;
  /** The EXIF orientation that has yet to be applied. */
  orientation?: number;
  /** The picture's upright size, if its pixels are not square and have to be stretched to that. */
  squared?: Dimensions;
  /** For an `image` of several frames. */
  animation?: Animation;
} & (
  | {
      image: Sharp;
      /** Whether the image has more than 8 bits a sample. */
      isDeep?: boolean;
      /** Whether the image may have transparent pixels. An animation is judged by its first frame. */
      isTransparent?: boolean;
    }
  /** They are left as they are, so they may serve several requests. */
  | { pixels: Pixels }
);

/** A source whose header has been read. Its size is the upright one. */
export interface Picture extends Dimensions {
  frames: number;
  hasAlpha: boolean;
  isGrey: boolean;
  /** It can be drawn at any size. */
  isVector?: boolean;
  /** Another program reads the file, so no hash can vouch for the picture: only its stamp can. */
  isUnhashed?: boolean;
  exif?: Buffer;
  xmp?: Buffer;
  iptc?: Buffer;
  /** What the container says outside those three, as a clip does its date. */
  details?: Details;
  /** What would make decoding quicker. It is read after `decode`. */
  advice?: string;
  /** Set if the animation can be read one frame at a time, which is quicker than `decode`. */
  painted?: PaintedAnimation;
  cost(requests: Request[]): Cost;
  /** One for each request. */
  decode(requests: Request[]): Promise<Decoded[]>;
  /** After sharp has failed: the same picture read more leniently, if that is known to be safe. */
  recover?(): Picture;
}

/** Reads a header. Gives nothing if that needs a process of its own, and this is not one. */
export type Opener = (
  file: SourceFile,
  options: {
    format: string;
    job: Job;
    isolated: boolean /** The bytes of memory that the job may use. */;
    memory: number;
  },
) => Promise<Picture | undefined>;
