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
 * What each block of a batch needs, in two words. The second is where it is stored, counted from
 * its component's origin.
 *
 *     25..24      16..13       11..8   7..4       3..0
 *     component   skip table   keep    AC table   DC table
 */
const PLAN_BYTES = 8;
/** After the plans, two words for each component: its origin, and its last DC value. */
const COMPONENTS_AT = BATCH_BLOCKS * PLAN_BYTES;
const words = new DataView(new ArrayBuffer(COMPONENTS_AT + 4 * 8));

// In a loop, V8 sees `words` as a constant only when a function reads it.
const wordAt = (offset: number): number => words.getInt32(offset | 0, true);
const setWord = (offset: number, value: number): void => words.setInt32(offset | 0, value, true);

export function sequentialReader(slots: BlockSlot[]): McuReader {
  const leaders = slots.filter((slot, index) => slot.component !== slots[index - 1]?.component);
  for (let block = 0; block < BATCH_BLOCKS; block++) {
    const { component, dcTable, acTable, keep, start, step } = slots[block % slots.length];
    const tables = huffman.skipTable(acTable) | (acTable << 4) | dcTable;
    const origin = leaders.find((leader) => leader.component === component)?.start ?? 0;
    setWord(block * PLAN_BYTES, (component << 24) | (keep << 8) | tables);
    setWord(block * PLAN_BYTES + 4, start - origin + Math.floor(block / slots.length) * step);
  }
  return ({ stream, coefficients, predictions }, first, end) => {
    for (const { component, start, step } of leaders) {
      setWord(COMPONENTS_AT + 8 * component, start + first * step);
      setWord(COMPONENTS_AT + 8 * component + 4, predictions[component]);
    }
    const valid = readBlocks(stream, coefficients, (end - first) * slots.length);
    for (const { component } of leaders)
      predictions[component] = wordAt(COMPONENTS_AT + 8 * component + 4);
    return valid;
  };
}

function readBlocks(stream: bitstream.Bitstream, coefficients: Int16Array, count: number): boolean {
  // `window` is the next 32 bits. `position` is that of the bits after it, which load as `ahead`
  // while a table entry does, so that neither waits for the other.
  let window = peekWide(stream.position) | 0;
  let position = (stream.position + 32) | 0;
  const end = (count * PLAN_BYTES) | 0;
  let block = 0;
  blocks: for (; block < end; block = (block + PLAN_BYTES) | 0) {
    const plan = wordAt(block);
    let entry = symbolAt(plan & 15, window);
    const component = COMPONENTS_AT + ((plan >> 21) & 24);
    const at = (wordAt(block + 4) + wordAt(component)) | 0;
    const dc = (wordAt(component + 4) + extraValue(entry, window)) | 0;
    setWord(component + 4, dc);
    coefficients[at] = dc;
    const keep = (plan >> 8) & 15;

    // Each turn consumes the symbol in `entry`, skips what it can, and reads one more symbol.
    for (let k = 1; ; ) {
      const bits = entry & 31;
      if (bits > 0 && bits <= PEEK_BITS)
        window = (window << entry) | (peek(position) >>> (-entry | 0));
      else if (bits > 0) window = peekWide((position + bits - 32) | 0) | 0;
      else break blocks;
      position = (position + bits) | 0;

      if (k >= keep) {
        if (k >= 64) break;
        const table = plan & SKIP_TABLE_MASK;
        let ahead = peek(position);
        entry = skipAt(table, window);
        for (k = (k + (entry >> 5)) | 0; k < 64; k = (k + (entry >> 5)) | 0) {
          position = (position + (entry & 31)) | 0;
          // A step is short enough to leave a whole index in the window before it is topped up.
          const rest = window << entry;
          window = rest | (ahead >>> (-entry | 0));
          entry = skipAt(table, rest);
          ahead = peek(position);
        }
        if ((k & ~63) === ENDS_BLOCK) {
          position = (position + (entry & 31)) | 0;
          window = (window << entry) | (ahead >>> (-entry | 0));
          break;
        }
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
  stream.position = (position - 32) | 0;
  return block === end;
}
