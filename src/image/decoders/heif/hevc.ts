/**
 * Chooses between ffmpeg, which is faster, and the embedded HEVC decoder. The HEVC standard defines
 * the exact value of every decoded sample, so both give the same picture.
 */

import { findFfmpeg, HOW_TO_INSTALL, isFfmpegOff } from "../../../basics/ffmpeg-path.ts";
import { withinTimeout } from "../deadline.ts";
import { decodeEmbedded } from "./embedded.ts";
import { decodePiped } from "./piped.ts";
import type { Stream } from "./units.ts";

/** An ffmpeg program that fails on this many undamaged photos in a row is not tried again. */
const MAX_FAILURES = 2;
const failures = new Map<string, number>();

function suitsFfmpeg({ format, frames, skipsFilters }: Stream): boolean {
  // Matrix 0 means RGB planes, which the YUV4MPEG format of ffmpeg's output cannot carry.
  if (format.signal?.matrix === 0) return false;
  // Use ffmpeg only if smoothing is skipped, or if every frame is a single slice. The two decoders
  // smooth the edge between slices slightly differently, and the output must not depend on whether
  // ffmpeg is installed.
  return skipsFilters || frames.every(({ slices }) => slices === 1);
}

/** Decodes a stream's frames. Returns a hint for the user if a working ffmpeg would be faster. */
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
  // If ffmpeg fails, try the embedded decoder. The photo counts as damaged only if the embedded
  // decoder fails too.
  const isTrusted = (failures.get(path) ?? 0) < MAX_FAILURES;
  if (isTrusted && (await decodePiped(path, stream, signal).catch(() => false))) {
    failures.delete(path);
    return undefined;
  }
  await decodeEmbedded(stream, signal);
  failures.set(path, (failures.get(path) ?? 0) + 1);
  return `${path} failed to decode HEIC, so the slower built-in decoder was used. A current ffmpeg is about twice as quick`;
}
