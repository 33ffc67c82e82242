/**
 * Marks where the blocks of a sequential scan start, which is most of a photo's decoding time.
 *
 * Each step through Huffman data waits for the one before, so three walkers take a third of the
 * data each, and the processor overlaps their steps. Two of them start on a guess, and as a rule
 * fall into step with the true symbols within some dozens of blocks. A mark is
 *
 *     31..28          26..0
 *     block of MCU    bit position
 *
 * and says: if a block starts so, then it ends at the next mark, unless that is a BREAK. This holds
 * for the marks of a wrong guess too, which the reader just never arrives at.
 */
import * as bitstream from "./bitstream.ts";
import * as huffman from "./huffman.ts";
import * as machine from "./steps.ts";

const { bitsOf } = huffman;
const { stepAt, stateAfter, sureStepAt, startState, blocksEnded } = machine;

const BREAK = 1 << 27;
export const POSITION = BREAK - 1;
const STEPS_PER_TURN = 256;
/** A block is at least two bits, and a turn can run past a walker's end. */
const MARKS_EACH = Math.ceil((bitstream.MAX_BYTES * 8) / 3 / 2) + 2 * STEPS_PER_TURN;
/** After the walkers' marks there is room for those of one batch. */
export const SPARE_AT = 3 * MARKS_EACH;

export const marks = new Int32Array(2 ** Math.ceil(Math.log2(SPARE_AT + bitstream.BATCH_BLOCKS)));
const ownMarks = marks;
const setMark = (index: number, mark: number): void => {
  ownMarks[index] = mark;
};

/** At the start of a block, all of a state that this keeps is its block of the MCU. */
const toMark = (state: number, position: number): number => (state << 20) | position;
export const markFor = (block: number, position: number): number =>
  toMark(startState(block), position);

class Walker {
  position = 0;
  state = 0;
  /** Where the end of the present block will be marked. */
  mark = 0;
  /** Where its BREAK marks are. */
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

  /** Takes the step that `walk` may have stopped at. */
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
 * Fills `marks` from a block that is known to the bit `end`. The last is past every position.
 * Gives where the BREAK marks are.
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
  // One that has arrived is replaced by one that has not, which makes the same marks twice.
  const busy = a.isBusy ? a : b.isBusy ? b : c;
  if (!busy.isBusy) return false;
  walk(busy, b.isBusy ? b : busy, c.isBusy ? c : busy);
  for (let index = 0; index < 3; index++) if (walkers[index].isBusy) walkers[index].step();
  return true;
}

/** Steps all three until one is stuck. Written out, as their values must stay in registers. */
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
    // Every step is marked, and written over unless it starts a block.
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
