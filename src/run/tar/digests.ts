const WORDS_PER_DIGEST = 3;
/** A slot is the first 96 bits of a SHA-256, then its row's index plus one, or 0 if it is free. */
const WORDS_PER_SLOT = WORDS_PER_DIGEST + 1;
const MAX_LOAD = 0.8;
const GROWTH = 1.25;
/** Each grows by itself, so that growing never needs the memory of all twice. */
const TABLES = 256;

/** The first row that had each digest, in 20 to 25 bytes a row. A Map would take over 100. */
export class Digests {
  private readonly tables: Uint32Array[] = Array.from(
    { length: TABLES },
    () => new Uint32Array(16 * WORDS_PER_SLOT),
  );
  private readonly counts = new Uint32Array(TABLES);

  rowOf(digest: string): number | undefined {
    const [part, words] = split(digest);
    const table = this.tables[part];
    const stored = table[slotOf(table, words) + WORDS_PER_DIGEST];
    return stored === 0 ? undefined : stored - 1;
  }

  /** The digest must be new. */
  add(digest: string, row: number): void {
    const [part, words] = split(digest);
    if (++this.counts[part] * WORDS_PER_SLOT > this.tables[part].length * MAX_LOAD)
      this.tables[part] = grown(this.tables[part]);
    this.tables[part].set([...words, row + 1], slotOf(this.tables[part], words));
  }
}

function split(digest: string): [part: number, words: number[]] {
  const word = (index: number): number =>
    Number.parseInt(digest.slice(8 * index, 8 * index + 8), 16);
  return [word(WORDS_PER_DIGEST) % TABLES, [word(0), word(1), word(2)]];
}

/** Where the words are, or else the free slot where they belong. */
function slotOf(table: Uint32Array, words: ArrayLike<number>): number {
  for (
    let at = (words[0] * WORDS_PER_SLOT) % table.length;
    ;
    at = (at + WORDS_PER_SLOT) % table.length
  ) {
    const isSame =
      table[at] === words[0] && table[at + 1] === words[1] && table[at + 2] === words[2];
    if (isSame || table[at + WORDS_PER_DIGEST] === 0) return at;
  }
}

function grown(table: Uint32Array): Uint32Array {
  const larger = new Uint32Array(
    Math.ceil((table.length / WORDS_PER_SLOT) * GROWTH) * WORDS_PER_SLOT,
  );
  for (let at = 0; at < table.length; at += WORDS_PER_SLOT) {
    const slot = table.subarray(at, at + WORDS_PER_SLOT);
    if (slot[WORDS_PER_DIGEST] !== 0) larger.set(slot, slotOf(larger, slot));
  }
  return larger;
}
