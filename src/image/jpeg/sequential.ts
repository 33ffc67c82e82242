/**
 * Baseline scans, where most of a photo's time goes. Each block gives up its first few
 * coefficients one symbol at a time, and the rest is skipped several symbols at a step.
 *
 * Values stay int32 (hence `| 0`), and shifts rely on JavaScript taking their count modulo 32, so
 * that a table entry serves as its own bit count.
 */
import * as bitstream from "./bitstream.ts";
import * as huffman from "./huffman.ts";
import type { BlockSlot, McuReader } from "./reader.ts";

// V8 folds local constants into the compiled code, but reloads imported bindings.
const { peek, peekWide, BATCH_BLOCKS, PEEK_BITS } = bitstream;
const { symbolAt, skipAt, extraValue, END_RUN, ENDS_BLOCK, SKIP_TABLE_MASK } = huffman;

/**
 * What each block of a batch needs, in one word:
 *
 *     25..24      17..12       11..8   7..4       3..0
 *     component   skip table   keep    AC table   DC table
 */
const plans = new Int32Array(BATCH_BLOCKS);
/** Where each block is stored, from the start of the batch's first block of its component. */
const offsets = new Int32Array(BATCH_BLOCKS);
const origins = new Int32Array(4);
const predictions = new Int32Array(4);

// In a loop, V8 sees these arrays as constants only when a function reads them.
const planOf = (block: number): number => plans[block];
const placeOf = (block: number, component: number): number =>
  (offsets[block] + origins[component]) | 0;
const nextDc = (component: number, difference: number): number => {
  const dc = (predictions[component] + difference) | 0;
  predictions[component] = dc;
  return dc;
};

export function sequentialReader(slots: BlockSlot[]): McuReader {
  const leaders = slots.map(({ component }) => slots.findIndex((s) => s.component === component));
  for (let block = 0; block < BATCH_BLOCKS; block++) {
    const index = block % slots.length;
    const { component, dcTable, acTable, keep, start, step } = slots[index];
    plans[block] =
      (component << 24) | huffman.skipTable(acTable) | (keep << 8) | (acTable << 4) | dcTable;
    offsets[block] = start - slots[leaders[index]].start + Math.floor(block / slots.length) * step;
  }
  return (state, first, end) => {
    for (const leader of leaders) {
      const { component, start, step } = slots[leader];
      origins[component] = start + first * step;
    }
    predictions.set(state.predictions);
    const valid = readBlocks(state.stream, state.coefficients, (end - first) * slots.length);
    state.predictions.set(predictions);
    return valid;
  };
}

function readBlocks(stream: bitstream.Bitstream, coefficients: Int16Array, count: number): boolean {
  // `window` is the next 32 bits. `position` is that of the bits after it, which load as `ahead`
  // while a table entry does, so that neither waits for the other.
  let window = peekWide(stream.position) | 0;
  let position = (stream.position + 32) | 0;
  let block = 0;
  blocks: for (; block < count; block = (block + 1) | 0) {
    const plan = planOf(block);
    const keep = (plan >> 8) & 15;
    const at = placeOf(block, (plan >> 24) & 3);
    let entry = symbolAt(plan & 15, window);
    coefficients[at] = nextDc((plan >> 24) & 3, extraValue(entry, window));

    // Each turn consumes the symbol in `entry`, skips what it can, and reads one more symbol.
    for (let k = 1; ; ) {
      if (entry === 0) break blocks;
      let ahead = peek(position);
      position = (position + (entry & 31)) | 0;
      window = (window << entry) | (ahead >>> (-entry | 0));
      if ((entry & 31) > PEEK_BITS) window = peekWide((position - 32) | 0) | 0;
      if (k >= 64) break;

      if (k >= keep) {
        const table = plan & SKIP_TABLE_MASK;
        entry = skipAt(table, window);
        for (k = (k + (entry >> 5)) | 0; k < 64; k = (k + (entry >> 5)) | 0) {
          ahead = peek(position);
          position = (position + (entry & 31)) | 0;
          // A step is short enough to leave a whole index in the window before it is topped up.
          const rest = window << entry;
          window = rest | (ahead >>> (-entry | 0));
          entry = skipAt(table, rest);
        }
        if (k > ENDS_BLOCK && k < ENDS_BLOCK + 64) continue;
        // A long code, or a block that fills its last coefficient and so has no end symbol.
        k = (k - (entry >> 5)) | 0;
      }

      entry = symbolAt((plan >> 4) & 15, window);
      k = (k + (entry >> 9)) | 0;
      if (k > 63 && entry >> 9 !== END_RUN) break blocks;
      // Coefficients past `keep` go to the spare index 0: a branch here would be mispredicted.
      coefficients[(at + k) & ((k - keep) >> 31)] = extraValue(entry, window);
      k = (k + 1) | 0;
    }
  }
  stream.position = position - 32;
  return block === count;
}
