/**
 * Reads a JPEG scan's compressed bits. The data is copied into a fixed buffer, a chunk at a time,
 * without its stuffing bytes, so that the hot loops can read bits with no checks for markers.
 */
import { RST0 } from "./segments.ts";

/** The most blocks that a reader may decode before it has to call `refill` again. */
export const BATCH_BLOCKS = 240;
/**
 * The most bytes that one batch of blocks can take. A block is at most 64 symbols of 31 bits, which
 * fit in 256 bytes.
 */
const BATCH_BYTES = BATCH_BLOCKS * 256;
const CHUNK_BYTES = 4 * BATCH_BYTES;
const PIECE_BYTES = 2048;
/**
 * These three bytes, called a gap, replace each restart marker when the data is copied into
 * `chunk`. Sixteen one bits are not a valid Huffman code, so decoding stops at a gap. The zero byte
 * shows where the gap ends.
 */
const GAP = 0x00ffff;
const GAP_BYTES = 3;
/**
 * The data is searched for long runs of zeros, which are a sign of damage. The search tests whether
 * each piece of this many bytes is all zeros. So it always finds a run as long as two pieces, and
 * never a run shorter than one piece. The number must be a power of two.
 */
const ZERO_RUN_BYTES = 128;
export const MAX_BYTES = CHUNK_BYTES + 2 * PIECE_BYTES;

/** The three extra bytes let V8 check the bounds of a 4-byte read with one instruction. */
const chunkBytes = new Uint8Array((1 << 19) + 3);
/** The current stretch of scan data, with the zero that follows each 0xFF removed. */
const chunk = new DataView(chunkBytes.buffer);

/**
 * The byte offset of each restart gap in `chunk`, followed by the offset at which the data ends.
 */
const gaps = new Int32Array(Math.ceil(MAX_BYTES / GAP_BYTES));

const putWord = (at: number, word: number): void => chunk.setInt32(at, word, true);

/** Returns at least 25 bits from this bit position in the chunk, in the top of a 32-bit word. */
export const peek = (position: number): number => chunk.getInt32(position >> 3) << (position & 7);

/**
 * Returns the low bits that `peek` leaves empty at this position. OR the two results to get a full
 * 32 bits of data.
 */
export const peekRest = (position: number): number =>
  chunk.getUint8(((position >> 3) + 4) | 0) >> (8 - (position & 7));

/**
 * Returns the bit position just after a restart gap (see `GAP`). `position` is where decoding met
 * an invalid code inside that gap.
 */
export function pastGap(position: number): number {
  let at = (position >> 3) + 1;
  while (at < MAX_BYTES && chunkBytes[at] === 0xff) at++;
  return (at + 1) << 3;
}

export function holdsZeroRun(data: DataView, start: number, end: number): boolean {
  for (let from = start; from + ZERO_RUN_BYTES <= end; from += ZERO_RUN_BYTES) {
    let at = from;
    while (at < from + ZERO_RUN_BYTES && data.getInt32(at) === 0) at += 4;
    if (at === from + ZERO_RUN_BYTES) return true;
  }
  return false;
}

/**
 * Moves a scan's data through `chunk`. The chunk is shared, so only one stream can be read at a
 * time.
 */
export class Bitstream {
  /** The next bit to read in `chunk`. */
  position = 0;
  /**
   * Counts the refills. Each refill shifts the data in `chunk`, so bit positions saved before it
   * are no longer valid.
   */
  refills = 0;
  /** The next byte of `chunk` at which to look for a run of zeros. */
  private probe = 0;
  private filled = 0;
  /**
   * Set once there is no more scan data to copy into `chunk`. That happens at the end of the file,
   * or at any marker other than the expected restart marker.
   */
  private atEnd = false;
  private restarts = 0;
  /**
   * The number of restart gaps in the chunk. `nextGap` is the first one that has not been passed
   * yet.
   */
  private gapCount = 0;
  private nextGap = 0;
  private readonly source: DataView;
  private readonly length: number;

  constructor(
    bytes: Buffer,
    /** The next byte to take from the file. */
    public offset: number,
  ) {
    this.source = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.length = bytes.length | 0;
  }

  /** The bit position at which the data in `chunk` ends. */
  get end(): number {
    return this.filled * 8;
  }

  /** Once `position` is beyond this bit, `refill` loads more data. */
  get refillAt(): number {
    return this.atEnd ? this.end : this.end - BATCH_BYTES * 8;
  }

  /**
   * The bits left before the next marker or the end of the chunk. It is negative after reading too
   * far.
   */
  get bitsLeft(): number {
    return gaps[this.nextGap] * 8 - this.position;
  }

