import type { Dimensions } from "../plan/geometry.ts";
import { type Sharp, sharp } from "./sharp.ts";

/** An uncompressed picture. `data` holds the channels of each pixel in turn, row by row. */
export interface Pixels<Data = Buffer | Uint16Array> extends Dimensions {
  /** Either 8-bit values, or 16-bit values from 0 to 65,535. */
  data: Data;
  channels: 1 | 2 | 3 | 4;
}

/** An animation's timing. Raw pixels do not include it, so it is passed along with them. */
export interface Animation {
  /** How long each frame is shown, in milliseconds. */
  delay: number[];
  loop?: number;
}

export const rawInput = ({ data, width, height, channels }: Pixels, pageHeight?: number): Sharp =>
  sharp(data, {
    raw: { width, height, channels, pageHeight },
    limitInputPixels: false,
    animated: pageHeight !== undefined,
  });

export async function toPixels(image: Sharp): Promise<Pixels<Buffer>> {
  const { data, info } = await image.raw().toBuffer({ resolveWithObject: true });
  return { data, width: info.width, height: info.height, channels: info.channels };
}

/** Returns the image as 16-bit RGB or RGBA. */
export async function toDeepPixels(image: Sharp): Promise<Pixels<Uint16Array>> {
  const { data, ...size } = await toPixels(image.toColourspace("rgb16").raw({ depth: "ushort" }));
  return { ...size, data: new Uint16Array(data.buffer, data.byteOffset, data.length / 2) };
}

/** Divides colours by their alpha, in place. */
export function unpremultiplied(pixels: Pixels): Pixels {
  const { data, channels } = pixels;
  const top = data instanceof Uint16Array ? 65535 : 255;
  for (let alpha = 3; channels === 4 && alpha < data.length; alpha += 4) {
    for (let at = alpha - 3; at < alpha; at++)
      data[at] = Math.min(top, (data[at] * top) / data[alpha] + 0.5);
  }
  return pixels;
}

/**
 * The EXIF orientations that need mirroring left to right. `DEGREES` lists, for orientations 1 to
 * 8, how far to rotate the picture after any mirroring.
 */
const MIRRORED = [2, 4, 5, 7];
const DEGREES = [0, 0, 180, 180, 270, 90, 90, 270];

const turned = (pixels: Pixels, orientation: number): Sharp =>
  rawInput(pixels)
    .flop(MIRRORED.includes(orientation))
    .rotate(DEGREES[orientation - 1]);

/**
 * Applies `change` to each frame by itself. sharp treats an animation as one tall image, so it
 * cannot rotate one, and its filters would bleed from one frame into the next.
 */
export async function mapFrames(
  pixels: Pixels<Buffer>,
  animation: Animation | undefined,
  change: (frame: Pixels<Buffer>) => Sharp,
): Promise<Pixels<Buffer>> {
  if (!animation) return toPixels(change(pixels));
  const count = animation.delay.length;
  const bytes = pixels.data.length / count;
  const frames: Pixels<Buffer>[] = [];
  for (let start = 0; start < pixels.data.length; start += bytes) {
    const data = pixels.data.subarray(start, start + bytes);
    frames.push(await toPixels(change({ ...pixels, data, height: pixels.height / count })));
  }
  const [first] = frames;
  const data = Buffer.concat(frames.map((frame) => frame.data));
  return { ...first, data, height: first.height * count };
}

/** Returns a sharp input that turns the pixels upright, according to their EXIF orientation. */
export async function uprightInput(
  pixels: Pixels<Buffer>,
  orientation: number,
  animation?: Animation,
): Promise<Sharp> {
  if (!animation) return turned(pixels, orientation);
  const frames =
    orientation === 1
      ? pixels
      : await mapFrames(pixels, animation, (frame) => turned(frame, orientation));
  return animatedInput(frames, animation);
}

/**
 * Returns a sharp input for an animation whose frames are stacked one below another. The timing is
 * set through `webp()`, but sharp applies it to GIF outputs too.
 */
export const animatedInput = (pixels: Pixels, animation: Animation): Sharp =>
  rawInput(pixels, pixels.height / animation.delay.length).webp({ ...animation, force: false });
