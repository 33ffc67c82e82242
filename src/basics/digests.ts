/**
 * The layout of an entry in the hash table below, which lives in typed arrays. An entry has five
 * 32-bit words: three for the first 96 bits of a SHA-256, one for the row number (`ROW`), and one
 * for the number of the next entry in the same bucket (`NEXT`).
 */
const [ROW, NEXT, ENTRY_WORDS] = [3, 4, 5];
/**
 * The number of entries in one block of storage. The table grows by adding blocks, because growing
 * a single array by copying it would double the memory used.
 */
const ENTRIES_PER_BLOCK = 1 << 14;
const MAX_ENTRIES_PER_BUCKET = 4;

const wordAt = (digest: string, at: number): number =>
  Number.parseInt(digest.slice(8 * at, 8 * at + 8), 16);

/**
 * Maps a SHA-256 to a number that the caller chooses, such as the first row of an input list that
 * had this hash. An entry takes about 22 bytes, where a Map of strings would take far more.
 */
export class Digests {
  private readonly blocks: Uint32Array[] = [];
  /** The number of each bucket's latest entry. Numbers start from 1, so 0 ends a chain. */
  private buckets = new Uint32Array(1024);
  private count = 0;

  rowOf(digest: string): number | undefined {
    const first = wordAt(digest, 0);
    for (let number = this.buckets[first % this.buckets.length]; number !== 0; ) {
      const entry = this.entry(number);
      if (entry[0] === first && entry[1] === wordAt(digest, 1) && entry[2] === wordAt(digest, 2))
        return entry[ROW];
      number = entry[NEXT];
    }
    return undefined;
  }

  /** Adds a digest that is not in the table yet. */
  add(digest: string, row: number): void {
    this.entry(++this.count).set([wordAt(digest, 0), wordAt(digest, 1), wordAt(digest, 2), row]);
    const isCrowded = this.count > this.buckets.length * MAX_ENTRIES_PER_BUCKET;
    if (isCrowded) this.buckets = new Uint32Array(2 * this.buckets.length);
    for (let number = isCrowded ? 1 : this.count; number <= this.count; number++) {
      const entry = this.entry(number);
      const bucket = entry[0] % this.buckets.length;
      entry[NEXT] = this.buckets[bucket];
      this.buckets[bucket] = number;
    }
  }

  private entry(number: number): Uint32Array {
    const block = Math.floor(number / ENTRIES_PER_BLOCK);
    this.blocks[block] ??= new Uint32Array(ENTRIES_PER_BLOCK * ENTRY_WORDS);
    const start = (number % ENTRIES_PER_BLOCK) * ENTRY_WORDS;
    return this.blocks[block].subarray(start, start + ENTRY_WORDS);
  }
}
