import type { Format } from "../plan/formats.ts";
import type { Recipe } from "../plan/recipe.ts";
import type { Sharp } from "./sharp.ts";

/** High guesses, for deciding whether a job needs a process that can be killed. */
export const SECONDS_PER_PIXEL: Record<Format, number> = {
  jpeg: 30e-9,
  png: 200e-9,
  webp: 300e-9,
  gif: 1500e-9,
  avif: 4000e-9,
};

const DENSITY_CHUNK_BYTES = 21;

export async function encode(image: Sharp, recipe: Recipe): Promise<Buffer> {
  const { format, quality, lossless, metadata } = recipe;

  if (format === "jpeg") image.jpeg({ quality });
  else if (format === "webp") image.webp({ quality, lossless });
  else if (format === "avif") image.avif({ quality, lossless });
  else if (format === "gif") image.gif({ keepDuplicateFrames: true });
  else image.png();
  const data = await image.toBuffer();
  return format === "png" && metadata !== "all" ? withoutDensity(data) : data;
}

/** libvips always writes a PNG's density, which is the source's or not by the way the pixels came. */
function withoutDensity(png: Buffer): Buffer {
  const type = png.subarray(0, png.indexOf("IDAT")).lastIndexOf("\0\0\0\x09pHYs");
  return type < 0
    ? png
    : Buffer.concat([png.subarray(0, type), png.subarray(type + DENSITY_CHUNK_BYTES)]);
}
