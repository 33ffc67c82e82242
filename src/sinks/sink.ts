/** The interface of a sink, which is where pictures go: a folder, one file, or tar shards. */
import type { ContentReader, Stamp } from "../basics/stamp.ts";
import type { Job, Outcome, Rendered } from "../image/job.ts";
import type { FileResult, Summary } from "../report/results.ts";
import type { Source } from "../sources/source.ts";

/**
 * The outcome of a source that a worker has rendered. `stamp` holds the size, times and inode that
 * the source file had when it was read.
 */
export type RenderedEnding = Rendered & { stamp: Stamp };

/**
 * The final outcome of one source. It is `fresh` if the outputs were up to date, and `planned` if a
 * dry run would have rendered them. `stamp` is missing if the source file was never accessed.
 */
export type Ending =
  | RenderedEnding
  | ((Exclude<Outcome, Rendered> | { kind: "fresh" } | { kind: "planned" }) & { stamp?: Stamp });

/**
 * An outcome that is known from earlier runs. If `ifUnchanged` is set, it is valid only if the
 * source file still matches `stamp`.
 */
export type Recalled = Ending & { ifUnchanged?: true };

/**
 * What a worker has to render. It has no `kind`, so callers can use that field to distinguish it
 * from an `Ending`.
 */
export type Work = Pick<Job, "recipes" | "placeholder"> & { kind?: undefined };

/** A source whose bytes can be read. */
export interface InHand {
  path: string;
  stamp: Stamp;
  hashOf: ContentReader;
  /**
   * Asks a worker to read the source's `details` (such as its rating and caption) from its header
   * and XMP sidecar. Nothing is rendered.
   */
  readHeader(): Promise<Outcome>;
}

/**
 * Checks and stores the outputs of one source. The pipeline calls the methods in the order below.
 * It may skip `recall` or `stale`, but always calls `accept`.
 */
export interface Slot {
  readonly source: Source;
  /** The source's position in the input, from 0. */
  readonly row: number;
  /**
   * Returns the source's outcome if it is known from earlier runs, without reading the source.
   * `sidecar` is the version of the source's XMP sidecar.
   */
  recall(sidecar: string | undefined): Promise<Recalled | undefined>;
  /**
   * Returns what has to be rendered. If the source's content shows that no rendering is needed,
   * returns the final outcome instead.
   */
  stale(file: InHand): Promise<Ending | Work>;
  /**
   * Stores the source's outcome, and returns the results that are now final. When writing tar
   * shards, it returns nothing until a shard is complete, and then returns the results of all the
   * sources in that shard.
   */
  accept(ending: Ending): Promise<FileResult[]>;
}

export interface Sink {
  readonly slots: Slot[] | AsyncIterable<Slot>;
  /** How many results there will be. It is undefined while a list is still being read. */
  readonly total: number | undefined;
  /**
   * If true, the run computes the SHA-256 of each source, and passes it to the sink as
   * `stamp.sha256`.
   */
  readonly needsDigest?: boolean;
  /** Returns the name that a message uses for the source at this position in the input. */
  nameOf(row: number): string;
  /** Called once the scratch folder exists, before any slot is used. */
  begin?(): void;
  /** Called with each result that the run reports. */
  note?(result: FileResult): void;
  /**
   * Called after the last slot. Yields the results that the sink has held back. `isComplete` is
   * false if the run was stopped.
   */
  flush?(isComplete: boolean): AsyncIterable<FileResult>;
  /** Prunes, and writes the manifest and the gallery. It is not called if the run was stopped. */
  finish?(summary: Summary): Promise<void>;
}

export function addNote(summary: Summary, ...notes: string[]): void {
  if (notes.length > 0) summary.notes = [...(summary.notes ?? []), ...notes];
}
