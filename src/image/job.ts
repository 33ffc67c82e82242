/**
 * The messages between the main thread and a worker. Apart from byte arrays, all of them can be
 * sent as JSON.
 */
import type { Failure } from "../basics/errors.ts";
import type { Content } from "../basics/stamp.ts";
import type { Dimensions } from "../plan/geometry.ts";
import type { Recipe } from "../plan/recipe.ts";
import type { Selection } from "../plan/select.ts";

/** The work for one source. */
export interface Job {
  /** The path of the source. If `bytes` is set, this is only a name, and may be empty. */
  path: string;
  /**
   * The size and ETag of the object to read, if `path` is an `s3://` URL. It is never set on a job
   * that goes through the Redis queue.
   */
  object?: { bytes: number; etag: string };
  /** The source's content, if it is not read from `path`. Queue jobs never have it. */
  bytes?: Uint8Array;
  /**
   * The folder in which the worker finds the watermark logos, and writes the outputs as temporary
   * files.
   */
  scratch: string;
  /** Return the outputs in `Rendered.buffers`, and write no files. Queue jobs never set it. */
  returnsBytes?: boolean;
  recipes: Recipe[];
  placeholder: boolean;
  /** Whether to work out the picture's mean colour, for a gallery. */
  colour?: boolean;
  /** The text of the source's XMP sidecar. */
  sidecar?: string;
  /**
   * A source whose short side has fewer pixels than this fails as `TOO_SMALL`, before it is
   * decoded.
   */
  minSize?: number;
  /** A source that does not pass these filters fails as `NOT_SELECTED`, before it is decoded. */
  select?: Selection;
  /** Whether to render a still frame (a poster) if the source is a video. */
  video?: boolean;
  /** Whether a PDF gets a thumbnail. */
  pdf?: boolean;
  /**
   * Set this to run the job only in a child process. It is set for a source that was being rendered
   * when an earlier run crashed.
   */
  isSuspect?: boolean;
  maxPixels: number;
  timeout: number;
}

/** What a page can show while a picture loads. */
export interface Placeholder {
  /** A ThumbHash in base64, from which a blurred preview can be drawn. */
  thumbhash: string;
  /** The dominant colour, as `#rrggbb`. */
  colour: string;
}

/** What a source says about itself. */
export interface Details {
  /** The capture time in ISO 8601: the camera's local time, with its offset if the file has one. */
  taken?: string;
  /** The description from the source's metadata or sidecar. */
  caption?: string;
  /** Stars from 0 to 5, or -1 for a rejected photo. It is missing if the source states no rating. */
  rating?: number;
  /** The source is a video, so its outputs are poster frames. */
  isVideo?: true;
  /** The number of pages of a PDF or a TIFF. */
  pages?: number;
  /** The mean colour, as `#rrggbb`, which a gallery shows while the picture loads. */
  colour?: string;
}

export interface RenderedFile extends Dimensions {
  /** The file's name in the scratch folder. */
  temporary: string;
  bytes: number;
  mtime: number;
  hash: string;
  /**
   * The mean colour as `#rrggbb`. Only the smallest output has it, and only if `Job.colour` is set.
   */
  colour?: string;
}

export interface RenderedBuffer extends Dimensions {
  data: Uint8Array;
}

export interface Rendered extends Dimensions {
  kind: "rendered";
  content: Content;
  /** The name and version of the decoder that read the source. */
  decoder: string;
  /** One file for each recipe. It is empty if `Job.returnsBytes` is set. */
  files: RenderedFile[];
  /** One buffer for each recipe, if `Job.returnsBytes` is set. */
  buffers?: RenderedBuffer[];
  placeholder?: Placeholder;
  details?: Details;
  /**
   * A hint for the user on how to render sources like this one faster. The run's summary shows the
   * hint if the jobs that returned it took a long time in total.
   */
  advice?: string;
  ms: number;
  /** The milliseconds spent waiting for reads of the source. */
  readMs?: number;
}

export interface Failed {
  kind: "failed";
  error: Failure;
  /**
   * The source's details, set when the error is `NOT_SELECTED`. They let a later run apply its
   * filters without reading the source's header again.
   */
  details?: Details;
}

export type Outcome = Rendered | Failed | { kind: "cancelled" };

/** A job, with the limits of the thread or process that tries it. */
export interface Task {
  job: Job;
  /** The memory that the job may use, in bytes. */
  memory: number;
  /** Whether the job runs alone, in a child process that can be killed. */
  isolated: boolean;
  /**
   * A temporary path to which a buffer or an S3 object is copied, if its decoder needs a real file.
   * The executor removes the copy, because a killed process could not.
   */
  copyPath?: string;
}

/**
 * A worker's answer that the task must be tried again in a child process: its decoder can hang
 * (`unsafe`), it failed once (`failed`), or it needs more memory or time (`large`).
 */
export type HandedBack = { kind: "handed back" } & (
  | { reason: "unsafe" | "failed" }
  | { reason: "large"; memory: number }
);

export type Attempt = Outcome | HandedBack;
