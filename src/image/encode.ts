/** Chooses how to encode a resized picture, and estimates what that will cost. */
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

/** Generous estimates of the encoding time, used to decide whether a job needs a child process. */
const SECONDS_PER_PIXEL: Record<Format, number> = {
  jpeg: 30e-9,
  png: 400e-9,
  webp: 600e-9,
  gif: 2500e-9,
  avif: 2000e-9,
};
const SLOWDOWN: Record<Effort, number> = { fast: 1, normal: 1, best: 5 };
const ENCODINGS_FOR_A_CAP = 4;

/**
 * The estimated seconds to encode one changed pixel of one frame. This applies to an animation that
 * is encoded by storing only what each frame changes.
 */
const SECONDS_PER_PAINTED_PIXEL = 40e-9;
const SECONDS_PER_FRAME = 0.002;
/**
 * The bytes of memory that an encoder needs for each output pixel, including its working copies.
 */
const BYTES_PER_OUTPUT_PIXEL = 12;

/**
 * Whether an animation can be resized and encoded by processing only the region that changes in
 * each frame (see encoders/changes.ts). That needs a source that can be read frame by frame, and no
 * cropping, padding or editing.
 */
export const goesByChanges = (
  { painted }: Picture,
  { animated, layout, recipes }: Resize,
): boolean =>
  painted !== undefined && animated && layout.mode === "fill" && !editsPixels(recipes[0]);

/** Estimates the memory and time needed to encode a resize's outputs. */
export function encodingCost(picture: Picture, resize: Resize): Cost {
  const { width, height } = outputSize(resize.layout);
  const pixels = width * height * (resize.animated ? picture.frames : 1);
  const { recipes } = resize;
  if (goesByChanges(picture, resize) && !recipes.some(({ maxOutput }) => maxOutput)) {
    const slowdown = Math.max(...recipes.map(({ effort }) => SLOWDOWN[effort]));
    const scale = (width * height) / (picture.width * picture.height);
    // Reading and resizing a pixel take about a quarter as long as encoding one.
    const work = (picture.painted?.paintedPixels ?? 0) * (0.25 + scale * slowdown);
    const seconds = work * SECONDS_PER_PAINTED_PIXEL + picture.frames * SECONDS_PER_FRAME;
    return { memory: 3 * width * height * BYTES_PER_OUTPUT_PIXEL, seconds };
  }
  const seconds = recipes.reduce((sum, recipe) => sum + pixels * secondsPerPixel(recipe), 0);
  return { memory: pixels * BYTES_PER_OUTPUT_PIXEL, seconds };
}

export const secondsPerPixel = ({ format, effort, maxOutput }: Recipe): number =>
  SECONDS_PER_PIXEL[format] * SLOWDOWN[effort] * (maxOutput ? ENCODINGS_FOR_A_CAP : 1);

/**
 * The source formats that often hold graphics, such as screenshots or logos, rather than photos.
 * When the output is a JPEG with no watermark, sources in other formats skip the `isGraphic` check.
 * The check would take a tenth of the time needed to thumbnail a small image.
 */
const GRAPHIC_FORMATS = ["png", "gif", "svg", "pdf", "psd", "bmp", "ico"];

/**
 * Whether the pixels must be inspected to choose how to encode this output. If not, sharp can
 * stream from decoder to encoder. The result must depend only on this output's recipe and its
 * source. Otherwise the same output could get different bytes when other outputs are requested
 * along with it.
 */
export function looksAtPixels(recipe: Recipe, animated: boolean, sourceFormat: string): boolean {
  if (recipe.format === "webp") return !animated && !recipe.lossless;
  if (recipe.format !== "jpeg") return recipe.format === "png";
  const isWorthIt = recipe.watermark !== undefined || GRAPHIC_FORMATS.includes(sourceFormat);
  return isWorthIt && !recipe.fullChroma;
}

/** What the choice of an encoding needs to know of the source. */
export interface SourceKind {
  /** The name of the source's format, such as `png`. */
  format: string;
  /** Whether the source has lossy compression. A lossless output would waste bytes on its noise. */
  isLossy: boolean;
}

export function encode(frames: Frames, recipe: Recipe, source: SourceKind): Promise<Buffer> {
  const { format, isQualityAsked } = recipe;
  if (frames.animation) return encodeAnimation(framesInput(frames), recipe);
  // Skip the check for a graphic if the output is a grey JPEG, which is encoded in the same way
  // whether it is a graphic or a photo.
  const looks =
    looksAtPixels(recipe, false, source.format) && !(format === "jpeg" && isGrey(frames));
  if (!looks || !isGraphic(frames, source.format)) {
    const image = format === "png" ? inFewestChannels(frames) : framesInput(frames);
    return encodePlain(image, recipe, frames);
  }
  if (format === "png") return graphicPng(frames, recipe);
  if (format === "webp")
    return (isQualityAsked || source.isLossy ? lossyGraphicWebp : graphicWebp)(frames, recipe);
  // Keep full colour resolution for a graphic. JPEG normally stores colour at half the resolution,
  // which dulls coloured text.
  return encodePlain(framesInput(frames), { ...recipe, fullChroma: true }, frames);
}
