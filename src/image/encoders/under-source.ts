/** Keeps an output that has its source's size and format from taking more bytes than the source. */
import type { Recipe } from "../../plan/recipe.ts";
import { type Frames, framesInput } from "../frames.ts";
import { decodeLike } from "./compare.ts";
import { graphicPng } from "./graphics.ts";
import { encodePlain, smallest } from "./plain.ts";
import { stripped } from "./strip.ts";

/** Levels by which two decoders of one file may differ. */
const ROUNDING = 3;
/** A search for a quality ends this near to the highest that fits. */
const QUALITY_STEP = 4;
const GIF_SIZE_AT = 6;

/** `room` is the source's bytes, less those of the metadata that will be added. */
export async function underSource(
  encoded: Buffer,
  source: Buffer,
  room: number,
  recipe: Recipe,
  getFrames: () => Promise<Frames>,
): Promise<Buffer> {
  // The source's own pixel data loses nothing, so it is best wherever it is no larger.
  const bare = recipe.watermark ? undefined : stripped(source, recipe.format);
  const isSmaller = bare && bare.length <= Math.min(encoded.length, room);
  if (recipe.format === "gif") return isSmaller && isSameGif(bare, encoded) ? bare : encoded;
  if (!isSmaller && encoded.length <= room) return encoded;

  const frames = await getFrames();
  if (isSmaller && (await showsTheSame(bare, frames, recipe))) return bare;
  if (encoded.length <= room) return encoded;
  if (recipe.format === "png") return smallest([encoded, await smallerPng(frames, recipe, room)]);
  return recipe.lossless ? encoded : ((await atLowerQuality(frames, recipe, room)) ?? encoded);
}

/** A GIF has no orientation or profile, but its pixels may not be square. */
const isSameGif = (file: Buffer, encoded: Buffer): boolean =>
  file.readUInt32LE(GIF_SIZE_AT) === encoded.readUInt32LE(GIF_SIZE_AT);

/** It does not if the picture needed its orientation, its profile, or a mark of its colour model. */
async function showsTheSame(file: Buffer, frames: Frames, { lossless }: Recipe): Promise<boolean> {
  const decoded = await decodeLike(file, frames).catch(() => undefined);
  if (decoded?.width !== frames.width || decoded.height !== frames.height) return false;
  if (decoded.data.equals(frames.data)) return true;
  const isNear = (value: number, at: number) => Math.abs(value - frames.data[at]) <= ROUNDING;
  return !lossless && decoded.data.every(isNear);
}

async function atLowerQuality(
  frames: Frames,
  recipe: Recipe,
  room: number,
): Promise<Buffer | undefined> {
  let fitting: Buffer | undefined;
  let [low, high] = [0, recipe.quality];
  // Most such sources were saved only a little under our quality.
  let quality = Math.round(0.9 * high);
  while (high - low > (fitting ? QUALITY_STEP : 1)) {
    const file = await encodePlain(framesInput(frames), { ...recipe, quality }, frames);
    if (file.length > room) high = quality;
    else [low, fitting] = [quality, file];
    quality = (low + high) >> 1;
  }
  return fitting;
}

/** Exact if that fits; then with a palette; then with samples rounded, which costs 51 and 46 dB. */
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
