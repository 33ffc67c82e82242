import { RST0 } from "./segments.ts";

/** The most blocks that a reader takes between two looks at the stream. */
export const BATCH_BLOCKS = 240;
/** A block is at most 64 symbols of 31 bits. */
const BATCH_BYTES = BATCH_BLOCKS * 256;
const CHUNK_BYTES = 4 * BATCH_BYTES;
const PIECE_BYTES = 2048;

const chunkBytes = new Uint8Array(CHUNK_BYTES + PIECE_BYTES + BATCH_BYTES + 64);
/** The current stretch of scan data, with the zero that follows each 0xFF removed. */
const chunk = new DataView(chunkBytes.buffer);

const putWord = (at: number, word: number): void => chunk.setInt32(at, word, true);

export const PEEK_BITS = 25;

/** The bits at a position in the chunk: at least PEEK_BITS of them, left-aligned. */
export const peek = (position: number): number => chunk.getInt32(position >> 3) << (position & 7);

/** All 32. */
export const peekWide = (position: number): number =>
  (chunk.getInt32(position >> 3) << (position & 7)) |
  (chunk.getUint8(((position >> 3) + 4) | 0) >> (8 - (position & 7)));

/** Feeds a scan's data through `chunk`. Only one can be in use at a time. */
export class Bitstream {
  /** The next bit to read in `chunk`. */
  position = 0;
  private filled = 0;
  private atMarker = false;
  private restarts = 0;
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

  /** Whether more bits were read than the data holds. */
  get overrun(): boolean {
    return this.position > this.filled * 8;
  }

  /** Whether a bad code here may be no more than the data running out. */
  get exhausted(): boolean {
    return this.atMarker && this.position + 16 > this.filled * 8;
  }

  /** Makes sure that the chunk holds a whole batch of blocks, or all the data that is left. */
  refill(): void {
    const consumed = this.position >> 3;
    if (this.atMarker || this.filled - consumed >= BATCH_BYTES) return;
    chunkBytes.copyWithin(0, consumed, this.filled);
    this.filled -= consumed;
    this.position &= 7;
    this.unstuff();
    if (this.atMarker) chunk.setFloat64(this.filled, 0);
  }

  /** Moves past the restart marker that is due. Gives the marker found in its place, if any. */
  restart(): number | undefined {
    const { source } = this;
    while (!this.atMarker) {
      this.filled = 0;
      this.unstuff();
    }
    let at = this.offset;
    while (at < this.length && source.getUint8(at) === 0xff) at++;
    const marker = at < this.length ? source.getUint8(at) : 0;
    if (marker !== RST0 + (this.restarts++ & 7)) return marker;
    this.offset = at + 1;
    this.position = 0;
    this.filled = 0;
    this.atMarker = false;
    return undefined;
  }

  private unstuff(): void {
    while (!this.atMarker && this.filled < CHUNK_BYTES) this.unstuffPiece();
  }

  /** Short, so that V8 optimises it as a whole rather than in mid-loop, where it knows less. */
  private unstuffPiece(): void {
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
    this.atMarker = atMarker;
    this.offset = from;
    this.filled = to;
  }
}
