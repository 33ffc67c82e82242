/**
 * A state machine that skips through a sequential scan several symbols at a time, without a branch.
 *
 * The next STEP_BITS bits of data select a step, which covers every symbol whose code fits in them:
 *
 *     12..5                                                     4..0
 *     coefficients passed, plus ENDS_BLOCK if the block ends    bits to consume
 *
 * The next state is found at the current state's low 12 bits plus the step's upper field:
 *
 *     31      30             16..13        11..8           7..0
 *     STUCK   STARTS_BLOCK   step table    block of MCU    next coefficient
 */
import * as bitstream from "./bitstream.ts";
import { hotLoop } from "./hot.ts";
import * as huffman from "./huffman.ts";
import type { BlockSlot } from "./reader.ts";
import { slotCache } from "./slots.ts";

const { peek } = bitstream;
const { symbolAt, codeIn, bitsOf, extraBitsOf, runOf, END_RUN } = huffman;

const STEP_BITS = 13;
const ENDS_BLOCK = 128;
/**
 * The step that is stored for bits that do not start with a short enough Huffman code. It claims to
 * skip more coefficients than a block has, so the next state is always STUCK.
 */
const NO_STEP = (ENDS_BLOCK + 64) << 5;
const STARTS_BLOCK = 1 << 30;
const STUCK = -1;
/**
 * The number of step tables that can be loaded at once. A scan uses at most 8, so loading a table
 * never evicts another that the scan needs.
 */
const SLOTS = 16;

const steps = new Uint16Array(SLOTS << STEP_BITS);
const states = new Int32Array(1 << 12);
const cache = slotCache(SLOTS);

/** For each block of the MCU: the state at its start, and its Huffman tables. */
const starts = new Int32Array(32);
const dcTables = new Int32Array(32);
const acTables = new Int32Array(32);

const stepEntry = (index: number): number => steps[index];
export const stepAt = (state: number, position: number): number =>
  stepEntry((state & ((SLOTS - 1) << STEP_BITS)) | (peek(position) >>> (32 - STEP_BITS)));

/**
 * Returns the state after a step. It is negative if the step cannot be taken: at a long code, or
 * when it would run past the end of a block.
 */
export const stateAfter = (state: number, step: number): number =>
  states[(state & 0xfff) + (step >> 5)];

export const startState = (block: number): number => starts[block];

/** 1 if the step to this state ended a block, and otherwise 0. */
export const blocksEnded = (state: number): number => state >> 30;

/**
 * Returns the next step, even where the step from `stepAt` cannot be taken. In that case, it
 * decodes a single symbol and returns a step over that symbol. Returns 0 for invalid data.
 */
export function sureStepAt(state: number, position: number): number {
  const step = stepAt(state, position);
  return stateAfter(state, step) >= 0 ? step : symbolStepAt(state, position);
}

function symbolStepAt(state: number, position: number): number {
  const tables = state & STARTS_BLOCK ? dcTables : acTables;
  const symbol = symbolAt(tables[(state >> 8) & 15], position);
  const step = stepOver(symbol);
  if (bitsOf(symbol) === 0) return 0;
  if (stateAfter(state, step) >= 0) return step;
  // The symbol runs past the end of the block. If it holds only zeros, treat it as the end of the
  // block, because some encoders write such a run. Otherwise the data is invalid.
  return extraBitsOf(symbol) === 0 ? (ENDS_BLOCK << 5) | bitsOf(symbol) : 0;
}

const passedBy = (symbol: number): number =>
  runOf(symbol) === END_RUN ? ENDS_BLOCK : runOf(symbol) + 1;
const stepOver = (symbol: number): number => (passedBy(symbol) << 5) | bitsOf(symbol);

/**
 * Returns the number of blocks after which the scan's sequence of Huffman tables repeats. That is
 * either 1 or the number of blocks in an MCU, the group of blocks that a scan repeats.
 */
export function cycleOf(slots: BlockSlot[]): number {
  // If all blocks use the same tables, their place in the MCU makes no difference to decoding.
  const [first] = slots;
  const areAlike = slots.every(
    (one) => one.dcTable === first.dcTable && one.acTable === first.acTable,
  );
  return areAlike ? 1 : slots.length;
}

/** Fills the state and step tables for a scan whose MCU has these blocks. */
export function loadSteps(slots: BlockSlot[]): void {
  const cycle = cycleOf(slots);
  states.fill(STUCK);
  for (let block = 0; block < cycle; block++) {
    const { dcTable, acTable } = slots[block];
    dcTables[block] = dcTable;
    acTables[block] = acTable;
    starts[block] = STARTS_BLOCK | stepTable(dcTable, acTable) | (block << 8);
    fillStates(block, (block + cycle - 1) % cycle, stepTable(acTable, acTable));
  }
}

/** Fills in the states inside one block, and the transitions into it from the block before. */
const fillStates = hotLoop((block: number, before: number, table: number): void => {
  for (let k = 1; k < 64; k++) states[(block << 8) | k] = table | (block << 8) | k;
  states[(before << 8) | 64] = starts[block];
  states.fill(starts[block], (before << 8) | ENDS_BLOCK, (before << 8) | (ENDS_BLOCK + 64));
});

/**
 * Loads a step table, and returns its offset in `steps`. In each of its steps, the first symbol is
 * decoded with the Huffman table `first`, and any later symbols with the table `further`.
 */
function stepTable(first: number, further: number): number {
  const key = huffman.tableKey(first) + huffman.tableKey(further);
  const fill = (slot: number): void => fillSteps(slot << STEP_BITS, STEP_BITS, first, further, 0);
  return cache.load(key, fill) << STEP_BITS;
}

/**
 * Fills the 2 ** `spare` entries of a step table that start at index `at`. The indexes of these
 * entries share their leading bits, and `before` is the step over the symbols in those bits. Each
 * entry extends that step with the symbols that fit in the remaining `spare` bits.
 */
function fillSteps(
  at: number,
  spare: number,
  table: number,
  further: number,
  before: number,
): void {
  for (let index = 0; index < 1 << spare; ) {
    const symbol = codeIn(table, index << (32 - spare));
    const codeBits = bitsOf(symbol) - extraBitsOf(symbol);
    const passed = (before >> 5) + passedBy(symbol);
    const fits = codeBits > 0 && codeBits <= spare && passed % ENDS_BLOCK < 64;
    const step = fits ? before + stepOver(symbol) : before || NO_STEP;
    const start = at + index;
    const length = fits ? 1 << (spare - codeBits) : 1;
    const left = spare - bitsOf(symbol);
    index += length;
    if (fits && left > 0 && passed < ENDS_BLOCK) {
      fillSteps(start, left, further, further, step);
      // The steps that follow a symbol do not depend on its extra bits, so copy the same entries
      // for every value of those bits.
      for (let done = 1 << left; done < length; done *= 2)
        steps.copyWithin(start + done, start, start + done);
    } else steps.fill(step, start, start + length);
  }
}
