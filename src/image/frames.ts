/** A resized picture in memory, for the steps that look at its pixels or change them. */
import type { Decoded, Request } from "./decoders/picture.ts";
import { type Animation, type Pixels, rawInput, toPixels } from "./pixels.ts";
import type { Sharp } from "./sharp.ts";

/** In RGB or RGBA. An animation's frames lie one below another, each `pageHeight` high. */
export interface Frames extends Pixels<Buffer> {
  pageHeight?: number;
  animation?: Animation;
}

export async function toFrames(image: Sharp, request: Request, decoded: Decoded): Promise<Frames> {
  if (!request.animated) return toPixels(image);
  const pixels = await toPixels(image);
  return { ...pixels, pageHeight: request.layout.height, animation: decoded.animation };
}

export function framesInput(frames: Frames): Sharp {
  const image = rawInput(frames, frames.pageHeight);
  // The timing holds for whichever format is written.
  return frames.animation ? image.webp({ ...frames.animation, force: false }) : image;
}
