/**
 * Works out which input each output belongs to, so that one input never replaces or prunes the
 * outputs of another. Each journal entry has an owner id, which stands for an input folder. For
 * each id, the journal also stores the folder's marks, which are hashes of its inode, its paths and
 * its `--input-id`. An input folder of this run is called a root. A root takes over an earlier id
 * if it has the same `--input-id`, or is the same folder on the disk. A root that only has the same
 * path ("same place") takes over the id if it still holds one of that id's sources unchanged.
 */
import { join } from "node:path";
import { yielder } from "../basics/as-completed.ts";
import { groupBy } from "../basics/collections.ts";
import { canonicalPath, tryStat } from "../basics/files.ts";
import { SCHEME } from "../basics/paths.ts";
import { contentReader, stampOf } from "../basics/stamp.ts";
import { isMadeFrom } from "./freshness.ts";
import { isSameTime } from "./guard.ts";
import type { Journal } from "./journal.ts";
import { type Entry, FORMAT_1_OWNER } from "./journal-format.ts";
import { idIn, kinshipOf, type Marks, markOf, marksOf, marksText } from "./marks.ts";

/**
 * When `hasUnchanged` checks whether a file is an earlier source under a new name, it compares the
 * file with at most this many earlier sources of the same size and time.
 */
const MAX_ALIKE = 8;

/** The fields of a source that decide its owner. */
export interface Owned {
  id: string;
  name: string;
  root?: string;
}

/** What this run knows about its inputs. */
export interface OwnerFacts {
  /** This run's input folders. A source's id is its path relative to one of them. */
  roots: string[];
  /** The path that the user typed for each root. */
  typed?: Map<string, string | undefined>;
  /** The sources, if they are known before the run starts. */
  listed: Owned[];
  inputId?: string;
  /**
   * True with `--prune --force`. An input folder then takes over the outputs of every earlier input
   * that was at the same path.
   */
  takesPlace: boolean;
  /** Set if outputs are named from a table's cells. `file` is missing for a pipe. */
  table?: { file?: string };
}

export class Owners {
  private readonly marks: Map<string, Marks>;
  /** Maps each root (an input folder of this run) to the owner id given to its new outputs. */
  private readonly byRoot = new Map<string, string>();
  /** Maps each owner id that this run uses to its root. A root can have several ids. */
  private readonly byOwner = new Map<string, string>();
  /**
   * Maps the id of an earlier, different input to the root of this run that now lies at that
   * input's path.
   */
  private readonly predecessors = new Map<string, string>();
  /** The ids in `predecessors` whose path now holds a folder that no earlier run has seen. */
  private readonly displaced = new Set<string>();
  /**
   * The journal notes that `recogniseFolder` has prepared. Like the entries in `disowned`, they are
   * held back until `remember` is called, because a run that is refused must write nothing.
   */
  private readonly folderNotes = new Map<string, string>();
  private readonly disowned: Entry[] = [];
  private grouped?: Map<string, Entry[]>;

  constructor(
    private readonly journal: Journal,
    private readonly output: string,
    private readonly facts: OwnerFacts,
  ) {
    const { roots, typed, inputId } = facts;
    this.marks = new Map(
      roots.map((root) => [root, marksOf(root, output, { typed: typed?.get(root), inputId })]),
    );
  }

  /**
   * Returns the owner id for a source's new outputs. A URL, or a file outside every root, counts as
   * an input by itself, and gets an id made from its name.
   */
  of(source: Owned): string {
    return this.byRoot.get(this.homeOf(source) ?? "") ?? markOf(source.name);
  }

  isOwn(entry: Entry, source: Owned): boolean {
    const root = this.rootOf(entry);
    if (root !== undefined && (root === this.homeOf(source) || this.facts.inputId)) return true;
    return !source.root && (entry.source === source.id || entry.owner === markOf(source.name));
  }

  /** Returns the folder of an entry's input, or undefined if that input is not part of this run. */
  rootOf(entry: Entry): string | undefined {
    return this.byOwner.get(entry.owner);
  }

