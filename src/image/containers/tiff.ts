/** The little of TIFF's structure that EXIF blocks, RAW files and raw pixels call for. */
import type { Pixels } from "../pixels.ts";

export const TAG = {
  subfileType: 254,
  width: 256,
  height: 257,
  bitsPerSample: 258,
  photometric: 262,
  make: 271,
  stripOffsets: 273,
  orientation: 274,
  samplesPerPixel: 277,
  rowsPerStrip: 278,
  stripByteCounts: 279,
  subIfds: 330,
  extraSamples: 338,
  icc: 34675,
  dngVersion: 50706,
};
const [SHORT, LONG, UNDEFINED] = [3, 4, 7];

/** The tags of the first directory, each with its value if that is one number. */
export function firstTags(tiff: Buffer): Map<number, number> {
  const tags = new Map<number, number>();
  const view = new DataView(tiff.buffer, tiff.byteOffset, tiff.length);
  const little = tiff[0] === 0x49;
  if (tiff.length < 8 || view.getUint16(2, little) !== 42) return tags;
  const start = view.getUint32(4, little) + 2;
  const count = start <= tiff.length ? view.getUint16(start - 2, little) : 0;
  for (let at = start; at < start + count * 12 && at + 12 <= tiff.length; at += 12) {
    const isShort = view.getUint16(at + 2, little) === SHORT;
    const value = isShort ? view.getUint16(at + 8, little) : view.getUint32(at + 8, little);
    tags.set(view.getUint16(at, little), value);
  }
  return tags;
}

export function orientationOf(exif: Buffer | undefined): number {
  const orientation = exif && firstTags(exif).get(TAG.orientation);
  return orientation && orientation <= 8 ? orientation : 1;
}

/** sharp's raw input has no orientation and no profile; an uncompressed TIFF carries both. */
export function wrapInTiff(
  pixels: Pixels,
  orientation: number,
  icc: Buffer = Buffer.alloc(0),
): Buffer {
  const { data, width, height, channels } = pixels;
  const header = Buffer.alloc(256);
  const entries = [
    [TAG.width, LONG, 1, width],
    [TAG.height, LONG, 1, height],
    [TAG.bitsPerSample, SHORT, 1, 8],
    [TAG.photometric, SHORT, 1, channels < 3 ? 1 : 2],
    [TAG.stripOffsets, LONG, 1, header.length + icc.length],
    [TAG.orientation, SHORT, 1, orientation],
    [TAG.samplesPerPixel, SHORT, 1, channels],
    [TAG.rowsPerStrip, LONG, 1, height],
    [TAG.stripByteCounts, LONG, 1, data.length],
  ];
  if (channels % 2 === 0) entries.push([TAG.extraSamples, SHORT, 1, 2]);
  if (icc.length > 4) entries.push([TAG.icc, UNDEFINED, icc.length, header.length]);
  header.write("II*\0\x08\0\0\0", "latin1");
  header.writeUInt16LE(entries.length, 8);
  for (const [index, [tag, type, count, value]] of entries.entries()) {
    const at = 10 + 12 * index;
    header.writeUInt16LE(tag, at);
    header.writeUInt16LE(type, at + 2);
    header.writeUInt32LE(count, at + 4);
    header.writeUInt32LE(value, at + 8);
  }
  return Buffer.concat([header, icc, data as Buffer]);
}