  /** Whether the data ends with no marker after it. */
  get endsWithFile(): boolean {
    return this.nextGap === this.gapCount && this.offset >= this.length;
  }

  /** The whole bytes that are left before the next marker, or the first `count` of them. */
  nextBytes(count: number): Uint8Array {
    const start = (this.position + 7) >> 3;
    return chunkBytes.subarray(start, Math.min(start + count, gaps[this.nextGap]));
  }

  /** Whether a long run of zeros has been read since the last call. */
  hasPassedZeros(): boolean {
    const [start, end] = [this.probe, this.position >> 3];
    this.probe += Math.max(0, end - start) & -ZERO_RUN_BYTES;
    return holdsZeroRun(chunk, start, end);
  }

  /** Makes sure that the chunk holds a whole batch of blocks, or all the data that is left. */
  refill(): void {
    if (!this.atEnd && this.position > this.refillAt) this.discard(this.position >> 3);
  }

  /**
   * Moves past the next restart marker and returns undefined. If the next marker is not the
   * expected restart marker, returns that marker's code instead, or 0 at the end of the file.
   */
  restart(): number | undefined {
    while (this.nextGap === this.gapCount) {
      if (this.atEnd) return this.markerAt(this.offset).code;
      this.discard(this.filled);
    }
    this.probe = gaps[this.nextGap++] + GAP_BYTES;
    this.position = this.probe << 3;
    return undefined;
  }

  /**
   * Drops the first `count` bytes of the chunk, and fills the chunk with more data from the file.
   */
  private discard(count: number): void {
    chunkBytes.copyWithin(0, count, this.filled);
    this.filled -= count;
    this.position -= count * 8;
    this.probe = Math.max(0, this.probe - count);
    this.gapCount -= this.nextGap;
    for (let gap = 0; gap < this.gapCount; gap++) gaps[gap] = gaps[this.nextGap + gap] - count;
    this.nextGap = 0;
    this.refills++;
    while (!this.atEnd && this.filled < CHUNK_BYTES) {
      if (this.unstuffPiece()) this.passMarker();
    }
    gaps[this.gapCount] = this.filled;
  }

  private markerAt(offset: number): { code: number; next: number } {
    let at = offset;
    while (at < this.length && this.source.getUint8(at) === 0xff) at++;
    return { code: at < this.length ? this.source.getUint8(at) : 0, next: at + 1 };
  }

  private passMarker(): void {
    const { code, next } = this.markerAt(this.offset);
    putWord(this.filled, GAP);
    this.atEnd = code !== RST0 + (this.restarts & 7);
    if (this.atEnd) return;
    this.restarts++;
    this.offset = next;
    gaps[this.gapCount++] = this.filled;
    this.filled += GAP_BYTES;
  }

  /**
   * Copies the next piece of the file into the chunk, and returns whether it stopped at a marker.
   * The pieces are short so that the method is called often, and V8 optimises it as a whole. In one
   * long call, V8 would optimise the loop while it runs, which gives slower code.
   */
  private unstuffPiece(): boolean {
    const { source, length } = this;
    const stop = Math.min(length - 8, this.offset + PIECE_BYTES) | 0;
    let from = this.offset | 0;
    let to = this.filled | 0;
    let atMarker = false;
    do {
      // Copy eight bytes at a time until one of them is 0xFF.
      while (from < stop) {
        const low = source.getInt32(from, true);
        const high = source.getInt32((from + 4) | 0, true);
        putWord(to, low);
        putWord((to + 4) | 0, high);
        const inLow = ((low & 0x7f7f7f7f) + 0x01010101) & low & 0x80808080;
        const inHigh = ((high & 0x7f7f7f7f) + 0x01010101) & high & 0x80808080;
        if ((inLow | inHigh) !== 0) {
          const marks = inLow || inHigh;
          const clean = ((31 - Math.clz32(marks & (-marks | 0))) >> 3) + (inLow ? 0 : 4);
          from = (from + clean) | 0;
          to = (to + clean) | 0;
          break;
        }
        from = (from + 8) | 0;
        to = (to + 8) | 0;
      }
      const byte = from < length ? source.getUint8(from) : 0xff;
      atMarker = byte === 0xff && (from + 1 >= length || source.getUint8(from + 1) !== 0);
      if (atMarker) break;
      putWord(to++, byte);
      from += byte === 0xff ? 2 : 1;
    } while (from < stop);
    this.offset = from;
    this.filled = to;
    return atMarker;
  }
}
