/**
 * Colours as 32-bit words: red in the lowest byte, then green, blue and alpha. Every invisible pixel
 * is 0. Loops over a typed array of these run several times as fast as loops over channels.
 */
import type { Pixels } from "../pixels.ts";

export const OPAQUE = 255 << 24;

export function colourAt(data: Buffer, channels: number, index: number): number {
  const at = index * channels;
  const alpha = channels === 4 ? data[at + 3] << 24 : OPAQUE;
  return alpha && alpha | (data[at + 2] << 16) | (data[at + 1] << 8) | data[at];
}

/** The colours of an RGB or RGBA picture, row by row. */
export function coloursOf({ data, channels, width, height }: Pixels<Buffer>): Int32Array {
  const colours = new Int32Array(width * height);
  const view = new DataView(data.buffer, data.byteOffset, data.length);
  // `readColours` reads four bytes for each pixel, which would run past the end of an RGB picture.
  // So the last pixel is read separately.
  const last = colours.length - 1;
  colours[last] = colourAt(data, channels, last);
  return readColours(view, channels, channels === 4 ? 0 : OPAQUE, colours);
}

function readColours(view: DataView, channels: number, alpha: number, colours: Int32Array) {
  for (let at = 0; at < colours.length - 1; at++) {
    const colour = view.getInt32(at * channels, true) | alpha;
    if (colour >>> 24 > 0) colours[at] = colour;
  }
  return colours;
}

/** Returns the colours as RGBA bytes. The result shares their memory, and is not a copy. */
export const rgbaOf = ({ buffer }: Int32Array): Buffer => Buffer.from(buffer);

/** Returns the largest difference between two colours in any one channel, including alpha. */
export const distance = (a: number, b: number): number =>
  Math.max(
    Math.abs((a >>> 24) - (b >>> 24)),
    Math.abs(((a >> 16) & 255) - ((b >> 16) & 255)),
    Math.abs(((a >> 8) & 255) - ((b >> 8) & 255)),
    Math.abs((a & 255) - (b & 255)),
  );
