/**
 * Reads the first few coefficients of each block in a baseline scan. block-index.ts finds where the
 * blocks start.
 */

import * as bitstream from "./bitstream.ts";
import * as blockIndex from "./block-index.ts";
import * as coefficients from "./coefficients.ts";
import { hotLoop } from "./hot.ts";
import * as huffman from "./huffman.ts";
import type { BlockSlot, McuReader } from "./reader.ts";
import { cycleOf, loadSteps } from "./steps.ts";

const { BATCH_BLOCKS } = bitstream;
const { startOf } = blockIndex;
const { setCoefficient } = coefficients;
const { symbolAt, bitsOf, runOf, valueIn } = huffman;

/**
 * One entry for each block of a batch, ordered by component:
 *
 *     31..10                                             9..0
 *     storage offset from the component's first block    the block's number in the batch
 */
const plans = new Int32Array(BATCH_BLOCKS);
// Loops read `plans` through this function, because only then does V8 treat the array as a
// constant.
const planAt = (index: number): number => plans[index | 0];

/**
 * A block is "open" while it has more coefficients to decode. For each open block, `positions`
 * holds the bit position of its next symbol. `places` packs two numbers: the low 7 bits are the
 * zigzag position that the block has reached, and the higher bits are the block's index in the
 * coefficient array.
 */
const positions = new Int32Array(BATCH_BLOCKS);
const places = new Int32Array(BATCH_BLOCKS);
const openPosition = (block: number): number => positions[block];
const openPlace = (block: number): number => places[block];
const setOpen = (block: number, position: number, place: number): void => {
  positions[block] = position;
  places[block] = place;
};

/**
 * One colour component of the scan. `slot` describes the component's first block in the MCU, the
 * group of blocks that the scan repeats.
 */
interface Part {
  slot: BlockSlot;
  blocksPerMcu: number;
  firstPlan: number;
}

export function sequentialReader(stream: bitstream.Bitstream, slots: BlockSlot[]): McuReader {
  loadSteps(slots);
  const index = new blockIndex.BlockIndex(stream, cycleOf(slots));
  const parts = planParts(slots);
  return ({ predictions }, first, end) => {
    if (!index.find((end - first) * slots.length)) return false;
    for (let at = 0; at < parts.length; at++) {
      const { slot, firstPlan, blocksPerMcu } = parts[at];
      const origin = slot.start + first * slot.step;
      let open = (end - first) * blocksPerMcu;
      const dc = predictions[slot.component];
      predictions[slot.component] = readDc(slot, origin, firstPlan, open, dc);
      while (slot.keep > 1 && open > 0) open = readAc(slot, open);
    }
    return true;
  };
}

function planParts(slots: BlockSlot[]): Part[] {
  const mcus = Math.floor(BATCH_BLOCKS / slots.length);
  return slots.flatMap((slot, first) => {
    if (slot.component === slots[first - 1]?.component) return [];
    const own = slots.filter(({ component }) => component === slot.component);
    for (let index = 0; index < mcus * own.length; index++) {
      const mcu = Math.floor(index / own.length);
      const block = index % own.length;
      const offset = own[block].start - slot.start + mcu * slot.step;
      plans[first * mcus + index] = (offset << 10) | (mcu * slots.length + first + block);
    }
    return { slot, blocksPerMcu: own.length, firstPlan: first * mcus };
  });
}

/**
 * Decodes each block's DC value, lists the block as open for `readAc`, and returns the last DC
 * value.
 */
const readDc = hotLoop(
  (slot: BlockSlot, origin: number, first: number, count: number, prediction: number): number => {
    const table = slot.dcTable | 0;
    const keep = slot.keep | 0;
    const base = origin | 0;
    const firstPlan = first | 0;
    const end = count | 0;
    let dc = prediction | 0;
    for (let block = 0; block < end; block = (block + 1) | 0) {
      const plan = planAt(firstPlan + block);
      const at = (base + (plan >> 10)) | 0;
      const position = startOf(plan & 1023);
      const symbol = symbolAt(table, position);
      dc = (dc + valueIn(symbol)) | 0;
      setCoefficient(at, dc);
      if (keep > 1) setOpen(block, position + bitsOf(symbol), at << 7);
    }
    return dc;
  },
);

/**
 * Decodes one more symbol of each open block, and returns how many blocks stay open. This is faster
 * than finishing one block at a time, because the processor can overlap the work on different
 * blocks.
 */
const readAc = hotLoop((slot: BlockSlot, count: number): number => {
  const table = slot.acTable | 0;
  const keep = slot.keep | 0;
  const end = count | 0;
  let open = 0;
  for (let block = 0; block < end; block = (block + 1) | 0) {
    const position = openPosition(block);
    const symbol = symbolAt(table, position);
    const place = (openPlace(block) + runOf(symbol) + 1) | 0;
    const k = place & 127;
    setCoefficient(((place >> 7) + k) & ((k - keep) >> 31), valueIn(symbol));
    setOpen(open, position + bitsOf(symbol), place);
    open = (open - ((k + 1 - keep) >> 31)) | 0;
  }
  return open;
});
