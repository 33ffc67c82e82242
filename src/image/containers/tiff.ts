/** Reads TIFF and BigTIFF directories (lists of tagged fields), as in TIFF, RAW and EXIF data. */

export const TAG = {
  subfileType: 254,
  width: 256,
  height: 257,
  bitsPerSample: 258,
  compression: 259,
  photometric: 262,
  description: 270,
  make: 271,
  model: 272,
  stripOffsets: 273,
  orientation: 274,
  samplesPerPixel: 277,
  rowsPerStrip: 278,
  stripByteCounts: 279,
  xResolution: 282,
  yResolution: 283,
  resolutionUnit: 296,
  artist: 315,
  tileOffsets: 324,
  tileByteCounts: 325,
  subIfds: 330,
  extraSamples: 338,
  sampleFormat: 339,
  jpegOffset: 513,
  jpegLength: 514,
  xmp: 700,
  rating: 18246,
  cfaSize: 33421,
  cfaPattern: 33422,
  copyright: 33432,
  iptc: 33723,
  photoshop: 34377,
  exif: 34665,
  icc: 34675,
  gps: 34853,
  makerNote: 37500,
  colourSpace: 40961,
  pixelWidth: 40962,
  pixelHeight: 40963,
  interop: 40965,
  dngVersion: 50706,
};

export const TYPE = {
  byte: 1,
  text: 2,
  short: 3,
  long: 4,
  ratio: 5,
  undefined: 7,
  signedRatio: 10,
};

type ReadValue = (view: DataView, at: number, little: boolean) => number;
const uint8: ReadValue = (view, at) => view.getUint8(at);
const uint16: ReadValue = (view, at, little) => view.getUint16(at, little);
const uint32: ReadValue = (view, at, little) => view.getUint32(at, little);
const int32: ReadValue = (view, at, little) => view.getInt32(at, little);
const uint64: ReadValue = (view, at, little) => Number(view.getBigUint64(at, little));
const ratio =
  (part: ReadValue): ReadValue =>
  (view, at, little) =>
    part(view, at, little) / part(view, at + 4, little);

/**
 * The size of one value and the function that reads it, for each field type. Types 13 and 18 are
 * offsets of directories, and 129 is the UTF-8 text of EXIF 3.
 */
const VALUES: Partial<Record<number, [bytes: number, read: ReadValue]>> = {
  1: [1, uint8],
  2: [1, uint8],
  3: [2, uint16],
  4: [4, uint32],
  5: [8, ratio(uint32)],
  6: [1, (view, at) => view.getInt8(at)],
  7: [1, uint8],
  8: [2, (view, at, little) => view.getInt16(at, little)],
  9: [4, int32],
  10: [8, ratio(int32)],
  11: [4, (view, at, little) => view.getFloat32(at, little)],
  12: [8, (view, at, little) => view.getFloat64(at, little)],
  13: [4, uint32],
  16: [8, uint64],
  18: [8, uint64],
  129: [1, uint8],
};

/**
 * The most fields that are read from a directory, and the most linked directories that are
 * followed. Real files have at most a few hundred fields in a directory, and a few linked
 * directories.
 */
const MAX_FIELDS = 1000;
const MAX_LINKED = 16;
export const EXIF_ID = "Exif\0\0";

/** Returns a range of bytes, or fewer if the data ends first. In a TIFF, offset 0 is its header. */
export type ReadBytes = (offset: number, length: number) => Buffer;

export const readerOf =
  (bytes: Buffer): ReadBytes =>
  (offset, length) =>
    bytes.subarray(offset, offset + length);

/** Returns a reader whose offsets count from `base`, for a TIFF that lies inside another file. */
export const readerFrom =
  (read: ReadBytes, base: number): ReadBytes =>
  (offset, length) =>
    read(base + offset, length);

/** One field of a directory. `offset` and `length` give the byte range of its `count` values. */
export interface Field {
  type: number;
  count: number;
  offset: number;
  length: number;
}

const viewOf = (bytes: Buffer): DataView =>
  new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/**
 * One TIFF directory. Values are read on demand, and a damaged one counts as absent: nothing
 * throws.
 */
export class Directory {
  readonly fields = new Map<number, Field>();
  private nextOffset = 0;

