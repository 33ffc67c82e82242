/**
 * Reuses a source's compressed data for an output of the same size and format, which loses no
 * quality.
 */
import { editsPixels, type Recipe } from "../../plan/recipe.ts";
import type { Frames } from "../frames.ts";
import { decodeLike } from "./compare.ts";
import { stripped } from "./strip.ts";

/**
 * Pixel values that differ by at most this much count as equal, because two decoders may round the
 * same file differently.
 */
const ROUNDING = 3;
const GIF_SIZE_AT = 6;

/**
 * Returns a copy of the source without its metadata, to use in place of the newly `encoded` output.
 * Returns undefined unless the copy shows the same picture as `encoded`, is no larger than
 * `encoded`, and fits in `room` bytes.
 */
export async function copyOfSource(
  source: Buffer,
  encoded: Buffer,
  room: number,
  recipe: Recipe,
  getFrames: () => Promise<Frames>,
): Promise<Buffer | undefined> {
  const { format } = recipe;
  if (editsPixels(recipe)) return undefined;
  const bare = stripped(source, format);
  if (!bare || bare.length > Math.min(encoded.length, room)) return undefined;
  const isSame =
    format === "gif"
      ? isSameGif(bare, encoded)
      : await showsTheSame(bare, await getFrames(), recipe);
  return isSame ? bare : undefined;
}

/**
 * Whether two GIFs have the same width and height. The sizes differ if the source's non-square
 * pixels were stretched. No other check is needed, because a GIF has no orientation.
 */
const isSameGif = (file: Buffer, encoded: Buffer): boolean =>
  file.readUInt32LE(GIF_SIZE_AT) === encoded.readUInt32LE(GIF_SIZE_AT);

/**
 * Whether the stripped file decodes to the same pixels as `frames`. The pixels differ if the
 * picture needed metadata that was stripped, such as its orientation or its colour profile.
 */
async function showsTheSame(file: Buffer, frames: Frames, { lossless }: Recipe): Promise<boolean> {
  if (frames.profile) return false;
  const decoded = await decodeLike(file, frames).catch(() => undefined);
  if (decoded?.width !== frames.width || decoded.height !== frames.height) return false;
  if (decoded.data.equals(frames.data)) return true;
  const isNear = (value: number, at: number) => Math.abs(value - frames.data[at]) <= ROUNDING;
  return !lossless && decoded.data.every(isNear);
}
