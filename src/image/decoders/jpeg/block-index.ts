/** Finds a batch of blocks in a sequential scan: by the walkers' marks, or else step by step. */
import type { Bitstream } from "./bitstream.ts";
import { bitsOf } from "./huffman.ts";
import { blocksEnded, startState, stateAfter, sureStepAt } from "./steps.ts";
import * as walkers from "./walkers.ts";

const { marks, markBlocks, markFor, POSITION, SPARE_AT } = walkers;

/** Marked even past the point where the stream is refilled, for the batch that is under way. */
const MIN_BITS = 4096 * 8;

/** Where a block of the batch that was last found starts. */
export const startOf = (block: number): number => marks[(SPARE_AT + block) | 0] & POSITION;

export class BlockIndex {
  /** The first mark that the stream has not passed. */
  private cursor = 0;
  /** Where the marks break off, and which of those places comes next. */
  private breaks: number[] = [];
  private nextBreak = 0;
  private markedUpTo = 0;
  private refills = -1;

  constructor(
    private readonly stream: Bitstream,
    /** How many blocks of an MCU the marks tell apart. */
    private readonly cycle: number,
  ) {}

  /** Passes over a batch of whole MCUs, for `startOf`. False at a bad code. */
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

  /** Moves the cursor up to the stream's block, and gives how many have their ends marked. */
  private marksFrom(block: number): number {
    const { position, refills } = this.stream;
    // A refill moves the data from under the marks.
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

/** Passes over one block. False, with the stream left there, at a bad code. */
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
