/** What a run yields, and `--json` prints. */
import type { Failure } from "../basics/errors.ts";
import type { Details, Placeholder } from "../image/job.ts";
import type { OutputFormat } from "../plan/formats.ts";
import type { Dimensions } from "../plan/geometry.ts";

export interface Output extends Dimensions {
  /** Relative to the output folder, with `/`. */
  path: string;
  format: OutputFormat;
  bytes: number;
  preset?: string;
  /** With the `density` option: the multiple of the size that was asked for, such as 2. */
  density?: number;
  /** With `tar`: its name inside the shard at `path`. */
  member?: string;
}

export interface ImageRecord extends Dimensions, Details {
  /** The source's size in bytes. `width` and `height` are its upright size in pixels. */
  bytes: number;
  outputs: Output[];
  placeholder?: Placeholder;
}

export type FileResult = {
  type: "file";
  source: string;
  /** The other columns of its row in a table. */
  columns?: Record<string, unknown>;
} & (
  | ({ status: "done" | "fresh"; ms: number; error?: undefined } & ImageRecord)
  | { status: "failed" | "skipped"; error: Failure; outputs?: undefined }
  | { status: "cancelled"; error?: undefined; outputs?: undefined }
);

export type Status = FileResult["status"];

export interface Summary extends Record<Status, number> {
  type: "summary";
  total: number;
  seconds: number;
  /** Over the sources that are done or fresh, and their outputs. */
  bytesIn: number;
  bytesOut: number;
  /** With `prune`: the outputs removed, or in a dry run those that would be. */
  pruned?: string[];
  /** Files that were left out, as being clips or of a kind that is not taken. */
  passedOver?: { clips: number; others: number };
  /** The `others`, by extension. */
  otherFiles?: Record<string, number>;
  /** What went wrong with the run as a whole. */
  errors?: Failure[];
  /** What a user should know, such as a crawl limit that was reached. */
  notes?: string[];
}

export type RunEvent = FileResult | Summary;

export const cancelled = (source: string): FileResult => ({
  type: "file",
  source,
  status: "cancelled",
});

/** By code unit and not by locale, so that every machine gives the same order. */
export const bySource = (a: FileResult, b: FileResult): number => (a.source < b.source ? -1 : 1);
