/** Reads and writes a PNG's chunks, and detects a file that was cut short. */
import { crc32 } from "node:zlib";
import { corrupt, truncated } from "../decoders/damage.ts";
import type { ReadBytes } from "./tiff.ts";

const SIGNATURE = Buffer.from("\x89PNG\r\n\x1a\n", "latin1");
/** The bytes around a chunk's data: a length and a type before it, and a checksum after it. */
const FRAME_BYTES = 12;
const IDAT = 0x49444154;

export interface Chunk {
  type: string;
  data: Buffer;
}

export interface Chunks {
  /** Every chunk except IDAT, which holds the pixel data, and IEND. */
  others: Chunk[];
  /** The start and length of each IDAT's data. */
  pixelData: [number, number][];
  /** How many of `others` come before the pixel data. */
  beforePixels: number;
  hasEnd: boolean;
}

/**
 * Lists the chunks of a PNG of `size` bytes. Throws if the pixel data is cut off or damaged. Damage
 * after the pixel data is tolerated, since the picture is still whole.
 */
export function readChunks(read: ReadBytes, size: number): Chunks {
  const chunks: Chunks = { others: [], pixelData: [], beforePixels: 0, hasEnd: false };
  let isPastPixels = false;
  for (let at = SIGNATURE.length; ; ) {
    const head = read(at, 8);
    const length = head.length === 8 ? head.readUInt32BE(0) : size;
    const fits = at + FRAME_BYTES + length <= size;
    if (fits && head.readUInt32BE(4) === IDAT) chunks.pixelData.push([at + 8, length]);
    else {
      const type = head.toString("latin1", 4);
      const isNamed = /^[a-z]{4}$/i.test(type);
      isPastPixels ||= (isNamed ? type !== "IDAT" : at === size) && chunks.pixelData.length > 0;
      if (fits && isNamed && type !== "IEND")
        chunks.others.push({ type, data: read(at + 8, length) });
      else if (isPastPixels) return { ...chunks, hasEnd: fits && isNamed };
      else if (!fits || read(size - 4, 4).readUInt32BE() === 0) throw truncated();
      else throw corrupt("PNG");
    }
    if (chunks.pixelData.length === 0) chunks.beforePixels = chunks.others.length;
    at += FRAME_BYTES + length;
  }
}

export function pngChunk(type: string, data: Buffer = Buffer.alloc(0)): Buffer {
  const bytes = Buffer.concat([Buffer.from(`\0\0\0\0${type}`), data], data.length + FRAME_BYTES);
  bytes.writeUInt32BE(data.length);
  bytes.writeUInt32BE(crc32(bytes.subarray(4, -4)), bytes.length - 4);
  return bytes;
}

export const writePng = (chunks: Chunk[]): Buffer =>
  Buffer.concat([
    SIGNATURE,
    ...chunks.map(({ type, data }) => pngChunk(type, data)),
    pngChunk("IEND"),
  ]);

/**
 * If the file has lost its closing IEND chunk, returns a copy that ends with a new IEND right after
 * the pixel data. libpng refuses a file without that chunk. A complete file is returned unchanged.
 */
export function withEnd(file: Buffer, { pixelData, hasEnd }: Chunks): Buffer {
  if (hasEnd) return file;
  const [start, length] = pixelData[pixelData.length - 1];
  return Buffer.concat([file.subarray(0, start + length + 4), pngChunk("IEND")]);
}
