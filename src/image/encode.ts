/** From a resized picture to a file's bytes, without metadata. */
import type { Effort, Format } from "../plan/formats.ts";
import { outputSize } from "../plan/geometry.ts";
import { editsPixels, type Recipe } from "../plan/recipe.ts";
import type { Cost, Picture } from "./decoders/picture.ts";
import { inFewestChannels, isGrey } from "./encoders/channels.ts";
import { isGraphic } from "./encoders/classify.ts";
import { graphicPng, graphicWebp, lossyGraphicWebp } from "./encoders/graphics.ts";
import { encodeAnimation, encodePlain } from "./encoders/plain.ts";
import { type Frames, framesInput } from "./frames.ts";
import type { Resize } from "./resize.ts";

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

/** Encoding only what changes seldom takes longer than this, for each pixel of each frame. */
const SECONDS_PER_ANIMATED_PIXEL = 50e-9;
/** The memory that an encoder needs for its frame and its working copies. */
const BYTES_PER_OUTPUT_PIXEL = 12;

/** Whether an animation is only scaled, so that it can be encoded by what each frame changes. */
export const goesByChanges = (
  { painted }: Picture,
  { animated, layout, recipes }: Resize,
): boolean =>
  painted !== undefined && animated && layout.mode === "fill" && !editsPixels(recipes[0]);

/** What it takes to encode a resize's outputs. */
export function encodingCost(picture: Picture, resize: Resize): Cost {
  const { width, height } = outputSize(resize.layout);
  const pixels = width * height * (resize.animated ? picture.frames : 1);
  const { recipes } = resize;
  if (goesByChanges(picture, resize) && !recipes.some(({ maxOutput }) => maxOutput)) {
    const slowdown = Math.max(...recipes.map(({ effort }) => SLOWDOWN[effort]));
    const read = (picture.width * picture.height * picture.frames) / 4;
    const seconds = (read + pixels * slowdown) * SECONDS_PER_ANIMATED_PIXEL;
    return { memory: 3 * width * height * BYTES_PER_OUTPUT_PIXEL, seconds };
  }
  const seconds = recipes.reduce((sum, recipe) => sum + pixels * secondsPerPixel(recipe), 0);
  return { memory: pixels * BYTES_PER_OUTPUT_PIXEL, seconds };
}

export const secondsPerPixel = ({ format, effort, maxOutput }: Recipe): number =>
  SECONDS_PER_PIXEL[format] * SLOWDOWN[effort] * (maxOutput ? ENCODINGS_FOR_A_CAP : 1);

/** For a JPEG, fetching the pixels to look at them costs a tenth of a small job. These repay it. */
const GRAPHIC_FORMATS = ["png", "gif", "svg", "pdf", "psd", "bmp", "ico"];

/**
 * Whether the way to encode depends on the picture. If not, `encodePlain` can take a stream. It must
 * not depend on the job's other recipes, even though they may put the pixels in hand.
 */
export function looksAtPixels(recipe: Recipe, animated: boolean, sourceFormat: string): boolean {
  if (recipe.format === "webp") return !animated && !recipe.lossless;
  if (recipe.format !== "jpeg") return recipe.format === "png";
  const isWorthIt = recipe.watermark !== undefined || GRAPHIC_FORMATS.includes(sourceFormat);
  return isWorthIt && !recipe.fullChroma;
}

/** What the choice of an encoding needs to know of the source. */
export interface SourceKind {
  /** Its decoder's name. */
  format: string;
  /** Its own compression has left noise, which a lossless output would spend its bytes on. */
  isLossy: boolean;
}

export function encode(frames: Frames, recipe: Recipe, source: SourceKind): Promise<Buffer> {
  const { format, isQualityAsked } = recipe;
  if (frames.animation) return encodeAnimation(framesInput(frames), recipe);
  // A grey JPEG is encoded in the same way, whatever it shows.
  const looks =
    looksAtPixels(recipe, false, source.format) && !(format === "jpeg" && isGrey(frames));
  if (!looks || !isGraphic(frames, source.format)) {
    const image = format === "png" ? inFewestChannels(frames) : framesInput(frames);
    return encodePlain(image, recipe, frames);
  }
  if (format === "png") return graphicPng(frames, recipe);
  if (format === "webp")
    return (isQualityAsked || source.isLossy ? lossyGraphicWebp : graphicWebp)(frames, recipe);
  // Colour at half the resolution dulls coloured text.
  return encodePlain(framesInput(frames), { ...recipe, fullChroma: true }, frames);
}
