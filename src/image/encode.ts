/** From a resized picture to a file's bytes, without metadata. */
import type { Effort, Format } from "../plan/formats.ts";
import type { Recipe } from "../plan/recipe.ts";
import { inFewestChannels, isGrey } from "./encoders/channels.ts";
import { isGraphic } from "./encoders/classify.ts";
import { graphicPng, graphicWebp } from "./encoders/graphics.ts";
import { encodePlain } from "./encoders/plain.ts";
import { type Frames, framesInput } from "./frames.ts";

/** High guesses, for deciding whether a job needs a process that can be killed. */
const SECONDS_PER_PIXEL: Record<Format, number> = {
  jpeg: 30e-9,
  png: 400e-9,
  webp: 600e-9,
  gif: 2500e-9,
  avif: 2000e-9,
};
const SLOWDOWN: Record<Effort, number> = { fast: 1, normal: 1, best: 5 };
const ENCODINGS_FOR_A_CAP = 4;

export const secondsPerPixel = ({ format, effort, maxOutput }: Recipe): number =>
  SECONDS_PER_PIXEL[format] * SLOWDOWN[effort] * (maxOutput ? ENCODINGS_FOR_A_CAP : 1);

/** For a JPEG, fetching the pixels to look at them costs a tenth of a small job. These repay it. */
const GRAPHIC_FORMATS = ["png", "gif", "svg", "pdf", "psd", "bmp", "ico"];

/**
 * Whether the way to encode depends on the picture. If not, `encodePlain` can take a stream. It must
 * not depend on the job's other recipes, even though they may put the pixels in hand.
 */
export function looksAtPixels(recipe: Recipe, animated: boolean, sourceFormat: string): boolean {
  if (recipe.format !== "jpeg") return !animated && ["png", "webp"].includes(recipe.format);
  const isWorthIt = recipe.watermark !== undefined || GRAPHIC_FORMATS.includes(sourceFormat);
  return isWorthIt && !recipe.fullChroma;
}

export function encode(frames: Frames, recipe: Recipe, sourceFormat: string): Promise<Buffer> {
  const { format } = recipe;
  const animated = frames.animation !== undefined;
  if (!looksAtPixels(recipe, animated, sourceFormat) || !isGraphic(frames, sourceFormat)) {
    const image = format === "png" ? inFewestChannels(frames) : framesInput(frames);
    return encodePlain(image, recipe, frames);
  }
  if (format === "png") return graphicPng(frames, recipe);
  if (format === "webp") return graphicWebp(frames, recipe);
  // Colour at half the resolution dulls coloured text.
  const fullChroma = !isGrey(frames) || undefined;
  return encodePlain(framesInput(frames), { ...recipe, fullChroma }, frames);
}
