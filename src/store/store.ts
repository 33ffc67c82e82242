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
  /** Is called before anything is recorded. */
  prepare(): void | Promise<void>;
  /** Undoes what a dead run's scratch folder shows it had begun. It must not reject. */
  salvage?(scratch: string): Promise<unknown>;
  /** Whether an output may have been made since the storage was listed, by another machine. */
  isUnlisted?(entry: Entry): boolean;
}

/** One pass's view of the output and its journal. It writes nothing until `begin`. */
export class Store {
  readonly storage: Storage;
  readonly journal: Journal;
  readonly guard: Guard;
  readonly suspects: Suspects;
  readonly scratch: string;
  /** Outputs are written beside their sources. */
  readonly isInPlace: boolean;
  /** The journal lies outside the output, so it is not published with it. */
  readonly isJournalApart: boolean;
  /** For each input folder that lies in the output, how its sources' keys begin. */
  private readonly prefixes = new Map<string | undefined, string>();
  /** How the location of anything in the output begins. */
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

  /** A source's key, if it lies in the output. */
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

  /** Whether a key lies in one of the input folders. */
  isInInput(key: string): boolean {
    return [...this.prefixes.values()].some((prefix) => key.startsWith(prefix));
  }

  /** Whether thumbs made what lies under a key, and it is unedited. */
  async isOutput(key: string): Promise<boolean> {
    const entry = this.journal.at(key);
    const stored = entry && this.storage.stat(key);
    if (!stored) return false;
    if (isAsWritten(stored, entry.output)) return true;
    return (await this.guard.inspect(key, historyOf(entry))) === "our output";
  }

  /** Records what has been learnt about an output that stays as it is. */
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
      // Tidying needs a disk that can be written to. All is whole without it, and a later run does it.
    }
    await flushed;
  }
}

/** Before a local output is replaced or pruned it is read, since an edit can keep its time. */
export const historyOf = (entry: Entry | undefined): History => ({
  hashes: entry ? [entry.output.hash, ...(entry.earlier ?? [])] : [],
  trusted: entry?.output.etag ? [entry.output] : [],
});

/** For the steps whose failure means that the run cannot start. */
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
