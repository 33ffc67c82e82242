/** The chunks of a WebP file (RFC 9649). */
import type { Dimensions } from "../../plan/geometry.ts";
import { bytesOf, paddingOf, uintLE } from "./bytes.ts";

const RIFF_BYTES = 12;
/** The feature flags in the first byte of the VP8X chunk. */
export const FLAG = { animation: 2, xmp: 4, exif: 8, alpha: 16 };

export interface WebpChunk {
  type: string;
  data: Buffer;
}

/**
 * Lists the chunks of a WebP, and stops early at a chunk whose type starts with a zero byte, which
 * is a sign of damage. `isWhole` is false if it stopped early. Pass `from` to list the chunks
 * inside an animation frame.
 */
export function webpChunks(
  bytes: Buffer,
  from = RIFF_BYTES,
): { chunks: WebpChunk[]; isWhole: boolean } {
  const length = from === RIFF_BYTES ? 8 + bytes.readUInt32LE(4) : bytes.length;
  const chunks: WebpChunk[] = [];
  let at = from;
  while (at + 8 <= length && bytes[at] !== 0) {
    const end = Math.min(length, at + 8 + bytes.readUInt32LE(at + 4));
    chunks.push({ type: bytes.toString("latin1", at, at + 4), data: bytes.subarray(at + 8, end) });
    at = end + (end & 1);
  }
  return { chunks, isWhole: at + 8 > length };
}

/** Returns the picture's size, given the file's first chunk. */
export function sizeOf({ type, data }: WebpChunk): Dimensions {
  if (type === "VP8X")
    return { width: data.readUIntLE(4, 3) + 1, height: data.readUIntLE(7, 3) + 1 };
  if (type === "VP8 ")
    return { width: data.readUInt16LE(6) & 0x3fff, height: data.readUInt16LE(8) & 0x3fff };
  const bits = data.readUInt32LE(1);
  return { width: (bits & 0x3fff) + 1, height: ((bits >> 14) & 0x3fff) + 1 };
}

/**
 * Whether a chunk is a lossless picture with alpha. Such a chunk has its own alpha flag, so the
 * file needs no VP8X (extended header) chunk to declare the alpha.
 */
export const isLosslessWithAlpha = ({ type, data }: WebpChunk): boolean =>
  type === "VP8L" && (data[4] & FLAG.alpha) > 0;

const framed = ({ type, data }: WebpChunk): Buffer =>
  bytesOf(type, uintLE(data.length, 4), data, paddingOf(data));

/**
 * Joins chunks into a WebP file. If the first chunk is VP8X, `setFlags` may change its feature
 * flags.
 */
export function writeWebp(chunks: WebpChunk[], setFlags = (flags: number) => flags): Buffer {
  const webp = framed({ type: "RIFF", data: bytesOf("WEBP", Buffer.concat(chunks.map(framed))) });
  if (chunks[0].type === "VP8X") webp[RIFF_BYTES + 8] = setFlags(chunks[0].data[0]);
  return webp;
}
