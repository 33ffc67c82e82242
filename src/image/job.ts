/** What goes to a renderer, and what comes back. All but the byte arrays survives JSON. */
import type { Failure } from "../basics/errors.ts";
import type { Content } from "../basics/stamp.ts";
import type { Dimensions } from "../plan/geometry.ts";
import type { Recipe } from "../plan/recipe.ts";
import type { Selection } from "../plan/select.ts";

/** The work for one source. */
export interface Job {
  /** The source's file. With `bytes` it is only a name, which may be empty. */
  path: string;
  /** The version to read, where `path` is an `s3://` URL. Not for a queue. */
  object?: { bytes: number; etag: string };
  /** The source itself. Not for a queue. */
  bytes?: Uint8Array;
  /** The folder that holds the logos, and takes the outputs as temporary files. */
  scratch: string;
  /** The outputs come back as `Rendered.buffers`, and not as files. Not for a queue. */
  returnsBytes?: boolean;
  recipes: Recipe[];
  placeholder: boolean;
  /** Whether to find `Details.colour`. */
  colour?: boolean;
  /** The text of the source's XMP sidecar. */
  sidecar?: string;
  /** A source whose short side is less fails as `TOO_SMALL`, before it is decoded. */
  minSize?: number;
  /** A source that does not pass these filters fails as `NOT_SELECTED`, before it is decoded. */
  select?: Selection;
  /** Whether a clip gets a poster. */
  video?: boolean;
  /** Whether a PDF gets a thumbnail. */
  pdf?: boolean;
  /** It was in hand when an earlier run died, so it is tried only in a process of its own. */
  isSuspect?: boolean;
  maxPixels: number;
  timeout: number;
}

export interface Placeholder {
  /** In base64. */
  thumbhash: string;
  /** The dominant colour, as `#rrggbb`. */
  colour: string;
}

/** What a source says about itself. */
export interface Details {
  /** The capture time in ISO 8601: the camera's local time, with its offset if the file has one. */
  taken?: string;
  caption?: string;
  /** Stars from 0 to 5, or -1 for a rejected photo. It is missing if the source states no rating. */
  rating?: number;
  /** Its outputs are poster frames. */
  isVideo?: true;
  /** Of a PDF or a TIFF. */
  pages?: number;
  /** The mean colour, as `#rrggbb`, which a gallery shows while the picture loads. */
  colour?: string;
}

export interface RenderedFile extends Dimensions {
  /** Its name in the scratch folder. */
  temporary: string;
  bytes: number;
  mtime: number;
  hash: string;
  /** On the smallest, if the job asks: its mean colour, as `#rrggbb`. */
  colour?: string;
}

export interface RenderedBuffer extends Dimensions {
  data: Uint8Array;
}

export interface Rendered extends Dimensions {
  kind: "rendered";
  content: Content;
  /** The name and version of the decoder that read it. */
  decoder: string;
  /** One for each recipe, unless the job returns bytes. */
  files: RenderedFile[];
  /** One for each recipe, if the job returns bytes. */
  buffers?: RenderedBuffer[];
  placeholder?: Placeholder;
  details?: Details;
  /** What would have made it quicker. It is shown once such jobs have taken long. */
  advice?: string;
  ms: number;
  /** The storage's delay, over all reads of the source. */
  readMs?: number;
}

export interface Failed {
  kind: "failed";
  error: Failure;
  /** With `NOT_SELECTED`: what the header said, so that a rerun need not read it again. */
  details?: Details;
}

export type Outcome = Rendered | Failed | { kind: "cancelled" };

/** A job, with what the thread or process that tries it may spend. */
export interface Task {
  job: Job;
  /** Bytes. */
  memory: number;
  /** Alone in a process that can be killed. */
  isolated: boolean;
  /**
   * Where a source that is not a file is copied, if its decoder needs one. The executor removes it,
   * since a process that is killed could not.
   */
  copyPath?: string;
}

/** A task that has to be tried again in a process of its own. */
export type HandedBack = { kind: "handed back" } & (
  | { reason: "unsafe" | "failed" }
  | { reason: "large"; memory: number }
);

export type Attempt = Outcome | HandedBack;
