/** Screenshots, charts, logos and scans. No one way is best for all, so a few are tried. */
import type { Recipe } from "../../plan/recipe.ts";
import { type Frames, framesInput } from "../frames.ts";
import { inFewestChannels, isGrey } from "./channels.ts";
import { withPalette } from "./palette.ts";
import { encodePlain, LEVELS, smallest, toPng } from "./plain.ts";

/** How many times a lossy WebP's bytes are worth spending on crisp edges. */
const MAX_CRISP_COST = 2.5;
/** In a file this small, the palette itself can take more bytes than it saves. */
const TINY_BYTES = 4000;

export async function graphicPng(pixels: Frames, recipe: Recipe): Promise<Buffer> {
  const paletted = await withPalette(pixels, recipe);
  if (paletted && paletted.png.length > TINY_BYTES && recipe.effort !== "best") return paletted.png;
  // Text is smaller unfiltered, and gradients filtered.
  const compressionLevel = recipe.effort === "best" ? 9 : 6;
  const files: Buffer[] = [];
  for (const adaptiveFiltering of [false, true])
    files.push(await toPng(inFewestChannels(pixels), { adaptiveFiltering, compressionLevel }));
  return smallest(paletted ? [...files, paletted.png] : files);
}

/** Lossy WebP holds colour at half the resolution, which smears coloured text at any quality. */
export async function graphicWebp(pixels: Frames, recipe: Recipe): Promise<Buffer> {
  if (recipe.lossless || isGrey(pixels)) return encodePlain(framesInput(pixels), recipe, pixels);
  const effort = LEVELS.webp[recipe.effort];
  const lossy = (smartSubsample: boolean): Promise<Buffer> =>
    framesInput(pixels).webp({ quality: recipe.quality, effort, smartSubsample }).toBuffer();
  if (recipe.isQualityAsked) return lossy(true);

  const paletted = await withPalette(pixels, recipe);
  const crisp = await framesInput(paletted?.pixels ?? pixels)
    // For near-lossless, the quality is how little a sample may move: 20 is the most.
    .webp({ effort, ...(paletted ? { lossless: true } : { nearLossless: true, quality: 20 }) })
    .toBuffer();
  return crisp.length <= MAX_CRISP_COST * (await lossy(false)).length ? crisp : lossy(true);
}
