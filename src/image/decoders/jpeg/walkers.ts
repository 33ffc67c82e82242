/**
 * Marks where the blocks of a sequential scan start, which is most of a photo's decoding time.
 *
 * Each step through Huffman data depends on the one before. So three readers, called walkers, take
 * a third of the data each, and the processor overlaps their steps. Two of them start at a guessed
 * position, and usually fall into step with the true symbols within a few dozen blocks. A walker
 * records the start of each block as a mark:
 *
 *     31..28          26..0
 *     block of MCU    bit position
 *
 * A block that starts at a mark ends at the next mark, unless that is a BREAK. The marks from a
 * wrong guess do no harm, because the true sequence of blocks never lands on them.
 */
import * as bitstream from "./bitstream.ts";
import * as huffman from "./huffman.ts";
import * as machine from "./steps.ts";

const { bitsOf } = huffman;
const { stepAt, stateAfter, sureStepAt, startState, blocksEnded } = machine;

const BREAK = 1 << 27;
export const POSITION = BREAK - 1;
const STEPS_PER_TURN = 256;
/**
 * The most marks that one walker can write. A block takes at least two bits, and a walker can
 * overrun its third of the data by one turn of `STEPS_PER_TURN` steps.
 */
const MARKS_EACH = Math.ceil((bitstream.MAX_BYTES * 8) / 3 / 2) + 2 * STEPS_PER_TURN;
/**
 * The index of a spare area in `marks`, after the walkers' areas. block-index.ts stores the start
 * positions of the current batch of blocks there.
 */
export const SPARE_AT = 3 * MARKS_EACH;

export const marks = new Int32Array(2 ** Math.ceil(Math.log2(SPARE_AT + bitstream.BATCH_BLOCKS)));
const ownMarks = marks;
const setMark = (index: number, mark: number): void => {
  ownMarks[index] = mark;
};

/**
 * Packs a block's start state (see steps.ts) and its bit position into a mark. The shift drops
 * every part of the state except the block's number in the MCU.
 */
const toMark = (state: number, position: number): number => (state << 20) | position;
export const markFor = (block: number, position: number): number =>
  toMark(startState(block), position);

class Walker {
  position = 0;
  state = 0;
  /** The index in `marks` at which the end of the current block will be written. */
  mark = 0;
  /** The indexes of the BREAK marks that this walker has written. */
  breaks: number[] = [];
  private end = 0;

  constructor(readonly firstMark: number) {}

  get isBusy(): boolean {
    return this.position < this.end;
  }

  setOut(start: number, end: number, block: number): void {
    this.mark = this.firstMark;
    this.breaks = [];
    this.end = end | 0;
    this.begin(start, block);
  }

  /**
   * Takes one step by the slower method, which also handles the codes at which `walk` gets stuck.
   */
  step(): void {
    const { position, state } = this;
    const step = sureStepAt(state, position);
    if (step === 0) this.begin(bitstream.pastGap(position), 0);
    else {
      this.state = stateAfter(state, step);
      this.position = (position + bitsOf(step)) | 0;
      setMark(this.mark, toMark(this.state, this.position));
      this.mark += blocksEnded(this.state);
    }
  }

  private begin(position: number, block: number): void {
    this.position = position | 0;
    this.state = startState(block);
    this.breaks.push(this.mark);
    setMark(this.mark++, BREAK);
    setMark(this.mark++, markFor(block, position));
  }
}

const walkers = [0, 1, 2].map((index) => new Walker((index * MARKS_EACH) | 0));

/**
 * Fills `marks` with the starts of the blocks from bit `start` up to bit `end`. A block must begin
 * at `start`. An extra mark that is larger than any position ends the list. Returns the indexes of
 * the BREAK marks.
 */
export function markBlocks(start: number, end: number, block: number): number[] {
  const third = Math.ceil((end - start) / 3);
  for (let index = 0; index < 3; index++) {
    walkers[index].setOut(start + index * third, start + (index + 1) * third, block);
  }
  while (takeTurn(walkers[0], walkers[1], walkers[2]));
  let count = 0;
  const allBreaks: number[] = [];
  for (const { firstMark, mark, breaks } of walkers) {
    for (const at of breaks) allBreaks.push(at - firstMark + count);
    marks.copyWithin(count, firstMark, mark);
    count += mark - firstMark;
  }
  setMark(count, BREAK);
  setMark(count + 1, POSITION);
  allBreaks.push(count);
  return allBreaks;
}

function takeTurn(a: Walker, b: Walker, c: Walker): boolean {
  // `walk` always takes three walkers, so pass a busy walker in place of each one that has
  // finished. The busy walker then writes the same marks more than once, which does no harm.
  const busy = a.isBusy ? a : b.isBusy ? b : c;
  if (!busy.isBusy) return false;
  walk(busy, b.isBusy ? b : busy, c.isBusy ? c : busy);
  for (let index = 0; index < 3; index++) if (walkers[index].isBusy) walkers[index].step();
  return true;
}

/**
 * Advances all three walkers until one is stuck. It uses separate variables so that V8 keeps them
 * in registers.
 */
function walk(a: Walker, b: Walker, c: Walker): void {
  let positionA = a.position | 0;
  let positionB = b.position | 0;
  let positionC = c.position | 0;
  let stateA = a.state | 0;
  let stateB = b.state | 0;
  let stateC = c.state | 0;
  let markA = a.mark | 0;
  let markB = b.mark | 0;
  let markC = c.mark | 0;
  for (let left = STEPS_PER_TURN; left > 0; left = (left - 1) | 0) {
    const stepA = stepAt(stateA, positionA);
    const stepB = stepAt(stateB, positionB);
    const stepC = stepAt(stateC, positionC);
    const nextA = stateAfter(stateA, stepA);
    const nextB = stateAfter(stateB, stepB);
    const nextC = stateAfter(stateC, stepC);
    if ((nextA | nextB | nextC) < 0) break;
    stateA = nextA;
    stateB = nextB;
    stateC = nextC;
    positionA = (positionA + bitsOf(stepA)) | 0;
    positionB = (positionB + bitsOf(stepB)) | 0;
    positionC = (positionC + bitsOf(stepC)) | 0;
    // A mark is written after every step, but the index moves on only when a block has ended.
    setMark(markA, toMark(stateA, positionA));
    setMark(markB, toMark(stateB, positionB));
    setMark(markC, toMark(stateC, positionC));
    markA = (markA + blocksEnded(stateA)) | 0;
    markB = (markB + blocksEnded(stateB)) | 0;
    markC = (markC + blocksEnded(stateC)) | 0;
  }
  a.position = positionA;
  b.position = positionB;
  c.position = positionC;
  a.state = stateA;
  b.state = stateB;
  c.state = stateC;
  a.mark = markA;
  b.mark = markB;
  c.mark = markC;
}
