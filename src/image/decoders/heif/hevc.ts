/** Chooses the HEVC decoder. The standard fixes every sample, so both give the same picture. */

import { findFfmpeg, HOW_TO_INSTALL, isFfmpegOff } from "../../../basics/ffmpeg-path.ts";
import { withinTimeout } from "../deadline.ts";
import { decodeEmbedded } from "./embedded.ts";
import { decodePiped } from "./piped.ts";
import type { Stream } from "./units.ts";

/** An ffmpeg that fails on so many sound photos in a row is not tried again. */
const MAX_FAILURES = 2;
const failures = new Map<string, number>();

function suitsFfmpeg({ format, frames, skipsFilters }: Stream): boolean {
  // Planes of G, B and R have no place in the format that ffmpeg sends them in.
  if (format.signal?.matrix === 0) return false;
  // The two decoders filter the edge between slices differently, by a level.
  return skipsFilters || frames.every(({ slices }) => slices === 1);
}

/** Gives advice, if something would have made it quicker. */
export const decodeHevc = (stream: Stream): Promise<string | undefined> =>
  withinTimeout(stream.timeout, (signal) => decodeByEither(stream, signal));

async function decodeByEither(stream: Stream, signal: AbortSignal): Promise<string | undefined> {
  if (!suitsFfmpeg(stream)) {
    await decodeEmbedded(stream, signal);
    return undefined;
  }
  const path = findFfmpeg();
  if (!path) {
    await decodeEmbedded(stream, signal);
    if (isFfmpegOff()) return undefined;
    return `Installing ffmpeg makes HEIC about twice as quick: ${HOW_TO_INSTALL}`;
  }
  // Whether a photo is damaged is for the embedded decoder to say.
  const isTrusted = (failures.get(path) ?? 0) < MAX_FAILURES;
  if (isTrusted && (await decodePiped(path, stream, signal).catch(() => false))) {
    failures.delete(path);
    return undefined;
  }
  await decodeEmbedded(stream, signal);
  failures.set(path, (failures.get(path) ?? 0) + 1);
  return `${path} failed to decode HEIC. Installing a current ffmpeg makes it about twice as quick`;
}
