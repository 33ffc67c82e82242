/** Channels that a picture has and does not use. */
import { type Pixels, rawInput } from "../pixels.ts";
import type { Sharp } from "../sharp.ts";

export function isGrey({ data, channels }: Pixels<Buffer>): boolean {
  for (let at = 0; at < data.length; at += channels) {
    if (data[at] !== data[at + 1] || data[at] !== data[at + 2]) return false;
  }
  return true;
}

function isOpaque({ data, channels }: Pixels<Buffer>): boolean {
  for (let at = 3; channels === 4 && at < data.length; at += 4) {
    if (data[at] !== 255) return false;
  }
  return true;
}

/** The same pixels, in as few channels as hold them. */
export function inFewestChannels(pixels: Pixels<Buffer>): Sharp {
  const image = rawInput(pixels);
  if (isOpaque(pixels)) image.removeAlpha();
  return isGrey(pixels) ? image.toColourspace("b-w") : image;
}
