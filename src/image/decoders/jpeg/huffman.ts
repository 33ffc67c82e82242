/**
 * Look-up tables for Huffman codes. Each table takes one slot of a fixed array, because V8 compiles
 * a read from a constant typed array to one bounds check and one load.
 *
 * A decoded symbol is packed into one number, together with the extra bits after its code:
 *
 *     31..16    14..9                  8..5         4..0
 *     value     zero run, or END_RUN   extra bits   code length + extra bits
 *
 * A table is indexed by the code and the first extra bit, which gives the value's sign (T.81,
 * figure F.12). A table entry does not hold the value itself, but the number that gives the value
 * when the symbol's bits are added to it.
 */
import * as bitstream from "./bitstream.ts";
import { slotCache } from "./slots.ts";

// V8 folds local constants into the compiled code, but reloads imported bindings.
const { peek, peekRest } = bitstream;

/**
 * The number of bits in an index of `shortCodes`, the table that holds the codes shorter than this.
 * Such a code is short enough that one `peek` returns both the code and its extra bits.
 */
const SHORT_BITS = 11;
const LONG_BITS = 17;
/**
 * The run length given to an end-of-block symbol in a sequential scan. It skips all remaining
 * coefficients.
 */
export const END_RUN = 63;
/**
 * The number of tables that can be loaded at once. A scan uses at most 8, so loading a table never
 * evicts another that the scan needs.
 */
const SLOTS = 16;

const shortCodes = new Int32Array(SLOTS << SHORT_BITS);
const longCodes = new Int32Array(SLOTS << LONG_BITS);

const shortEntry = (table: number, window: number): number =>
  shortCodes[(table << SHORT_BITS) | (window >>> (32 - SHORT_BITS))];
const longEntry = (table: number, window: number): number =>
  longCodes[(table << LONG_BITS) | (window >>> (32 - LONG_BITS))];

/**
 * Looks up the Huffman code in the top bits of `window`, and returns its packed symbol, or 0 if the
 * code is invalid. Unlike `symbolAt`, this does not work out the symbol's value.
 */
export const codeIn = (table: number, window: number): number =>
  shortEntry(table, window) || longEntry(table, window);

/**
 * Decodes the symbol at a bit position in the stream. If the code there is invalid,
 * `bitsOf(symbol)` is 0.
 */
export const symbolAt = (table: number, position: number): number => {
  let window = peek(position);
  let entry = shortEntry(table, window);
  if (entry === 0) {
    window |= peekRest(position);
    entry = longEntry(table, window);
  }
  // JavaScript takes a shift count modulo 32, so `-entry` shifts by 32 minus the symbol's length.
  return (entry + ((window >>> (-entry | 0)) << 16)) | 0;
};

export const bitsOf = (symbol: number): number => symbol & 31;
export const extraBitsOf = (symbol: number): number => (symbol >> 5) & 15;
export const runOf = (symbol: number): number => (symbol >> 9) & 63;
export const valueIn = (symbol: number): number => symbol >> 16;

/**
 * The kind of data that a table decodes. `dc` is DC values, `ac` is the AC values of a sequential
 * scan, and `band` is the AC values of a progressive scan. The last two differ because, in a
 * progressive scan, one end symbol can end several blocks.
 */
export type TableUse = "dc" | "ac" | "band";

const cache = slotCache(SLOTS);

/** Loads a table and gives its slot, or -1 if the definition is missing or impossible. */
export function loadTable(definition: Buffer | undefined, use: TableUse): number {
  if (!definition || !isValid(definition, use)) return -1;
  return cache.load(use + definition.toString("latin1"), (slot) =>
    fillCodes(slot, definition, use),
  );
}

/** Returns a string that identifies the table that is now in a slot. */
export const tableKey = cache.keyAt;

function isValid(definition: Buffer, use: TableUse): boolean {
  const codeSpace = definition.subarray(0, 16).reduce((used, count) => used * 2 + count);
  const symbolsFit = use !== "dc" || definition.subarray(16).every((symbol) => symbol <= 15);
  return codeSpace < 1 << 16 && symbolsFit;
}

function fillCodes(slot: number, definition: Buffer, use: TableUse): void {
  const short = shortCodes.subarray(slot << SHORT_BITS, (slot + 1) << SHORT_BITS).fill(0);
  const long = longCodes.subarray(slot << LONG_BITS, (slot + 1) << LONG_BITS);
  let code = 0;
  let next = 16;
  for (let length = 1; length <= 16; length++) {
    const [table, indexBits] = length < SHORT_BITS ? [short, SHORT_BITS] : [long, LONG_BITS];
    const half = 1 << (indexBits - length - 1);
    code *= 2;
    for (let count = definition[length - 1]; count > 0; count--, code++) {
      const symbol = definition[next++];
      const extraBits = symbol & 15;
      const run = use === "ac" && extraBits === 0 && symbol !== 0xf0 ? END_RUN : symbol >> 4;
      const positive =
        (run << 9) | (extraBits << 5) | (length + extraBits) | (-(code << extraBits) << 16);
      const negative = positive - (((1 << extraBits) - 1) << 16);
      const middle = (2 * code + 1) * half;
      table.fill(negative, middle - half, middle).fill(positive, middle, middle + half);
    }
  }
  long.fill(0, 2 * code);
}
