/**
 * Reads the boxes (typed, nested blocks) of HEIF, AVIF, CR3, MP4 and MOV files: ISO/IEC 14496-12.
 */
import { ThumbsError } from "../../basics/errors.ts";

/**
 * The byte range of a box's content. `end` comes from the box's header, so in a truncated file it
 * can be past the end of the file.
 */
export interface BoxRange {
  /** The box's four-letter type, or for a `uuid` box its UUID in 32 hexadecimal digits. */
  type: string;
  start: number;
  end: number;
}

export interface Box extends BoxRange {
  /** The box's content. It is shorter than the header says if the file is cut short. */
  body: Buffer;
}

/** A file that can be read in ranges. `read` returns fewer bytes if the file ends first. */
export interface RangeReader {
  size: number;
  read(offset: number, length: number): Promise<Buffer>;
}

/** The longest box header holds a size, a type, a 64-bit size and a UUID. */
const MAX_HEADER_BYTES = 32;
/**
 * The most boxes that `boxesInFile` looks at, since each box costs one read from the file. Real
 * files have only a few.
 */
const MAX_BOXES_READ = 256;

/**
 * Parses the header of the box at `offset`. A box of size 0 runs to `limit`, where its parent ends.
 */
function rangeOf(header: Buffer, offset: number, limit: number): BoxRange | undefined {
  if (header.length < 8) return undefined;
  let size = header.readUInt32BE(0) || limit - offset;
  let type = header.toString("latin1", 4, 8);
  let length = 8;
  if (size === 1 && header.length >= 16) {
    size = Number(header.readBigUInt64BE(8));
    length = 16;
  }
  if (type === "uuid") {
    type = header.toString("hex", length, length + 16);
    length += 16;
  }
  if (size < length || header.length < length) return undefined;
  return { type, start: offset + length, end: offset + size };
}

/**
 * Yields consecutive boxes, starting at the offset `from`, and stops at the first invalid header.
 */
export function* boxesIn(bytes: Buffer, from = 0): Generator<Box> {
  for (let offset = from; ; ) {
    const range = rangeOf(bytes.subarray(offset, offset + MAX_HEADER_BYTES), offset, bytes.length);
    if (!range) return;
    yield { ...range, body: bytes.subarray(range.start, range.end) };
    offset = range.end;
  }
}

/**
 * Returns the content of the first nested box at a path of types, such as `"mdia", "minf", "stbl"`.
 */
export function findBox(bytes: Buffer | undefined, ...path: string[]): Buffer | undefined {
  if (!bytes || path.length === 0) return bytes;
  for (const { type, body } of boxesIn(bytes))
    if (type === path[0]) return findBox(body, ...path.slice(1));
  return undefined;
}

/** Like `boxesIn`, for a file that is not in memory. It reads only their headers. */
export async function* boxesInFile(
  file: RangeReader,
  from = 0,
  to = file.size,
): AsyncGenerator<BoxRange> {
  for (let offset = from, count = 0; offset < to && count < MAX_BOXES_READ; count++) {
    const range = rangeOf(await file.read(offset, MAX_HEADER_BYTES), offset, to);
    if (!range) return;
    yield range;
    offset = range.end;
  }
}

export async function findBoxInFile(
  file: RangeReader,
  type: string,
): Promise<BoxRange | undefined> {
  for await (const box of boxesInFile(file)) if (box.type === type) return box;
  return undefined;
}

export async function endsWithinBox(file: RangeReader): Promise<boolean> {
  for await (const { end } of boxesInFile(file)) if (end > file.size) return true;
  return false;
}

/** Reads a box's big-endian fields in order. Reading past its end throws `CORRUPT`. */
export class Fields {
  private offset = 0;

  constructor(private readonly body: Buffer) {}

  get left(): number {
    return this.body.length - this.offset;
  }

  bytes(length = this.left): Buffer {
    if (length > this.left) throw new ThumbsError("CORRUPT", "its header is damaged");
    this.offset += length;
    return this.body.subarray(this.offset - length, this.offset);
  }

  /** Reads an unsigned integer of 0 to 8 bytes. */
  uint(length: number): number {
    return this.bytes(length).reduce((value, byte) => value * 256 + byte, 0);
  }

  int32(): number {
    return this.bytes(4).readInt32BE();
  }

  fourLetters(): string {
    return this.bytes(4).toString("latin1");
  }

  /** Reads text up to a zero byte, or to the end of the box. */
  text(): string {
    const zero = this.body.indexOf(0, this.offset);
    return this.bytes(zero < 0 ? this.left : zero + 1 - this.offset)
      .toString()
      .replace(/\0$/, "");
  }
}
