/** Finds colour and alpha channels that a picture does not need. */
import { isOpaque } from "../alpha.ts";
import { type Frames, framesInput } from "../frames.ts";
import type { Pixels } from "../pixels.ts";
import type { Sharp } from "../sharp.ts";

export function isGrey({ data, channels }: Pixels<Buffer>): boolean {
  for (let at = 0; at < data.length; at += channels) {
    if (data[at] !== data[at + 1] || data[at] !== data[at + 2]) return false;
  }
  return true;
}

/**
 * Returns a sharp input without colour if the picture is grey, and without alpha if it is opaque.
 */
export function inFewestChannels(frames: Frames): Sharp {
  // Drop the colour profile of a grey picture, because a grey file cannot hold an RGB profile.
  // Nothing is lost, since greys are the same in Display P3 and in sRGB.
  const image = isGrey(frames)
    ? framesInput({ ...frames, profile: undefined }).toColourspace("b-w")
    : framesInput(frames);
  return isOpaque(frames) ? image.removeAlpha() : image;
}
