import { PLAIN_RECIPE, type Recipe } from "../plan/recipe.ts";
import type { Placeholder } from "./job.ts";
import { rawInput, toPixels } from "./pixels.ts";
import type { Sharp } from "./sharp.ts";

/** ThumbHash takes at most 100 × 100, and keeps only 7 × 7 frequencies of it. */
export const PLACEHOLDER_RECIPE: Recipe = { ...PLAIN_RECIPE, width: 48, height: 48 };

export async function placeholderOf(resized: Sharp): Promise<Placeholder> {
  const { rgbaToThumbHash } = await import("thumbhash");
  const pixels = await toPixels(resized.ensureAlpha());
  // stats() looks at its input, so transparency has to be flattened beforehand.
  const opaque = await toPixels(rawInput(pixels).flatten({ background: "white" }));
  const { r, g, b } = (await rawInput(opaque).stats()).dominant;
  return {
    thumbhash: Buffer.from(rgbaToThumbHash(pixels.width, pixels.height, pixels.data)).toString(
      "base64",
    ),
    colour: `#${Buffer.from([r, g, b]).toString("hex")}`,
  };
}
