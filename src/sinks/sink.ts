/** Where a pass's pictures go: a folder, one file, or shards. */
import type { ContentReader, Stamp } from "../basics/stamp.ts";
import type { Job, Outcome } from "../image/job.ts";
import type { FileResult, Summary } from "../report/results.ts";
import type { Source } from "../sources/source.ts";

/** What became of a source. A dry run ends `planned` where it would render. */
export type Ending = (Outcome | { kind: "fresh" } | { kind: "planned" }) & {
  /** Of the source, where it was reached. */
  stamp?: Stamp;
};

export type Work = Pick<Job, "recipes" | "placeholder">;

/** A source that has been acquired. */
export interface InHand {
  path: string;
  stamp: Stamp;
  hashOf: ContentReader;
}

/** One source's place in a sink. The pipeline calls these three in turn, and always the last. */
export interface Slot {
  readonly source: Source;
  /** Its place among the sink's sources. */
  readonly row: number;
  /** How it ends without a look at the source; or else the stamp under which all is fresh, if any. */
  recall(sidecar: string | undefined): Promise<Ending | Stamp | undefined>;
  /** What has to be rendered, or how it ends without that. */
  stale(file: InHand): Promise<Ending | Work>;
  /** Gives the results that are now in place, which in a shard are those of all its rows or none. */
  accept(ending: Ending): Promise<FileResult[]>;
}

export interface Sink {
  readonly slots: Slot[] | AsyncIterable<Slot>;
  /** How many results there will be, where that is known. */
  readonly total: number | undefined;
  /** It records the SHA-256 of each source. */
  readonly needsDigest?: boolean;
  /** What a message calls the source of a row. */
  nameOf(row: number): string;
  /** Is called when the scratch folder exists, before any slot is used. */
  begin?(): void;
  /** Is shown each result that is reported. */
  note?(result: FileResult): void;
  /** The results that it has held back, once the last slot has been accepted. */
  flush?(isComplete: boolean): AsyncIterable<FileResult>;
  /** Prunes and writes reports. It is called only if every source was seen. */
  finish?(summary: Summary): Promise<void>;
}

export function addNote(summary: Summary, ...notes: string[]): void {
  if (notes.length > 0) summary.notes = [...(summary.notes ?? []), ...notes];
}
