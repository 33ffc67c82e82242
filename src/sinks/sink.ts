/** The interface of a sink, which is where pictures go: a folder, one file, or tar shards. */
import type { ContentReader, Stamp } from "../basics/stamp.ts";
import type { Job, Outcome, Rendered } from "../image/job.ts";
import type { FileResult, Summary } from "../report/results.ts";
import type { Source } from "../sources/source.ts";

/** A source that a worker has rendered, with the stamp that it had when it was read. */
export type RenderedEnding = Rendered & { stamp: Stamp };

/**
 * What became of a source. A dry run ends as `planned` where a real run would render. `stamp` is
 * missing if the source was never reached.
 */
export type Ending =
  | RenderedEnding
  | ((Exclude<Outcome, Rendered> | { kind: "fresh" } | { kind: "planned" }) & { stamp?: Stamp });

/** An ending known from earlier runs. With `ifUnchanged`, it holds only if the source still has `stamp`. */
export type Recalled = Ending & { ifUnchanged?: true };

/** What a worker has to render. It has no `kind`, which tells it from an `Ending`. */
export type Work = Pick<Job, "recipes" | "placeholder"> & { kind?: undefined };

/** A source whose bytes can be read. */
export interface InHand {
  path: string;
  stamp: Stamp;
  hashOf: ContentReader;
  /** Has a worker read the source's header and sidecar, for its `details`. Nothing is rendered. */
  readHeader(): Promise<Outcome>;
}

/** One source's place in a sink. The pipeline calls the methods in order, and always calls `accept`. */
export interface Slot {
  readonly source: Source;
  /** The source's position in the input, from 0. */
  readonly row: number;
  /** Returns how the source ends, if earlier runs tell. `sidecar` is the version of its XMP sidecar. */
  recall(sidecar: string | undefined): Promise<Recalled | undefined>;
  /** Returns what has to be rendered, or the ending if the source's content shows that nothing has. */
  stale(file: InHand): Promise<Ending | Work>;
  /** Stores the ending and returns the results that are now final. A shard returns all its rows at once. */
  accept(ending: Ending): Promise<FileResult[]>;
}

export interface Sink {
  readonly slots: Slot[] | AsyncIterable<Slot>;
  /** How many results there will be. It is undefined while a list is still being read. */
  readonly total: number | undefined;
  /** Whether the sink needs the SHA-256 of each source in its stamp. */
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
