/** The objects that a run yields and `--json` prints. */
import type { Failure } from "../basics/errors.ts";
import type { Details, Placeholder } from "../image/job.ts";
import type { OutputFormat } from "../plan/formats.ts";
import type { Dimensions } from "../plan/geometry.ts";

/** One file that was made from a source. `width` and `height` are the file's own. */
export interface Output extends Dimensions {
  /** The file's path from the output folder, with `/` between its parts. */
  path: string;
  /** The file's format. */
  format: OutputFormat;
  /** The file's size in bytes. */
  bytes: number;
  /** The name of the preset that asked for this file, if the run has presets. */
  preset?: string;
  /**
   * With the `density` option: the factor by which the requested size was multiplied, such as 2.
   */
  density?: number;
  /** With the `tar` option: the picture's name inside the tar file at `path`. */
  member?: string;
}

/**
 * A source and its outputs. `width` and `height` are the source's size after its EXIF orientation
 * is applied.
 */
export interface ImageRecord extends Dimensions, Details {
  /** The source's size in bytes. */
  bytes: number;
  /** The files made from the source, one for each size, density and format. */
  outputs: Output[];
  /** With the `placeholder` option: what to show while the picture loads. */
  placeholder?: Placeholder;
}

interface ResultBase {
  /** Distinguishes a source's result from the summary. */
  type: "file";
  /** The source's path from the input folder, or its URL. */
  source: string;
  /**
   * If the source came from a row of a table such as a CSV file: the row's other cells, by column
   * name.
   */
  columns?: Record<string, unknown>;
}

interface GoodResult extends ResultBase, ImageRecord {
  /** `done` if an output was made in this run, and `fresh` if all were already up to date. */
  status: "done" | "fresh";
  /** The milliseconds that rendering took. It is 0 for a fresh source. */
  ms: number;
  /** Only a source that failed or was skipped has an error. */
  error?: undefined;
}

interface ErrorResult extends ResultBase {
  /**
   * `skipped` if an option such as `minRating` left the source out, and `failed` otherwise. A
   * skipped source does not count as a failure.
   */
  status: "failed" | "skipped";
  /** Why the source has no outputs. */
  error: Failure;
  /** Only a source that is done or fresh has outputs. */
  outputs?: undefined;
}

interface CancelledResult extends ResultBase {
  /** The run was stopped before this source was finished. */
  status: "cancelled";
  /** Only a source that failed or was skipped has an error. */
  error?: undefined;
  /** Only a source that is done or fresh has outputs. */
  outputs?: undefined;
}

/** What became of one source. Check `status` to see which fields it has. */
export type FileResult = GoodResult | ErrorResult | CancelledResult;

/** How a source ended: `done`, `fresh`, `skipped`, `failed` or `cancelled`. */
export type Status = FileResult["status"];

/** The totals of a run. With `watch`, there is one summary for each pass over the input folder. */
export interface Summary {
  /** Distinguishes the summary from a source's result. */
  type: "summary";
  /** The number of sources, which is the sum of the next five counts. */
  total: number;
  /** The number of sources for which an output was made. */
  done: number;
  /** The number of sources whose outputs were already up to date. */
  fresh: number;
  /** The number of sources that an option left out. */
  skipped: number;
  /** The number of sources that failed. */
  failed: number;
  /** The number of sources that were not finished because the run was stopped. */
  cancelled: number;
  /** How long the run took. */
  seconds: number;
  /** The total size of the sources that are done or fresh. */
  bytesIn: number;
  /** The total size of the outputs of the sources that are done or fresh. */
  bytesOut: number;
  /** With `prune`: the outputs that were removed or, in a dry run, would be. */
  pruned?: string[];
  /**
   * Counts of the files that were ignored because the run does not take their type, split into
   * videos and others.
   */
  passedOver?: {
    /** The number of videos that got no poster. */
    clips: number;
    /** The number of all other ignored files. */
    others: number;
  };
  /** The files counted in `passedOver.others`, by extension. */
  otherFiles?: Record<string, number>;
  /** What went wrong with the run as a whole, and not with one source. */
  errors?: Failure[];
  /** Things that the user should know, such as that a crawl reached its limit. */
  notes?: string[];
}

/** What `thumbsStream` yields. Check `type` to tell the two apart. */
export type RunEvent = FileResult | Summary;

export const cancelled = (source: string): FileResult => ({
  type: "file",
  source,
  status: "cancelled",
});

/** Sorts results by source. It compares code units and ignores the locale, so that every machine gives the same order. */
export const bySource = (a: FileResult, b: FileResult): number => (a.source < b.source ? -1 : 1);
