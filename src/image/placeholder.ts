import { PLAIN_RECIPE, type Recipe } from "../plan/recipe.ts";
import type { Placeholder } from "./job.ts";
import { toPixels } from "./pixels.ts";
import { type Sharp, sharp } from "./sharp.ts";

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

/** From 8 × 8 samples of the smallest output, which costs far less than resizing the source again. */
export async function meanColour(
  outputs: { data: Buffer; width: number }[],
): Promise<string | undefined> {
  const [smallest] = outputs.toSorted((a, b) => a.width - b.width);
  if (!smallest) return undefined;
  const { data } = await toPixels(
    sharp(smallest.data, { ignoreIcc: true, limitInputPixels: false })
      .resize(8, 8, { fit: "fill", kernel: "nearest" })
      .flatten({ background: "white" }),
  );
  const mean = (channel: number): number =>
    data.reduce((sum, value, at) => (at % 3 === channel ? sum + value : sum), 0) / 64;
  return toHex([0, 1, 2].map(mean));
}
