/** Calls sharp's encoders, with the settings for photos and for animations. */
import type { Effort } from "../../plan/formats.ts";
import type { Dimensions } from "../../plan/geometry.ts";
import type { Recipe } from "../../plan/recipe.ts";
import { webpChunks } from "../containers/webp.ts";
import type { Sharp } from "../sharp.ts";

/**
 * What each `--effort` means on each encoder's own scale. docs/encoding.md has the times and sizes.
 */
export const LEVELS = {
  png: { fast: 2, normal: 2, best: 9 },
  webp: { fast: 2, normal: 4, best: 6 },
  // AVIF's effort 4 takes 4.5 times as long as 3, and gains only 0.26 dB at the same size.
  avif: { fast: 2, normal: 3, best: 6 },
  gif: { fast: 1, normal: 7, best: 10 },
  // For graphics and animations, effort 2 halves the time of effort 4, for 3% more bytes.
  quickWebp: { fast: 2, normal: 2, best: 6 },
  losslessWebp: { fast: 1, normal: 1, best: 5 },
  animatedGif: { fast: 1, normal: 1, best: 10 },
} satisfies Record<string, Record<Effort, number>>;

/**
 * A JPEG with more pixels than this is progressive. Smaller ones are not, since progressive coding
 * saves 3% of the bytes but doubles the encoding time.
 */
const MAX_BASELINE_PIXELS = 1920 * 1080;
const DENSITY_CHUNK_BYTES = 21;

export function encodePlain(image: Sharp, recipe: Recipe, size: Dimensions): Promise<Buffer> {
  const { format, quality, lossless, effort } = recipe;
  if (format === "png")
    return toPng(image, { adaptiveFiltering: true, compressionLevel: LEVELS.png[effort] });

  if (format === "webp") image.webp({ quality, lossless, effort: LEVELS.webp[effort] });
  else if (format === "avif") image.avif({ quality, lossless, effort: LEVELS.avif[effort] });
  else if (format === "gif") image.gif({ reuse: false, effort: LEVELS.gif[effort] });
  else image.jpeg(jpegOptions(recipe, size));
  return image.toBuffer();
}

/**
 * Returns the lossy WebP settings for graphics and animations. They use a lower effort than photos
 * do, which adds bytes. To win those bytes back, the quality is lowered by 2 (a loss of 0.3 dB),
 * unless the user set it.
 */
export const quickWebpOptions = ({ quality, isQualityAsked, effort }: Recipe) => ({
  quality: isQualityAsked ? quality : quality - 2,
  effort: LEVELS.quickWebp[effort],
});

/**
 * Returns the settings for a lossless WebP. In lossless mode, `quality` only sets how long the
 * encoder searches for repeated pixels.
 */
export const losslessWebpOptions = ({ effort }: Recipe) => ({
  ...{ lossless: true, quality: 25 },
  effort: LEVELS.losslessWebp[effort],
});

/**
 * Returns how far a pixel may differ from the previous frame, in levels of 0 to 255, and still
 * count as unchanged. An unchanged pixel is not stored again.
 */
export const frameTolerance = ({ quality }: Recipe): number =>
  Math.min(6, Math.max(2, (100 - quality) / 5));

/** Encodes an animation, or one frame of it, with settings that favour speed. */
export function encodeAnimation(image: Sharp, recipe: Recipe): Promise<Buffer> {
  const { format, quality, lossless, effort } = recipe;
  if (format === "webp" && lossless) return image.webp(losslessWebpOptions(recipe)).toBuffer();
  if (format === "webp") return image.webp(quickWebpOptions(recipe)).toBuffer();
  // Do not reuse the source's palette, because resizing blends pixels into new colours that the
  // palette lacks.
  const options = { keepDuplicateFrames: true, reuse: false, effort: LEVELS.animatedGif[effort] };
  const interFrameMaxError = 2 * frameTolerance(recipe);
  return image.gif({ ...options, interFrameMaxError, dither: quality < 100 ? 0 : 0.5 }).toBuffer();
}

function jpegOptions(recipe: Recipe, { width, height }: Dimensions): Parameters<Sharp["jpeg"]>[0] {
  const { quality, effort, fullChroma } = recipe;
  const options = { quality, chromaSubsampling: fullChroma ? "4:4:4" : "4:2:0" };
  if (effort === "best") return { ...options, mozjpeg: true };
  if (effort === "fast") return { ...options, optimiseCoding: false };
  return { ...options, progressive: width * height > MAX_BASELINE_PIXELS };
}

/**
 * Encodes a PNG and removes its density chunk (`pHYs`). libvips always writes that chunk, with a
 * value that depends on whether the picture came straight from a file or from raw pixels in memory.
 */
export async function toPng(image: Sharp, options: Parameters<Sharp["png"]>[0]): Promise<Buffer> {
  const png = await image.png(options).toBuffer();
  const type = png.subarray(0, png.indexOf("IDAT")).lastIndexOf("\0\0\0\x09pHYs");
  return type < 0
    ? png
    : Buffer.concat([png.subarray(0, type), png.subarray(type + DENSITY_CHUNK_BYTES)]);
}

/** Returns the shortest file, or the first of several that are equally short. */
export const smallest = (files: Buffer[]): Buffer =>
  files.reduce((best, file) => (file.length < best.length ? file : best));

/** Whether the file is a still WebP with lossy compression. */
export const isLossyWebp = (file: Buffer): boolean =>
  webpChunks(file).chunks.some(({ type }) => type === "VP8 ");
