/**
 * Encodes a picture again when it takes more bytes than its source, or more than `maxOutput`
 * allows.
 */
import { type Format, FULL_CHROMA_QUALITY } from "../../plan/formats.ts";
import type { Recipe } from "../../plan/recipe.ts";
import { type Frames, framesInput } from "../frames.ts";
import { rawInput } from "../pixels.ts";
import { coloursOf } from "./colours.ts";
import { decodeLike } from "./compare.ts";
import { graphicPng } from "./graphics.ts";
import { histogramOf } from "./histogram.ts";
import { isLossyWebp, LEVELS, smallest, toPng } from "./plain.ts";
import { highestThatFits } from "./search.ts";

/**
 * The lowest quality that is used to fit an output within `maxOutput`. Below this quality, blocks,
 * smears or bands are obvious. For PNG and GIF, the number is the quality of the palette.
 */
const LOWEST_DECENT: Record<Format, number> = { jpeg: 25, webp: 20, avif: 20, png: 20, gif: 20 };
/**
 * Lower palette qualities to try if the file is still too large. They are needed because a
 * colourful picture fills its whole palette even at the `LOWEST_DECENT` quality. They are used only
 * as long as the picture keeps at least `FEWEST_COLOURS` colours.
 */
const LAST_PALETTES = [10, 4, 2, 1];
const FEWEST_COLOURS = { png: 48, gif: 24 };
/**
 * The largest share of a PNG's bytes that `smallerPng` can save by rounding the colour values. If
 * the file has to shrink by more than this, rounding is not tried.
 */
const MAX_ROUNDING_GAIN = 0.6;
/**
 * The most that a GIF's pixel may differ from the previous frame, in levels of 0 to 255, and still
 * count as unchanged. This value applies at the lowest quality, and higher qualities allow less.
 */
const MAX_FRAME_ERROR = 16;

/**
 * The qualities that are tried in turn to make an output no larger than its source. They are high
 * enough that the loss hardly shows.
 */
const SAFE_QUALITIES: Record<Format, number[]> = {
  jpeg: [70, 60],
  webp: [70, 60],
  avif: [40],
  png: [80, 65],
  gif: [55, 20],
};
/**
 * The largest share of a file's bytes that `SAFE_QUALITIES` can save. If more has to be saved, they
 * are not tried. A PNG has no such bound.
 */
const MAX_SAFE_GAIN: Record<Format, number> = {
  jpeg: 0.4,
  webp: 0.5,
  avif: 0.4,
  png: 1,
  gif: 0.75,
};

const DITHERED = { palette: true, effort: 4, dither: 0.5 };

export interface Oversized {
  /** The output as it was first encoded. */
  file: Buffer;
  recipe: Recipe;
  /** Encodes the same picture with other settings. */
  encode(recipe: Recipe): Promise<Buffer>;
  getFrames(): Promise<Frames>;
}

/**
 * Tries to fit a resized or converted picture in `room` bytes, so that it is no larger than its
 * source. If fitting would visibly harm the picture, returns a file that is larger than `room`.
 */
export async function underSource(
  output: Oversized,
  room: number,
  source: { hasPalette: boolean; isUnscaled: boolean },
): Promise<Buffer> {
  const { file, recipe, encode, getFrames } = output;
  const { format } = recipe;
  if (recipe.lossless) return file;
  const isInReach = room >= file.length * (1 - MAX_SAFE_GAIN[format]);
  // A PNG is encoded as a graphic here, even if it looks like a photo, because it needs a palette
  // to get below its source's size.
  const atQuality = async (quality: number): Promise<Buffer> =>
    format === "png"
      ? graphicPng(await getFrames(), { ...recipe, quality })
      : encode({ ...recipe, quality });
  const tries = (isInReach ? SAFE_QUALITIES[format] : []).map(
    (quality) => () => atQuality(quality),
  );
  // If the source has a palette, also try a dithered palette. The source had to show its gradients
  // in 256 colours too, so dithering them loses nothing new.
  if (source.hasPalette && format === "png")
    tries.push(async () => toPng(framesInput(await getFrames()), DITHERED));
  // If the source has a palette and was not resized, also try lossless WebP, which is nearly always
  // smaller for such pixels.
  if (source.hasPalette && source.isUnscaled && format === "webp")
    tries.push(() => encode({ ...recipe, lossless: true }));
  const files: Buffer[] = [];
  for (const attempt of tries) {
    const next = await attempt();
    if (next.length <= room) return next;
    files.push(next);
  }
  // Nothing fits. Use a lower-quality file only if it is under half the size of the first encoding,
  // since a smaller saving is not worth the loss.
  return files.find((one) => one.length < file.length / 2) ?? file;
}

/**
 * Tries to fit an output in `room` bytes, when it has the same dimensions and format as its source.
 * The source itself proves that the picture can be stored in so few bytes, so the quality may go as
 * low as needed.
 */
