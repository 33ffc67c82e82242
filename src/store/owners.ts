/**
 * Works out which input each output belongs to, so that one input never replaces or prunes the
 * outputs of another. Each journal entry has an owner id, and a note holds that id's marks.
 *
 * A folder takes over an id if it has the same `--input-id` or is the same folder on the disk, or
 * if it lies at the same place and still has one of the earlier sources unchanged.
 */
import { join } from "node:path";
import { yielder } from "../basics/as-completed.ts";
import { groupBy } from "../basics/collections.ts";
import { canonicalPath, tryStat } from "../basics/files.ts";
import { SCHEME } from "../basics/paths.ts";
import { contentReader, isSameStamp, stampOf } from "../basics/stamp.ts";
import { isMadeFrom } from "./freshness.ts";
import { isSameTime } from "./guard.ts";
import type { Journal } from "./journal.ts";
import { type Entry, FORMAT_1_OWNER } from "./journal-format.ts";
import { idIn, kinshipOf, type Marks, markOf, marksOf, marksText } from "./marks.ts";

/** A renamed file is compared with at most this many earlier sources of the same size and time. */
const MAX_ALIKE = 8;

/** The fields of a source that decide its owner. */
export interface Owned {
  id: string;
  name: string;
  root?: string;
}

/** What this run knows about its inputs. */
export interface OwnerFacts {
  /** The folders that sources are named from. */
  roots: string[];
  /** The path that the user typed for each root. */
  typed?: Map<string, string | undefined>;
  /** The sources, if they are known before the run starts. */
  listed: Owned[];
  inputId?: string;
  /** With `--prune --force`, a folder takes over every input that has been at its place. */
  takesPlace: boolean;
  /** Set if outputs are named from a table's cells. `file` is missing for a pipe. */
  table?: { file?: string };
}

export class Owners {
  private readonly marks: Map<string, Marks>;
  /** The id that each root's new outputs get. */
  private readonly byRoot = new Map<string, string>();
  /** The root of each id that this run has taken over. A root can have several ids. */
  private readonly byOwner = new Map<string, string>();
  /** Other inputs that were once at the place of one of this run's roots, with that root. */
  private readonly predecessors = new Map<string, string>();
  /** The predecessors whose place now holds a folder that no earlier run has seen. */
  private readonly displaced = new Set<string>();
  /** Changes to the journal that wait for `remember`, since a refused run must write nothing. */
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

  /** The owner id for a source's new outputs. A URL or a file outside every root is its own input. */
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

  /** In a new folder at an earlier input's place, a file with the same name and capture time is an edit. */
  mayBeEdit(entry: Entry, { id, root }: Owned, taken: string | undefined): boolean {
    const hasSameName = root !== undefined && entry.source === id;
    return (
      hasSameName && this.successorOf(entry) === root && isSameTime(entry.details?.taken, taken)
    );
  }

  /** Returns the root that now lies where an entry's input once lay, if that is another input. */
  successorOf({ owner }: Entry): string | undefined {
    return this.predecessors.get(owner);
  }

  /** Like `successorOf`, but only on the first run that sees that root. */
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
    // Several roots can share an --input-id, so each first takes the ids from its own place.
    pairs.sort((a, b) => Number(b.isNear) - Number(a.isNear));
    for (const { root, id, kinship } of pairs) if (kinship === "same") this.assign(root, id);

    const known = new Set(this.byRoot.keys());
    for (const { root, id, kinship, isNear } of pairs) {
      if (kinship !== "same place" || this.byOwner.has(id)) continue;
      const entries = this.entriesOf(id);
      const names = (): string[] => listed.flatMap((one) => (one.root === root ? one.id : []));
      // A table of URLs leaves no file in its folder to compare, so the place has to be enough.
      const isRemote = entries.length > 0 && entries.every(({ source }) => SCHEME.test(source));
      const isSame = !known.has(root) && (await hasUnchanged(root, entries, names()));
      if (isSame || (isNear && (takesPlace || isRemote))) this.assign(root, id);
      else if (isNear) this.predecessors.set(id, root);
    }

    for (const root of roots) {
      for (const id of known.has(root) ? [] : this.unplacedIds())
        if (await hasUnchanged(root, this.entriesOf(id))) this.assign(root, id);
      for (const id of this.tableIds(root)) this.assign(root, id);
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
   * When several folders are given, their parent is the root, so one of them can be swapped while
   * the root stays the same. If `folder` was swapped, its earlier entries move to a new owner id.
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
      // A run without --input-id must not erase the one that other runs rely on.
      const id = marks.id ?? idIn(journal.noteOn("input", owner));
      journal.note("input", owner, marksText({ ...marks, id }));
    }
  }

  /** A name from a table's cell may get another URL, so all rows count as the root's own. */
  private homeOf({ root }: Owned): string | undefined {
    return root ?? (this.facts.table && this.facts.roots[0]);
  }

  /**
   * Earlier inputs whose place relative to the output is unknown, so that any folder may be at it.
   * Journal format 1 recorded no place. The first release of format 2 recorded only an inode and an
   * absolute path, and both say nothing once the output has been copied elsewhere.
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
   * Earlier releases made a table the owner of its rows, under the mark of the table's path. Returns
   * that id for this table, and for a renamed one if the very same source files lie under `root`.
   */
  private tableIds(root: string): string[] {
    const { table } = this.facts;
    if (!table) return [];
    const own = table.file && marksOf(canonicalPath(table.file), this.output).places.at(-1);
    const isUnderRoot = ({ source, input }: Entry): boolean => {
      const stats =
        !SCHEME.test(source) && !source.startsWith("../") && tryStat(join(root, source));
      return Boolean(stats && isSameStamp(input, stampOf(stats)));
    };
    return [...this.groups()]
      .filter(([id]) => !this.journal.noteOn("input", id))
      .filter(([id, entries]) => id === own || entries.some(isUnderRoot))
      .map(([id]) => id);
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

/** Whether `root` holds the unchanged source of any entry, under its old name or one of `names`. */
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
