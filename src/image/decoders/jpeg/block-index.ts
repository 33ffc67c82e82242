/**
 * Finds where each block of a sequential scan starts. walkers.ts works out most start positions in
 * advance, and records each as a "mark". A block that has no mark is decoded here, symbol by
 * symbol.
 */
import type { Bitstream } from "./bitstream.ts";
import { bitsOf } from "./huffman.ts";
import { blocksEnded, startState, stateAfter, sureStepAt } from "./steps.ts";
import * as walkers from "./walkers.ts";

const { marks, markBlocks, markFor, POSITION, SPARE_AT } = walkers;

/**
 * The fewest bits of data in which block starts are marked at a time. Marking goes this far even if
 * that passes the position at which the stream is next refilled, so that the marks cover the
 * current batch of blocks.
 */
const MIN_BITS = 4096 * 8;

/**
 * Returns the bit position at which a block starts. `block` is its index among the blocks that the
 * last call of `BlockIndex.find` skipped.
 */
export const startOf = (block: number): number => marks[(SPARE_AT + block) | 0] & POSITION;

export class BlockIndex {
  /** The index in `marks` of the first mark that the stream has not passed. */
  private cursor = 0;
  /** The indexes in `marks` at which a run of consecutive blocks is interrupted. */
  private breaks: number[] = [];
  private nextBreak = 0;
  private markedUpTo = 0;
  private refills = -1;

  constructor(
    private readonly stream: Bitstream,
    /** The number of blocks after which the scan's sequence of Huffman tables repeats. */
    private readonly cycle: number,
  ) {}

  /**
   * Skips `count` blocks and records their starts for `startOf`. Returns false at an invalid code.
   */
  find(count: number): boolean {
    const { stream, cycle } = this;
    for (let block = 0; block < count; ) {
      const taken = Math.min(this.marksFrom(block % cycle), count - block);
      if (taken > 0) {
        marks.copyWithin(SPARE_AT + block, this.cursor, this.cursor + taken);
        this.cursor += taken;
        stream.position = marks[this.cursor] & POSITION;
        block += taken;
      } else {
        marks[SPARE_AT + block] = stream.position;
        if (!stepThrough(stream, block++ % cycle)) return false;
      }
    }
    return true;
  }

  /**
   * Moves the cursor to the stream's position. Returns how many consecutive blocks from there can
   * be skipped by using their marks, or 0 if no mark matches the position.
   */
  private marksFrom(block: number): number {
    const { position, refills } = this.stream;
    // Mark the blocks ahead if the stream has passed the marked data, or has been refilled. A
    // refill shifts the data in the stream's buffer, which makes the earlier marks invalid.
    if (position > this.markedUpTo || refills !== this.refills) this.markAhead(block);
    while ((marks[this.cursor] & POSITION) < position) this.cursor++;
    if (marks[this.cursor] !== markFor(block, position)) return 0;
    while (this.breaks[this.nextBreak] <= this.cursor) this.nextBreak++;
    return this.breaks[this.nextBreak] - this.cursor - 1;
  }

  private markAhead(block: number): void {
    const { position, end, refillAt, refills } = this.stream;
    this.markedUpTo = Math.max(refillAt, position + MIN_BITS);
    this.breaks = markBlocks(position, Math.min(end, this.markedUpTo), block);
    this.refills = refills;
    this.cursor = 1;
    this.nextBreak = 0;
  }
}

/** Skips one block. At an invalid code it returns false and leaves the stream at that code. */
export function stepThrough(stream: Bitstream, block: number): boolean {
  let state = startState(block);
  do {
    const step = sureStepAt(state, stream.position);
    if (step === 0) return false;
    state = stateAfter(state, step);
    stream.position += bitsOf(step);
  } while (blocksEnded(state) === 0);
  return true;
}
