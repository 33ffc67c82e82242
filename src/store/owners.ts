/**
 * Which input an output belongs to. An input is known again by where it was last seen, which the
 * journal holds only as hashes, or else by having most of the sources that its outputs came from.
 */
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { yielder } from "../basics/as-completed.ts";
import { shortHash } from "../basics/hash.ts";
import { hashOfParts, rangesOf } from "../basics/stamp.ts";
import type { Source } from "../sources/source.ts";
import { look } from "./folder.ts";
import type { Journal } from "./journal.ts";
import { type Entry, FORMAT_1_OWNER } from "./journal-format.ts";

/** Sources of the right name and size whose content is compared too. */
const MAX_HASHED = 15;

const idOf = (text: string): string => shortHash(text).slice(0, 10);

/** A folder's inode survives a rename, and its path a new checkout or mount. */
function marksOf(root: string): [inode: string, path: string] {
  const { ino, birthtimeMs } = statSync(root);
  // Without a birth time, a new folder could pass for a deleted one whose inode it took.
  return [birthtimeMs > 0 ? idOf(`${ino} ${birthtimeMs}`) : "", idOf(root)];
}

export class Owners {
  private readonly byRoot = new Map<string, string>();
  private readonly byOwner = new Map<string, string>();

  constructor(private readonly journal: Journal) {}

  /** A URL, or a listed file from outside the input, is named in full and so is its own input. */
  of({ root, name }: Source): string {
    return (root && this.byRoot.get(root)) || idOf(name);
  }

  /** Whether the entry was made for this source's input. */
  isOwn(entry: Entry, source: Source): boolean {
    return entry.owner === this.of(source) || (!source.root && entry.source === source.id);
  }

  has(root: string): boolean {
    return this.byRoot.has(root);
  }

  /** Where an input is, if it is one of this run's. */
  rootOf(owner: string): string | undefined {
    return this.byOwner.get(owner);
  }

  /** `seed` makes the id of a new input, so that shards that start together agree on it. */
  async recognise(roots: string[], seed?: string): Promise<void> {
    const notes = this.journal.notesOn("input").sort((a, b) => a.at - b.at);
    const byMark = new Map(
      notes.flatMap(({ key, value = "" }) => value.split(" ").map((mark) => [mark, key] as const)),
    );
    byMark.delete("");
    const assign = (root: string, id: string | undefined): void => {
      if (id === undefined || this.byOwner.has(id) || this.byRoot.has(root)) return;
      this.byRoot.set(root, id);
      this.byOwner.set(id, root);
    };
    for (const kind of [0, 1])
      for (const root of roots) assign(root, byMark.get(marksOf(root)[kind]));

    const unknown = roots.filter((root) => !this.byRoot.has(root));
    if (unknown.length === 0) return;
    const sources = sourcesByOwner(this.journal.entries());
    const used = new Set(sources.keys());
    for (const root of unknown) {
      for (const id of this.byOwner.keys()) sources.delete(id);
      assign(root, await ownerByContent(root, sources));
      for (let attempt = 0; !this.byRoot.has(root); attempt++) {
        const id = idOf(`${seed ?? root} ${attempt}`);
        if (!used.has(id)) assign(root, id);
      }
    }
  }

  remember(): void {
    for (const [root, id] of this.byRoot) this.journal.note("input", id, marksOf(root).join(" "));
  }
}

/** One entry for each source file. A file that was renamed counts once, under its latest name. */
function sourcesByOwner(entries: Entry[]): Map<string, Entry[]> {
  const latest = (list: Iterable<Entry>, keyOf: (entry: Entry) => string): Iterable<Entry> => {
    const sorted = [...list].sort((a, b) => a.at - b.at);
    return new Map(sorted.map((entry) => [`${entry.owner} ${keyOf(entry)}`, entry])).values();
  };
  const local = entries.filter(({ source }) => !/^\.\.\/|^https?:\/\//.test(source));
  const named = latest(local, ({ source }) => source);
  const groups = new Map<string, Entry[]>();
  for (const entry of latest(
    named,
    ({ input, source }) => `${input.inode ?? source} ${input.hash}`,
  ))
    if (!groups.get(entry.owner)?.push(entry)) groups.set(entry.owner, [entry]);
  return groups;
}

/** The owner most of whose sources are under `root`; the largest, if there are several. */
async function ownerByContent(
  root: string,
  sources: Map<string, Entry[]>,
): Promise<string | undefined> {
  if (sources.size === 0) return undefined;
  const topNames = new Set(readdirSync(root));
  const pause = yielder();
  for (const [owner, entries] of [...sources].sort(([, a], [, b]) => b.length - a.length)) {
    let present = 0;
    const sameSize: Entry[] = [];
    for (const entry of entries) {
      if (!topNames.has(entry.source.split("/", 1)[0])) continue;
      await pause();
      const stats = look(join(root, entry.source), statSync);
      if (!stats?.isFile()) continue;
      present++;
      if (stats.size === entry.input.bytes) sameSize.push(entry);
    }
    if (2 * present <= entries.length) continue;
    const same = sameSize.length * (await shareUnchanged(root, sameSize));
    // Format 1 served one input alone, so there it is enough that half of what is left is the same.
    if (owner === FORMAT_1_OWNER ? 2 * same >= present : 2 * same > entries.length) return owner;
  }
  return undefined;
}

async function shareUnchanged(root: string, entries: Entry[]): Promise<number> {
  const step = Math.ceil(entries.length / MAX_HASHED);
  const sample = entries.filter((_, index) => index % step === 0);
  let unchanged = 0;
  for (const { source, input } of sample) {
    const hash = await hashOfParts(join(root, source), rangesOf(input)).catch(() => undefined);
    if (hash === input.hash) unchanged++;
  }
  return unchanged / Math.max(1, sample.length);
}
