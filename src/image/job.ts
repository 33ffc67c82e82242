/** What goes to a renderer, and what comes back. All of it survives JSON. */
import type { Failure } from "../basics/errors.ts";
import type { Content } from "../basics/stamp.ts";
import type { Dimensions } from "../plan/geometry.ts";
import type { Recipe } from "../plan/recipe.ts";

/** The work for one source. */
export interface Job {
  path: string;
  /** The folder for temporary files. */
  scratch: string;
  recipes: Recipe[];
  placeholder: boolean;
  /** Whether to find `Details.colour`. */
  colour?: boolean;
  /** The text of the source's XMP sidecar. */
  sidecar?: string;
  /** A source whose short side is less fails as `TOO_SMALL`, before it is decoded. */
  minSize?: number;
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
}

export interface Rendered extends Dimensions {
  kind: "rendered";
  content: Content;
  /** The name and version of the decoder that read it. */
  decoder: string;
  /** One for each recipe. */
  files: RenderedFile[];
  placeholder?: Placeholder;
  details?: Details;
  /** What would have made it quicker. It is shown once such jobs have taken long. */
  advice?: string;
  ms: number;
  /** The storage's delay, over all reads of the source. */
  readMs?: number;
}

export type Outcome = Rendered | { kind: "failed"; error: Failure } | { kind: "cancelled" };

/** A job, with what the thread or process that tries it may spend. */
export interface Task {
  job: Job;
  /** Bytes. */
  memory: number;
  /** Alone in a process that can be killed. */
  isolated: boolean;
}

/** A task that has to be tried again in a process of its own. */
export type HandedBack = { kind: "handed back" } & (
  | { reason: "unsafe" | "failed" }
  | { reason: "large"; memory: number }
);

export type Attempt = Outcome | HandedBack;
