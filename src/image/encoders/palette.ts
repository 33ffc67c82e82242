/** A graphic in 256 colours or fewer, where that does not show. */
import type { Effort } from "../../plan/formats.ts";
import type { Recipe } from "../../plan/recipe.ts";
import { type Frames, framesInput } from "../frames.ts";
import type { Pixels } from "../pixels.ts";
import { colourAt } from "./classify.ts";
import { decodeLike, psnr } from "./compare.ts";
import { toPng } from "./plain.ts";

export interface Paletted {
  png: Buffer;
  pixels: Frames;
}

const MIN_PSNR = 44;
/** No later try makes up for more decibels than this, once a palette is full. */
const MAX_GAIN = 6;
/** libimagequant's settings, to be tried in turn. Under a quality of 90, gradients show bands. */
const TRIES: Record<Effort, { quality: number; effort: number }[]> = {
  fast: [{ quality: 90, effort: 3 }],
  normal: [
    { quality: 90, effort: 4 },
    { quality: 100, effort: 7 },
  ],
  best: [
    { quality: 90, effort: 10 },
    { quality: 100, effort: 10 },
  ],
};
/** So few colours were chosen one by one, as in pixel art or a mask, and none may change. */
const MAX_CHOSEN_COLOURS = 64;

/** Stops counting once there are too many for a palette. */
export function countColours(pixels: Pixels<Buffer>): number {
  const seen = new Set<number>();
  let previous: number | undefined;
  for (let index = 0; index < pixels.width * pixels.height && seen.size <= 256; index++) {
    const colour = colourAt(pixels, index);
    if (colour !== previous) seen.add(colour);
    previous = colour;
  }
  return seen.size;
}

export async function withPalette(
  source: Frames,
  { lossless, effort }: Pick<Recipe, "lossless" | "effort">,
): Promise<Paletted | undefined> {
  const count = countColours(source);
  if (lossless && count > 256) return undefined;
  const isExact = lossless || count <= MAX_CHOSEN_COLOURS;
  // sharp rounds the number of colours down to a bit depth.
  const colours = [2, 4, 16].find((most) => count <= most) ?? 256;
  const compressionLevel = effort === "best" ? 9 : 6;
  for (const settings of isExact ? [{ quality: 100, effort: 10 }] : TRIES[effort]) {
    // Dithering is noise: it would double the bytes and lower the PSNR.
    const options = { ...settings, palette: true, dither: 0, colours, compressionLevel };
    const png = await toPng(framesInput(source), options);
    const pixels = { ...source, ...(await decodeLike(png, source)) };
    if (lossless) return pixels.data.equals(source.data) ? { png, pixels } : undefined;
    const score = psnr(source, pixels);
    if (score >= MIN_PSNR) return { png, pixels };
    if (score < MIN_PSNR - MAX_GAIN) break;
  }
  return undefined;
}
