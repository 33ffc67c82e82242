import { join, sep } from "node:path";
import { reasonOf, ThumbsError } from "../basics/errors.ts";
import { isWithin, SCHEME, toPosix } from "../basics/paths.ts";
import { Guard, type History, type Measure } from "./guard.ts";
import type { Journal } from "./journal.ts";
import type { Entry } from "./journal-format.ts";
import { beginRun, scratchName } from "./runs.ts";
import { isAsWritten, type Storage } from "./storage.ts";
import { Suspects } from "./suspects.ts";

export interface StoreOptions {
  force: boolean;
  dryRun: boolean;
  stateDir?: string;
  measure: Measure;
}

/** Where a run's outputs, records and temporary files go. */
export interface Places {
  storage: Storage;
  journal: Journal;
  runId: string;
  /** The local folder that holds each run's scratch folder. */
  runsFolder: string;
  /** The journal's folder, if that is on this machine. */
  stateFolder?: string;
  /** Creates the journal's folder. It is called before anything is recorded. */
  prepare(): void | Promise<void>;
  /**
   * Aborts the unfinished uploads that are listed in a dead run's scratch folder. The returned
   * promise must not reject.
   */
  salvage?(scratch: string): Promise<unknown>;
  /**
   * Whether an entry was recorded after this run listed the bucket. Such an entry's output may
   * exist even though `stat`, which answers from that listing, does not find it. Another machine
   * may have uploaded it in the meantime.
   */
  isUnlisted?(entry: Entry): boolean;
}

/**
 * The output folder or bucket together with its journal, for one pass over the input. Nothing is
 * written until `begin` is called.
 */
export class Store {
  readonly storage: Storage;
  readonly journal: Journal;
  readonly guard: Guard;
  readonly suspects: Suspects;
  readonly scratch: string;
  /** The output folder is also an input folder, so outputs are written beside their sources. */
  readonly isInPlace: boolean;
  /** The journal lies outside the output, so it is not published with it. */
  readonly isJournalApart: boolean;
  /**
   * For each input folder that lies inside the output folder, its path from there with a trailing
   * `/`. The prefix is empty if the two are the same folder.
   */
  private readonly prefixes = new Map<string | undefined, string>();
  /** The output's root with a trailing separator. */
  private readonly top: string;
  private endRun?: () => void;

  constructor(
    readonly places: Places,
    roots: string[],
    readonly options: StoreOptions,
  ) {
    this.storage = places.storage;
    const { root } = this.storage;
    this.top = SCHEME.test(root) ? `${root}/` : join(root, sep);
    this.journal = places.journal;
    this.scratch = join(places.runsFolder, scratchName(places.runId));
    this.guard = new Guard(this.storage, this.scratch, options.measure);
    this.suspects = new Suspects(this.journal, this.scratch);
    for (const root of roots) {
      const key = this.storage.keyOf(root);
      if (key !== undefined) this.prefixes.set(root, key && `${key}/`);
    }
    this.isInPlace = [...this.prefixes.values()].includes("");
    this.isJournalApart = places.stateFolder !== undefined && !isWithin(root, places.stateFolder);
  }

  async begin(): Promise<void> {
    if (this.options.dryRun) return;
    await starting(this.storage.root, this.options, async () => {
      const run = beginRun(this.places.runsFolder, this.places.runId);
      this.endRun = run.end;
      await this.places.prepare();
      const undoing: unknown[] = [];
      run.clearDead((scratch) => {
        this.suspects.takeFrom(scratch);
        undoing.push(this.places.salvage?.(scratch));
      });
      await Promise.all(undoing);
    });
  }

  /** Returns a source's path from the output folder, or undefined if it lies outside it. */
  keyOf({
    id,
    root,
    location,
  }: {
    id: string;
    root?: string;
    location?: string;
  }): string | undefined {
    const prefix = this.prefixes.get(root);
    if (prefix !== undefined) return prefix + id;
    return location?.startsWith(this.top) ? toPosix(location.slice(this.top.length)) : undefined;
  }

  /** Whether `key`, a path relative to the output folder, lies in one of the input folders. */
  isInInput(key: string): boolean {
    return [...this.prefixes.values()].some((prefix) => key.startsWith(prefix));
  }

  /** Whether the file at `key` is an unedited output of thumbs. */
  async isOutput(key: string): Promise<boolean> {
    const entry = this.journal.at(key);
    const stored = entry && this.storage.stat(key);
    if (!stored) return false;
    if (isAsWritten(stored, entry.output)) return true;
    return (await this.guard.inspect(key, historyOf(entry))) === "our output";
  }

  /**
   * Records changes to an entry whose file stays as it is, and returns the new entry. A dry run
   * records nothing.
   */
  amend(entry: Entry, changes: Partial<Entry>): Entry {
    return this.options.dryRun ? entry : this.journal.record({ ...entry, ...changes });
  }

  async close(): Promise<void> {
    if (!this.endRun) return;
    const exists = (entry: Entry): boolean =>
      entry.keys.length > 0 &&
      Boolean(this.storage.stat(entry.path) ?? this.places.isUnlisted?.(entry));
    const flushed = this.journal.flush();
    try {
      try {
        this.suspects.close();
        await flushed;
        await this.journal.close(this.scratch, exists);
      } finally {
        this.endRun();
      }
    } catch {
      // Merging the journal and clearing the scratch folder fail on a full or read-only disk. The
      // error is ignored, because nothing is lost and a later run does both.
    }
    await flushed;
  }
}

/**
 * Returns the versions that thumbs has written to an entry's path. A version in `trusted` can be
 * recognised without reading the file, and only a bucket object with an ETag is listed there. A
 * local file is always read before it is replaced or pruned, because an edit can leave its size and
 * time unchanged.
 */
export const historyOf = (entry: Entry | undefined): History => ({
  hashes: entry ? [entry.output.hash, ...(entry.earlier ?? [])] : [],
  trusted: entry?.output.etag ? [entry.output] : [],
});

/** Runs a step that the run cannot start without, and turns its failure into a BAD_OUTPUT error. */
export async function starting<T>(
  output: string,
  { stateDir }: StoreOptions,
  step: () => Promise<T>,
): Promise<T> {
  try {
    return await step();
  } catch (error) {
    if (error instanceof ThumbsError) throw error;
    const what = stateDir ? `${output} with the state folder ${stateDir}` : output;
    throw new ThumbsError("BAD_OUTPUT", `cannot use the output folder ${what}: ${reasonOf(error)}`);
  }
}