  /**
   * Whether a source may be an edited version of the picture that `entry` was made from. The source
   * must have the same name and capture time as that picture. Its root must also lie at the path
   * where the entry's input folder used to be.
   */
  mayBeEdit(entry: Entry, { id, root }: Owned, taken: string | undefined): boolean {
    const hasSameName = root !== undefined && entry.source === id;
    return (
      hasSameName && this.successorOf(entry) === root && isSameTime(entry.details?.taken, taken)
    );
  }

  /**
   * If a different folder now lies at the path of an entry's input, and is a root of this run,
   * returns that root.
   */
  successorOf({ owner }: Entry): string | undefined {
    return this.predecessors.get(owner);
  }

  /** Like `successorOf`, but returns the root only if no earlier run has seen that folder. */
  newcomerFor(entry: Entry): string | undefined {
    return this.displaced.has(entry.owner) ? this.successorOf(entry) : undefined;
  }

  /** Gives each root the ids that it had in earlier runs, or a new id. */
  async recognise(): Promise<void> {
    const { roots, listed, takesPlace } = this.facts;
    const notes = this.journal.notesOn("input").sort((a, b) => b.at - a.at);
    const pairs = [...this.marks].flatMap(([root, marks]) =>
      notes.map(({ key: id, value }) => ({
        root,
        id,
        kinship: kinshipOf(marks, value),
        isNear: kinshipOf({ ...marks, name: undefined, id: undefined }, value) !== "other",
      })),
    );
    // Several roots can share an --input-id. The pairs whose inode or path matches are sorted
    // first, so that each root gets its own earlier ids before another root can take them.
    pairs.sort((a, b) => Number(b.isNear) - Number(a.isNear));
    for (const { root, id, kinship } of pairs) if (kinship === "same") this.assign(root, id);

    const known = new Set(this.byRoot.keys());
    for (const { root, id, kinship, isNear } of pairs) {
      if (kinship !== "same place" || this.byOwner.has(id)) continue;
      const entries = this.entriesOf(id);
      const names = (): string[] => listed.flatMap((one) => (one.root === root ? one.id : []));
      // If all the earlier sources are URLs, as from a table, the folder has no file to compare. A
      // matching path is then enough to take over the id.
      const isRemote = entries.length > 0 && entries.every(({ source }) => SCHEME.test(source));
      const isSame = !known.has(root) && (await hasUnchanged(root, entries, names()));
      if (isSame || (isNear && (takesPlace || isRemote))) this.assign(root, id);
      else if (isNear) this.predecessors.set(id, root);
    }

    for (const root of roots) {
      for (const id of known.has(root) ? [] : this.unplacedIds())
        if (await hasUnchanged(root, this.entriesOf(id))) this.assign(root, id);
      for (const id of await this.tableIds(root)) this.assign(root, id);
      for (const [id, place] of this.predecessors)
        if (place === root && !this.byRoot.has(root)) this.displaced.add(id);
      // The new id is not random, so that machines that start together choose the same one.
      for (let attempt = 0; !this.byRoot.has(root); attempt++) {
        const id = markOf(`${root} ${attempt}`);
        if (this.entriesOf(id).length === 0) this.assign(root, id);
      }
    }
  }

  /**
   * In a run with several input folders, checks whether `folder` has been replaced by a different
   * folder of the same name. If so, the old folder's entries get a new owner id, so that they no
   * longer count as this run's. `recognise` cannot notice such a swap, because it looks only at the
   * root. With several input folders, the root is their common parent, which stays the same.
   */
  async recogniseFolder(root: string, folder: string): Promise<void> {
    const { journal, facts } = this;
    const rootId = this.byRoot.get(root) as string;
    const mark = markOf(folder);
    const key = `${rootId} ${mark}`;
    const { inode } = marksOf(join(root, folder), this.output);
    this.folderNotes.set(key, inode);
    for (const note of journal.notesOn("folder")) {
      const [itsMark, owner] = note.key.split(" ");
      if (itsMark !== mark || this.byOwner.get(note.value ?? "") !== root) continue;
      if (facts.takesPlace) this.assign(root, owner);
      else if (!this.byOwner.has(owner)) this.predecessors.set(owner, root);
    }
    const isNamed = facts.inputId && idIn(journal.noteOn("input", rootId));
    if (facts.takesPlace || isNamed || inode === journal.noteOn("folder", key)) return;

    const isInFolder = (id: string): boolean => id.startsWith(`${folder}/`);
    const entries = journal
      .entries()
      .filter((one) => this.rootOf(one) === root && isInFolder(one.source));
    const names = facts.listed.map(({ id }) => id).filter(isInFolder);
    if (entries.length === 0 || (await hasUnchanged(root, entries, names))) return;
    const owner = markOf(`${key} ${entries[0].at}`);
    for (const entry of entries) this.disowned.push(Object.assign(entry, { owner }));
    // This note lets a later run with --prune --force find the swapped-out folder's entries.
    this.folderNotes.set(`${mark} ${owner}`, rootId);
    this.predecessors.set(owner, root);
    this.displaced.add(owner);
  }

