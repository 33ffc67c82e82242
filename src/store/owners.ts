/**
 * Which input an output belongs to. An input is the same folder as before, or a folder at the same
 * place that has one of the earlier sources unchanged. Any other folder is another input.
 */
import { join } from "node:path";
import { yielder } from "../basics/as-completed.ts";
import { groupBy } from "../basics/collections.ts";
import { tryStat } from "../basics/files.ts";
import { contentReader, stampOf } from "../basics/stamp.ts";
import { isMadeFrom } from "./freshness.ts";
import type { Journal } from "./journal.ts";
import { type Entry, FORMAT_1_OWNER } from "./journal-format.ts";
import { kinshipOf, markOf, marksOf, marksText } from "./marks.ts";

/** Of the earlier sources with one size and time, so many are compared with a file of another name. */
const MAX_ALIKE = 8;

/** What ownership needs to know of a source. */
export interface Owned {
  id: string;
  name: string;
  root?: string;
  /** Its input, where that is a table and not a folder. */
  owner?: string;
}

export class Owners {
  private readonly byRoot = new Map<string, string>();
  private readonly byOwner = new Map<string, string>();
  /** The other inputs that have been where one of this run's is, with that folder. */
  private readonly predecessors = new Map<string, string>();
  /** Those of them whose folder has given way to one that was not seen before. */
  private readonly displaced = new Set<string>();
  private readonly folderNotes = new Map<string, string>();
  private readonly disowned: Entry[] = [];

  constructor(
    private readonly journal: Journal,
    private readonly output: string,
  ) {}

  /** A URL, or a listed file from outside the input, is named in full and so is its own input. */
  of({ root, name, owner }: Owned): string {
    return owner || (root && this.byRoot.get(root)) || markOf(name);
  }

  isOwn(entry: Entry, source: Owned): boolean {
    if (source.owner) return entry.owner === source.owner;
    if (source.root) return this.rootOf(entry) === source.root;
    return entry.source === source.id || entry.owner === this.of(source);
  }

  /** Where an entry's input is, if it is one of this run's. */
  rootOf(entry: Entry): string | undefined {
    return this.byOwner.get(entry.owner);
  }

  /** A namesake in a new folder at the same place is an edit, unless it was taken at another time. */
  mayBeEdit(entry: Entry, { id, root }: Owned, taken: string | undefined): boolean {
    const isNamesake = root && entry.source === id && this.predecessors.get(entry.owner) === root;
    return Boolean(isNamesake) && entry.details?.taken?.slice(0, 19) === taken?.slice(0, 19);
  }

  /** The folder that stands where an entry's input stood, and has none of its sources. */
  newcomerFor({ owner }: Entry): string | undefined {
    return this.displaced.has(owner) ? this.predecessors.get(owner) : undefined;
  }

  /** With `takesPlace`, a folder is the input that was at its place, whatever it holds. */
  async recognise(roots: string[], listed: Owned[], takesPlace: boolean): Promise<void> {
    const notes = this.journal.notesOn("input").sort((a, b) => b.at - a.at);
    const marks = new Map(roots.map((root) => [root, marksOf(root, this.output)]));
    const pairs = (kinship: string): [root: string, id: string][] =>
      [...marks].flatMap(([root, own]) =>
        notes.flatMap(({ key, value }): [string, string][] =>
          kinshipOf(own, value) === kinship && !this.byOwner.has(key) ? [[root, key]] : [],
        ),
      );
    let grouped: Map<string, Entry[]> | undefined;
    const entriesOf = (id: string): Entry[] => {
      grouped ??= groupBy(this.journal.entries(), ({ owner }) => owner);
      return grouped.get(id) ?? [];
    };

    for (const [root, id] of pairs("same")) this.assign(root, id);
    const known = new Set(this.byRoot.keys());
    for (const [root, id] of pairs("same place")) {
      const names = (): string[] => listed.flatMap((one) => (one.root === root ? one.id : []));
      if (!known.has(root) && (takesPlace || (await hasUnchanged(root, entriesOf(id), names()))))
        this.assign(root, id);
      else this.predecessors.set(id, root);
    }
    // Format 1 served one input and did not record its place, so any place may be that.
    const isUnplaced = this.journal.hasFormat1 && !this.journal.noteOn("input", FORMAT_1_OWNER);
    for (const root of roots) {
      if (isUnplaced && !known.has(root) && (await hasUnchanged(root, entriesOf(FORMAT_1_OWNER))))
        this.assign(root, FORMAT_1_OWNER);
      for (const [id, place] of this.predecessors)
        if (place === root && !this.byRoot.has(root)) this.displaced.add(id);
      // Machines that start together come to the same id.
      for (let attempt = 0; !this.byRoot.has(root); attempt++) {
        const id = markOf(`${root} ${attempt}`);
        if (entriesOf(id).length === 0) this.assign(root, id);
      }
    }
  }