  constructor(
    readonly read: ReadBytes,
    readonly isLittleEndian: boolean,
    offset: number,
    private readonly isBig = false,
  ) {
    const [countBytes, readCount] = isBig ? [8, uint64] : [2, uint16];
    const [wordBytes, readWord] = isBig ? [8, uint64] : [4, uint32];
    const head = read(offset, countBytes);
    if (head.length < countBytes) return;
    const fieldBytes = 4 + 2 * wordBytes;
    const end = Math.min(readCount(viewOf(head), 0, isLittleEndian), MAX_FIELDS) * fieldBytes;
    const table = viewOf(read(offset + countBytes, end + wordBytes));
    for (let at = 0; at + fieldBytes <= Math.min(end, table.byteLength); at += fieldBytes) {
      const type = uint16(table, at + 2, isLittleEndian);
      const count = readWord(table, at + 4, isLittleEndian);
      const length = count * (VALUES[type]?.[0] ?? 0);
      const slot = at + 4 + wordBytes;
      const start =
        length > wordBytes ? readWord(table, slot, isLittleEndian) : offset + countBytes + slot;
      if (length > 0)
        this.fields.set(uint16(table, at, isLittleEndian), { type, count, offset: start, length });
    }
    if (table.byteLength > end + wordBytes - 1)
      this.nextOffset = readWord(table, end, isLittleEndian);
  }

  has(tag: number): boolean {
    return this.fields.has(tag);
  }

  /** Returns a field's raw bytes, or undefined if they are cut short or are more than `limit`. */
  bytes(tag: number, limit = Number.POSITIVE_INFINITY): Buffer | undefined {
    const field = this.fields.get(tag);
    if (!field || field.length > limit) return undefined;
    const bytes = this.read(field.offset, field.length);
    return bytes.length === field.length ? bytes : undefined;
  }

  /** Returns a field as Latin-1 text, up to its first zero byte. */
  text(tag: number): string | undefined {
    return this.bytes(tag, 1 << 16)
      ?.toString("latin1")
      .split("\0")[0];
  }

  /** Returns the first `limit` values of a field as numbers, whatever type they are stored in. */
  numbers(tag: number, limit = 1 << 16): number[] {
    const field = this.fields.get(tag);
    const format = field && VALUES[field.type];
    if (!field || !format) return [];
    const [size, readValue] = format;
    const view = viewOf(this.read(field.offset, Math.min(field.count, limit) * size));
    return Array.from({ length: Math.floor(view.byteLength / size) }, (_, index) =>
      readValue(view, index * size, this.isLittleEndian),
    );
  }

  number(tag: number): number | undefined {
    return this.numbers(tag, 1)[0];
  }

  /** Returns the directories that a field points to. */
  children(tag: number): Directory[] {
    return this.numbers(tag, MAX_LINKED).flatMap((offset) => this.at(offset) ?? []);
  }

  child(tag: number): Directory | undefined {
    return this.at(this.number(tag));
  }

  get next(): Directory | undefined {
    return this.at(this.nextOffset);
  }

  /**
   * Returns this directory and those linked after it. `limit` also stops links that form a loop.
   */
  chain(limit = MAX_LINKED): Directory[] {
    const chain: Directory[] = [];
    for (let one: Directory | undefined = this; one && chain.length < limit; one = one.next)
      chain.push(one);
    return chain;
  }

  /** Opens the directory at `offset` in the same file. */
  at(offset: number | undefined): Directory | undefined {
    return offset && offset > 0 && Number.isSafeInteger(offset)
      ? new Directory(this.read, this.isLittleEndian, offset, this.isBig)
      : undefined;
  }
}

/**
 * Opens the first directory of a TIFF, or of an EXIF block that may start with `Exif\0\0`. The
 * header's magic number is not checked, because some RAW formats use their own.
 */
export function firstDirectory(tiff: Buffer | ReadBytes | undefined): Directory | undefined {
  if (!tiff) return undefined;
  const read =
    typeof tiff === "function"
      ? tiff
      : readerOf(tiff.subarray(tiff.toString("latin1", 0, 4) === "Exif" ? EXIF_ID.length : 0));
  const header = read(0, 16);
  const order = header.toString("latin1", 0, 2);
  if (header.length < 16 || (order !== "II" && order !== "MM")) return undefined;
  const [view, little] = [viewOf(header), order === "II"];
  const isBig = uint16(view, 2, little) === 43;
  return new Directory(read, little, (isBig ? uint64 : uint32)(view, isBig ? 8 : 4, little), isBig);
}

export function orientationOf(exif: Buffer | Directory | undefined): number {
  const directory = exif instanceof Directory ? exif : firstDirectory(exif);
  const orientation = directory?.number(TAG.orientation) ?? 1;
  return Number.isInteger(orientation) && orientation >= 1 && orientation <= 8 ? orientation : 1;
}
