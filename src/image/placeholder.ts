import { PLAIN_RECIPE, type Recipe } from "../plan/recipe.ts";
import type { Placeholder } from "./job.ts";
import { toPixels } from "./pixels.ts";
import type { Sharp } from "./sharp.ts";

/** ThumbHash takes at most 100 × 100, and keeps only 7 × 7 frequencies of it. */
export const PLACEHOLDER_RECIPE: Recipe = { ...PLAIN_RECIPE, width: 48, height: 48 };

/** The centre of the fullest of 16³ bins, over white. sharp's stats() gives the same, far slower. */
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