  /** One of several inputs is named from its parent, and can have been swapped like any folder. */
  async recogniseFolder(
    root: string,
    folder: string,
    listed: Owned[],
    takesPlace: boolean,
  ): Promise<void> {
    const key = `${this.byRoot.get(root)} ${markOf(folder)}`;
    const { inode } = marksOf(join(root, folder), this.output);
    this.folderNotes.set(key, inode);
    if (takesPlace || (inode !== "" && inode === this.journal.noteOn("folder", key))) return;
    const isInFolder = (id: string): boolean => id.startsWith(`${folder}/`);
    const entries = this.journal
      .entries()
      .filter((one) => this.rootOf(one) === root && isInFolder(one.source));
    if (await hasUnchanged(root, entries, listed.map(({ id }) => id).filter(isInFolder))) return;
    const owner = markOf(`${key} ${entries[0]?.at}`);
    for (const entry of entries) this.disowned.push(Object.assign(entry, { owner }));
    this.predecessors.set(owner, root);
    this.displaced.add(owner);
  }

  remember(): void {
    for (const entry of this.disowned) this.journal.record(entry);
    for (const [key, inode] of this.folderNotes)
      this.journal.note("folder", key, inode || undefined);
    for (const [id, root] of this.byOwner)
      this.journal.note("input", id, marksText(marksOf(root, this.output)));
  }

  private assign(root: string, id: string): void {
    if (this.byOwner.has(id)) return;
    this.byOwner.set(id, root);
    if (!this.byRoot.has(root)) this.byRoot.set(root, id);
  }
}

/** Whether a folder has the source of one of these entries: under its name, or under one of `names`. */
async function hasUnchanged(
  root: string,
  entries: Entry[],
  names: string[] = [],
): Promise<boolean> {
  const pause = yielder();
  for (const entry of entries) {
    await pause();
    const path = join(root, entry.source);
    const stats = tryStat(path);
    if (
      stats?.isFile() &&
      (await isMadeFrom(entry, stampOf(stats), contentReader(path)).catch(() => false))
    )
      return true;
  }
  // A rename keeps a file's size and time, so few have to be read.
  const alike = groupBy(
    names.length > 0 ? entries : [],
    ({ input }) => `${input.bytes} ${input.mtime}`,
  );
  for (const name of alike.size > 0 ? names : []) {
    await pause();
    const path = join(root, name);
    const stats = tryStat(path);
    if (!stats?.isFile()) continue;
    const [stamp, hashOf] = [stampOf(stats), contentReader(path)];
    const candidates = [stats.mtimeMs, -1].flatMap(
      (time) => alike.get(`${stats.size} ${time}`)?.slice(0, MAX_ALIKE) ?? [],
    );
    for (const entry of candidates)
      if (await isMadeFrom(entry, stamp, hashOf).catch(() => false)) return true;
  }
  return false;
}
