import { PLAIN_RECIPE, type Recipe } from "../plan/recipe.ts";
import type { Placeholder } from "./job.ts";
import { type Pixels, toPixels } from "./pixels.ts";
import { type Sharp, sharp } from "./sharp.ts";

/**
 * The small picture that a placeholder is computed from. ThumbHash accepts at most 100 × 100 pixels
 * and keeps only 7 × 7 frequencies, so 48 pixels are plenty.
 */
export const PLACEHOLDER_RECIPE: Recipe = { ...PLAIN_RECIPE, width: 48, height: 48 };

/**
 * Returns the most common colour, after blending transparent pixels with white. Pixels are counted
 * in bins, with 16 steps for each channel, and the result is the colour at the centre of the
 * fullest bin. sharp's `stats()` returns the same colour, but far more slowly.
 */
function dominantColour(rgba: Uint8Array): number[] {
  const counts = new Uint16Array(16 ** 3);
  let fullest = 0;
  for (let at = 0; at < rgba.length; at += 4) {
    let bin = 0;
    for (let channel = 0; channel < 3; channel++)
      bin = (bin << 4) | ((255 - ((255 - rgba[at + channel]) * rgba[at + 3]) / 255) >> 4);
    if (++counts[bin] > counts[fullest]) fullest = bin;
  }
  return [8, 4, 0].map((shift) => ((fullest >> shift) & 15) * 16 + 8);
}

const toHex = (rgb: number[]): string => `#${Buffer.from(rgb).toString("hex")}`;

export async function placeholderOf(resized: Sharp): Promise<Placeholder> {
  const { rgbaToThumbHash } = await import("thumbhash");
  const { data, width, height } = await toPixels(resized.ensureAlpha());
  return {
    thumbhash: Buffer.from(rgbaToThumbHash(width, height, data)).toString("base64"),
    colour: toHex(dominantColour(data)),
  };
}

/**
 * The JPEG decoder is imported on demand, so that the bundler puts it in a file of its own. When
 * the decoder is bundled into the worker's main file, photos take 10% longer.
 */
let jpeg: Promise<typeof import("./decoders/jpeg/open.ts")> | undefined;

const samplesOf = (file: Buffer): Promise<Pixels> =>
  toPixels(
    sharp(file, { ignoreIcc: true, limitInputPixels: false })
      .resize(8, 8, { fit: "fill", kernel: "nearest" })
      .flatten({ background: "white" }),
  );

/** Returns the mean colour of the smallest of these encoded pictures, as `#rrggbb`. */
export async function meanColour(
  outputs: { data: Buffer; width: number }[],
): Promise<string | undefined> {
  const [smallest] = outputs.toSorted((a, b) => a.width - b.width);
  if (!smallest) return undefined;
  jpeg ??= import("./decoders/jpeg/open.ts");
  const { data, width, height, channels } =
    (await jpeg).blockMeans(smallest.data) ?? (await samplesOf(smallest.data));
  const sums = [0, 0, 0];
  for (let at = 0; at < data.length; at++) sums[at % channels] += data[at];
  // A grey picture's one channel stands for all three.
  return toHex([0, 1, 2].map((channel) => sums[channel % channels] / (width * height)));
}
