/**
 * The journal records what thumbs has made in one output folder. Each run appends to a file of its
 * own, called a segment, and this class merges all the segments in memory.
 */
import { type Entry, FORMAT_1_OWNER, type Note } from "./journal-format.ts";

export type JournalRecord = Entry | Note;

/**
 * Reads and writes the journal's files, in a folder or a bucket. No two runs write to the same
 * file, so they need no lock.
 */
export interface Segments {
  /**
   * Calls `take` with each record that other runs have written since the last call, and with
   * undefined for a damaged line.
   */
  readNew(take: (record?: JournalRecord) => void): Promise<void>;
  append(record: JournalRecord): void;
  /**
   * Resolves once the appended records are stored, so that they would survive if the process were
   * killed. Only a bucket needs this method, since its records are buffered in memory.
   */
  flush?(): Promise<void>;
  /** Stops writing, and returns the names of the segments that no live run is writing to. */
  close(): Promise<string[]>;
  /** Replaces the `finished` segments with one new segment that holds `records`. */
  replace(finished: string[], records: JournalRecord[], scratch: string): Promise<void>;
}

/** With more finished segments than this, a run merges them. */
const MAX_SEGMENTS = 4;
/** How many hashes of its earlier versions an entry keeps. */
const MAX_EARLIER = 4;

export class Journal {
  hasFormat1 = false;
  private readonly byPath = new Map<string, Entry>();
  /**
   * Extra entries for outputs that several sources share, by path and source. When outputs are
   * named by their hash, identical sources get the same output path. `byPath` holds only the newest
   * entry for that path, and this map holds the others.
   */
  private readonly sharing = new Map<string, Entry>();
  /**
   * For each source, one sample entry for each distinct output (by hash and capture time) that was
   * made from it. `matching` builds this index on first use.
   */
  private bySource?: Map<string, Entry[]>;
  /** Every caption that a line on disk holds, including the lines that newer ones have superseded. */
  readonly captions = new Set<string>();
  private readonly notes = new Map<string, Note>();
  /** How many lines on disk are damaged or superseded. */
  private wasted = 0;

  constructor(private readonly segments: Segments) {}

  at(path: string): Entry | undefined {
    return this.byPath.get(path);
  }

  /**
   * Returns the entries of `source` for which `pathOf(entry)` equals the entry's own path, newest
   * first. A source can have thousands of entries, if that many rows of an input table use it. To
   * avoid visiting them all, the paths to look up are computed only from the sample entries in
   * `bySource`.
   */
  matching(source: string, pathOf: (entry: Entry) => string): Entry[] {
    if (!this.bySource) {
      this.bySource = new Map();
      for (const entry of this.entries()) this.index(entry);
    }
    return [...new Set(this.bySource.get(source)?.map(pathOf))]
      .flatMap((path) => this.sharing.get(sharingKey({ path, source })) ?? this.at(path) ?? [])
      .filter((entry) => entry.source === source && pathOf(entry) === entry.path)
      .sort((a, b) => b.at - a.at);
  }

  entries(): Entry[] {
    return [...this.byPath.values(), ...this.sharing.values()];
  }

  notesOn(topic: Note["topic"]): Note[] {
    return [...this.notes.values()].filter((note) => note.topic === topic && note.value);
  }

  noteOn(topic: Note["topic"], key: string): string | undefined {
    return this.notes.get(`${topic} ${key}`)?.value;
  }

  /** Reads what other runs have recorded since the last read. */
  refresh(segments = this.segments): Promise<void> {
    return segments.readNew((record) => {
      if (!record) this.wasted++;
      else if ("topic" in record) this.mergeNote(record);
      else this.merge(record);
    });
  }

  record(fields: Omit<Entry, "at">): Entry {
    const entry = { ...fields, at: after(this.at(fields.path)) };
    this.segments.append(entry);
    this.merge(entry);
    return entry;
  }

  note(topic: Note["topic"], key: string, value?: string): void {
    const present = this.notes.get(`${topic} ${key}`);
    if (present?.value === value) return;
    const note = { topic, key, value, at: after(present) };
    this.segments.append(note);
    this.mergeNote(note);
  }

  async flush(): Promise<void> {
    await this.segments.flush?.();
  }

  forget(entry: Entry): void {
    if (!this.sharing.delete(sharingKey(entry))) this.byPath.delete(entry.path);
    this.wasted++;
  }

  /**
   * Ends this run's writing. If there are many segments or superseded lines, it merges the finished
   * segments into one, without the entries for which `exists` is false.
   */
  async close(scratch: string, exists: (entry: Entry) => boolean): Promise<void> {
    const finished = await this.segments.close();
    const isTidy = finished.length <= MAX_SEGMENTS && this.wasted <= this.byPath.size / 4;
    if (isTidy && !this.hasDroppedCaption()) return;
    await this.refresh();
    const notes = [...this.notes.values()].filter(({ value }) => value);
    await this.segments.replace(finished, [...notes, ...this.entries().filter(exists)], scratch);
  }

  private mergeNote(incoming: Note): void {
    const name = `${incoming.topic} ${incoming.key}`;
    const present = this.notes.get(name);
    if (present) this.wasted++;
    if (!present || incoming.at >= present.at) this.notes.set(name, incoming);
  }

  private merge(incoming: Entry): void {
    const present = this.at(incoming.path);
    this.hasFormat1 ||= incoming.owner === FORMAT_1_OWNER;
    if (incoming.details?.caption) this.captions.add(incoming.details.caption);
    this.index(incoming);
    if (!present) {
      this.byPath.set(incoming.path, incoming);
      return;
    }
    const [newer, older] = incoming.at >= present.at ? [incoming, present] : [present, incoming];
    this.byPath.set(newer.path, newer);
    if (newer.mayBeShared) {
      if (this.sharing.delete(sharingKey(newer))) this.wasted++;
      const isKept = older.at > (this.sharing.get(sharingKey(older))?.at ?? 0);
      if (older.source !== newer.source && isKept) {
        this.sharing.set(sharingKey(older), older);
        return;
      }
    }
    const hashes = new Set([older.output.hash, ...(newer.earlier ?? []), ...(older.earlier ?? [])]);
    hashes.delete(newer.output.hash);
    if (hashes.size > 0) newer.earlier = [...hashes].slice(0, MAX_EARLIER);
    this.wasted++;
  }

  private index(entry: Entry): void {
    if (!this.bySource) return;
    const samples = this.bySource.get(entry.source) ?? [];
    const isAlike = ({ output, details }: Entry): boolean =>
      output.hash === entry.output.hash && details?.taken === entry.details?.taken;
    if (!samples.some(isAlike)) this.bySource.set(entry.source, samples.concat(entry));
  }

  /** Whether a line on disk holds a caption that no current entry has, and so should be erased. */
  private hasDroppedCaption(): boolean {
    if (this.captions.size === 0) return false;
    const current = new Set(this.entries().map(({ details }) => details?.caption));
    return [...this.captions].some((caption) => !current.has(caption));
  }
}

const sharingKey = ({ path, source }: Pick<Entry, "path" | "source">): string =>
  `${path}\0${source}`;

/**
 * Returns the time to give a new record that supersedes `record`. The result is always later than
 * `record.at`, even if this machine's clock is behind.
 */
const after = (record?: { at: number }): number => Math.max(Date.now(), (record?.at ?? 0) + 1);