  /** Writes what was recognised to the journal. */
  remember(): void {
    const { journal } = this;
    for (const entry of this.disowned) journal.record(entry);
    for (const [key, value] of this.folderNotes) journal.note("folder", key, value || undefined);
    for (const [owner, root] of this.byOwner) {
      const marks = this.marks.get(root) as Marks;
      // If this run has no --input-id, the recorded --input-id is kept, because other runs rely on
      // it.
      const id = marks.id ?? idIn(journal.noteOn("input", owner));
      journal.note("input", owner, marksText({ ...marks, id }));
    }
  }

  /**
   * Returns the root that a source belongs to. A table row that has no root, such as a URL, belongs
   * to the first root. The row then still owns its output if its URL changes but its output name
   * does not.
   */
  private homeOf({ root }: Owned): string | undefined {
    return root ?? (this.facts.table && this.facts.roots[0]);
  }

  /**
   * Returns the ids of earlier inputs whose path relative to the output is unknown, so that any
   * root could be one of them. Journal format 1 recorded no path at all. The first release of
   * format 2 recorded only an inode and an absolute path, and both are useless once the output has
   * been copied elsewhere.
   */
  private unplacedIds(): string[] {
    const { journal } = this;
    const copiedAt = tryStat(this.output)?.birthtimeMs ?? 0;
    const ids = journal
      .notesOn("input")
      .filter(({ value = "", at }) => /^\w* \w+$/.test(value) && at < copiedAt)
      .map(({ key }) => key);
    const hasFormat1 = journal.hasFormat1 && !journal.noteOn("input", FORMAT_1_OWNER);
    return hasFormat1 ? [...ids, FORMAT_1_OWNER] : ids;
  }

  /**
   * Returns the owner ids that earlier releases gave to this table's rows. Those releases used a
   * hash of the table's path as the id. If the table has been renamed since, its old id is still
   * found, provided that one of its source files lies unchanged under `root`.
   */
  private async tableIds(root: string): Promise<string[]> {
    const { table } = this.facts;
    if (!table) return [];
    const own = table.file && marksOf(canonicalPath(table.file), this.output).places.at(-1);
    const isUnderRoot = ({ source }: Entry): boolean =>
      !SCHEME.test(source) && !source.startsWith("../");
    const ids: string[] = [];
    for (const [id, entries] of this.groups()) {
      if (this.journal.noteOn("input", id)) continue;
      if (id === own || (await hasUnchanged(root, entries.filter(isUnderRoot)))) ids.push(id);
    }
    return ids;
  }

  private groups(): Map<string, Entry[]> {
    this.grouped ??= groupBy(this.journal.entries(), ({ owner }) => owner);
    return this.grouped;
  }

  private entriesOf(id: string): Entry[] {
    return this.groups().get(id) ?? [];
  }

  private assign(root: string, id: string): void {
    if (this.byOwner.has(id)) return;
    this.byOwner.set(id, root);
    if (!this.byRoot.has(root)) this.byRoot.set(root, id);
  }
}

/**
 * Whether `root` still holds the source of at least one of `entries`, with the same content. The
 * file may have its recorded name, or may have been renamed to one of `names`.
 */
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
  // A rename keeps the size and the time, so only files that match in both are read.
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
