/**
 * Look-up tables for Huffman codes. They live in slots of fixed arrays, because V8 compiles a read
 * from a constant typed array to one bounds check and one load.
 *
 * A symbol entry, indexed by the next SHORT_BITS (or, where that gives 0, the next 16) bits:
 *
 *     14..9                     8..5         4..0
 *     zero run, or END_RUN      extra bits   code length + extra bits
 *
 * A skip entry, indexed by the next SKIP_BITS bits, sums every AC symbol whose code fits in them:
 *
 *     15..5                                                     4..0
 *     coefficients passed, plus ENDS_BLOCK if the block ends    bits to consume
 */

const SHORT_BITS = 10;
const SKIP_BITS = 13;
/** The run of an end-of-block symbol in a sequential scan: past every coefficient. */
export const END_RUN = 63;
export const ENDS_BLOCK = 128;
/** More coefficients than a block has left, so the scan falls back to one symbol. */
const NO_SKIP = 64 << 5;
/** After a step, the 32-bit window must still hold a whole index. */
const MOST_BITS_A_STEP = 32 - SKIP_BITS;
/** A scan uses at most 8 tables, so it never evicts its own. */
const SLOTS = 16;
/** The bits of a `skipTable` result. */
export const SKIP_TABLE_MASK = (SLOTS - 1) << SKIP_BITS;

const shortCodes = new Uint16Array(SLOTS << SHORT_BITS);
const longCodes = new Uint16Array(SLOTS << 16);
const skips = new Uint16Array(SLOTS << SKIP_BITS);

/** The entry for the symbol at the top of `window`; 0 if there is no such code. */
export const symbolAt = (table: number, window: number): number =>
  shortCodes[(table << SHORT_BITS) | (window >>> (32 - SHORT_BITS))] ||
  longCodes[(table << 16) | (window >>> 16)];

export const skipAt = (table: number, window: number): number =>
  skips[table | (window >>> (32 - SKIP_BITS))];

/** The signed value in a symbol's extra bits (T.81, figure F.12), without a branch. */
export const extraValue = (entry: number, window: number): number => {
  const mask = ~(-1 << ((entry >> 5) & 15));
  const bits = (window >>> (-entry | 0)) & mask;
  return (bits - (mask & ((bits - 1 - (mask >> 1)) >> 31))) | 0;
};

/** Slots by table definition, least recently used first. Most cameras use the same four tables. */
const slots = new Map(Array.from({ length: SLOTS }, (_, slot) => [`unused ${slot}`, slot]));

/** `band` is for the AC scans of a progressive file, where an end symbol carries a run of blocks. */
export type TableUse = "dc" | "ac" | "band";

/** Loads a table and gives its slot, or -1 if the definition is missing or impossible. */
export function loadTable(definition: Buffer | undefined, use: TableUse): number {
  if (!definition || !isValid(definition, use)) return -1;
  const key = use + definition.toString("latin1");
  const [[oldestKey, oldestSlot]] = slots;
  const slot = slots.get(key) ?? oldestSlot;
  if (!slots.delete(key)) {
    slots.delete(oldestKey);
    fillCodes(slot, definition, use);
    if (use === "ac") fillSkips(slot);
  }
  slots.set(key, slot);
  return slot;
}

export const skipTable = (slot: number): number => slot << SKIP_BITS;

function isValid(definition: Buffer, use: TableUse): boolean {
  const codeSpace = definition.subarray(0, 16).reduce((used, count) => used * 2 + count);
  const symbolsFit = use !== "dc" || definition.subarray(16).every((symbol) => symbol <= 15);
  return codeSpace < 1 << 16 && symbolsFit;
}

function fillCodes(slot: number, definition: Buffer, use: TableUse): void {
  const short = shortCodes.subarray(slot << SHORT_BITS, (slot + 1) << SHORT_BITS).fill(0);
  const long = longCodes.subarray(slot << 16, (slot + 1) << 16);
  let code = 0; // left-aligned in 16 bits
  let next = 16;
  for (let length = 1; length <= 16; length++) {
    for (let count = definition[length - 1]; count > 0; count--) {
      const symbol = definition[next++];
      const extraBits = symbol & 15;
      const run = use === "ac" && extraBits === 0 && symbol !== 0xf0 ? END_RUN : symbol >> 4;
      const entry = (run << 9) | (extraBits << 5) | (length + extraBits);
      const end = code + (1 << (16 - length));
      if (length > SHORT_BITS) long.fill(entry, code, end);
      else short.fill(entry, code >> (16 - SHORT_BITS), end >> (16 - SHORT_BITS));
      code = end;
    }
  }
  long.fill(0, code);
}

function fillSkips(slot: number): void {
  for (let index = 0; index < 1 << SKIP_BITS; index++) {
    let bits = 0;
    let passed = 0;
    while (bits < SKIP_BITS && passed < ENDS_BLOCK) {
      const entry = symbolAt(slot, (index << (32 - SKIP_BITS)) << bits);
      const total = bits + (entry & 31);
      const codeEnd = total - ((entry >> 5) & 15);
      if (entry === 0 || codeEnd > SKIP_BITS || total > MOST_BITS_A_STEP) break;
      const run = entry >> 9;
      if (run === END_RUN) passed += ENDS_BLOCK;
      else if (passed + run + 1 < 64) passed += run + 1;
      else break;
      bits = total;
    }
    skips[(slot << SKIP_BITS) | index] = bits === 0 ? NO_SKIP : (passed << 5) | bits;
  }
}
