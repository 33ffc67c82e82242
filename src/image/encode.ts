/** From a resized picture to a file's bytes, without metadata. */
import type { Effort, Format } from "../plan/formats.ts";
import type { Recipe } from "../plan/recipe.ts";
import { inFewestChannels } from "./encoders/channels.ts";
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
  avif: 4000e-9,
};
const SLOWDOWN: Record<Effort, number> = { fast: 1, normal: 1, best: 5 };

export const secondsPerPixel = ({ format, effort }: Recipe): number =>
  SECONDS_PER_PIXEL[format] * SLOWDOWN[effort];

/** Whether the way to encode depends on the picture. If not, `encodePlain` can take a stream. */
export const looksAtPixels = ({ format }: Recipe, animated: boolean): boolean =>
  !animated && (format === "png" || format === "webp");

export function encode(frames: Frames, recipe: Recipe, sourceFormat: string): Promise<Buffer> {
  const isPng = recipe.format === "png";
  if (looksAtPixels(recipe, frames.animation !== undefined) && isGraphic(frames, sourceFormat))
    return isPng ? graphicPng(frames, recipe) : graphicWebp(frames, recipe);
  return encodePlain(isPng ? inFewestChannels(frames) : framesInput(frames), recipe, frames);
}