export async function underSameSource(output: Oversized, room: number): Promise<Buffer> {
  const { file, recipe } = output;
  if (recipe.format === "png")
    return smallest([file, await smallerPng(await output.getFrames(), recipe, room)]);
  if (recipe.lossless || recipe.format === "gif") return file;
  // A source this small had a low quality itself, so the quality may drop to 1. An output with a
  // watermark stops at `LOWEST_DECENT`, because the watermark adds real detail.
  const lowest = recipe.watermark ? LOWEST_DECENT[recipe.format] : 1;
  const lower = await atLowerQuality(output, room, lowest);
  return lower.length <= room ? lower : file;
}

/**
 * Fits a picture in `room` bytes for `maxOutput`. If no decent quality fits, returns the smallest
 * file that it made.
 */
export async function underCap(output: Oversized, room: number): Promise<Buffer> {
  const { recipe } = output;
  const { format, lossless } = recipe;
  let { file } = output;
  if (format === "png" && (lossless || room > file.length * (1 - MAX_ROUNDING_GAIN)))
    file = smallest([file, await smallerPng(await output.getFrames(), recipe, room)]);
  if (lossless || file.length <= room) return file;
  const lowest = Math.min(LOWEST_DECENT[format], recipe.quality);
  const search = format === "png" || format === "gif" ? withFewerColours : atLowerQuality;
  return smallest([file, await search(output, room, lowest)]);
}

function atLowerQuality(output: Oversized, room: number, lowest: number): Promise<Buffer> {
  const { file, recipe } = output;
  const { format, quality: highest } = recipe;
  // A graphic may first have been encoded as a lossless WebP. That file's size says nothing about
  // the lossy sizes, so the search does not start from it.
  const isCrisp = format === "webp" && !isLossyWebp(file);
  return highestThatFits({
    ...{ format, room, lowest, highest },
    first: isCrisp ? undefined : file,
    encode(quality) {
      const fullChroma = quality >= FULL_CHROMA_QUALITY ? recipe.fullChroma : undefined;
      return output.encode({ ...recipe, quality, fullChroma, isQualityAsked: true });
    },
  });
}

/**
 * Reduces a PNG's or GIF's colours until the file fits. sharp cannot be asked for a number of
 * colours between 16 and 256. So the palette for both formats comes from sharp's PNG encoder, whose
 * quality setting controls the number of colours.
 */
async function withFewerColours(output: Oversized, room: number, lowest: number): Promise<Buffer> {
  const { recipe } = output;
  const frames = await output.getFrames();
  const { format } = recipe;
  const isPng = format === "png";
  // A GIF is not dithered, because the noise compresses badly and differs in every frame.
  const options = { palette: true, effort: 4, dither: isPng ? 0.5 : 0 };
  const paletted = (quality: number): Promise<Buffer> =>
    isPng
      ? toPng(framesInput(frames), { ...options, quality, compressionLevel: 9 })
      : toPng(rawInput(frames), { ...options, quality, compressionLevel: 0 });
  const fileOf = async (png: Buffer, quality: number): Promise<Buffer> => {
    if (isPng) return png;
    const interFrameMaxError = MAX_FRAME_ERROR * (1 - quality / 100);
    const effort = LEVELS[frames.animation ? "animatedGif" : "gif"][recipe.effort];
    return framesInput({ ...frames, ...(await decodeLike(png, frames)) })
      .gif({ keepDuplicateFrames: true, effort, dither: 0, interFrameMaxError })
      .toBuffer();
  };

  let file = await highestThatFits({
    ...{ format, room, lowest, highest: 100 },
    encode: async (quality) => fileOf(await paletted(quality), quality),
  });
  for (const quality of LAST_PALETTES) {
    if (file.length <= room) break;
    const png = await paletted(quality);
    const fewest = FEWEST_COLOURS[isPng ? "png" : "gif"];
    if (histogramOf(coloursOf(await decodeLike(png, frames)), frames.width, fewest - 1)) break;
    file = smallest([file, await fileOf(png, quality)]);
  }
  return file;
}

/**
 * Encodes a PNG with more and more loss until it fits in `room` bytes, and returns the smallest
 * result. It tries exact pixels, then a palette, and then colour values rounded to multiples of 2
 * and of 4 (a PSNR of 51 and 46 dB).
 */
async function smallerPng(frames: Frames, recipe: Recipe, room: number): Promise<Buffer> {
  const exact = { ...recipe, effort: "best", lossless: true } as const;
  const files = [await graphicPng(frames, exact)];
  for (const step of recipe.lossless ? [] : [1, 2, 4]) {
    if (smallest(files).length <= room) break;
    const round = (value: number, at: number): number =>
      at % frames.channels === 3 ? value : Math.min(255, step * Math.round(value / step));
    const data = Buffer.from(frames.data.map(round));
    files.push(await graphicPng({ ...frames, data }, { ...exact, lossless: step > 1 }));
  }
  return smallest(files);
}
