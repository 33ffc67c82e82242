import type { Failure } from "./errors.ts";
import type { Format } from "./formats.ts";

export interface Dimensions {
  width: number;
  height: number;
}

export type Rgba = [red: number, green: number, blue: number, alpha: number];
export const WHITE: Rgba = [255, 255, 255, 1];

/** Everything that decides the bytes of one output. */
export interface Recipe extends Partial<Dimensions> {
  fit: "inside" | "cover" | "contain" | "outside";
  position: string;
  background: Rgba;
  enlarge: boolean;
  format: Format;
  quality: number;
  lossless: boolean;
  metadata: "none" | "copyright" | "all";
  decode: "reduced" | "full";
}

export interface Placeholder {
  /** In base64. */
  thumbhash: string;
  /** The dominant colour, as `#rrggbb`. */
  colour: string;
}

export interface Output extends Dimensions {
  /** Relative to the output folder, with `/`. */
  path: string;
  format: Format;
  bytes: number;
  preset?: string;
}

export interface ImageRecord extends Dimensions {
  /** The source's size in bytes. `width` and `height` are its upright size in pixels. */
  bytes: number;
  outputs: Output[];
  placeholder?: Placeholder;
}

export type FileResult = { type: "file"; source: string } & (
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
  /** What went wrong with the run as a whole. */
  errors?: Failure[];
  /** What a user should know, such as a crawl limit that was reached. */
  notes?: string[];
}

export type RunEvent = FileResult | Summary;

/** Enough to tell whether a file has changed. */
export interface Stamp {
  bytes: number;
  /** -1 where the time cannot be trusted, so that content decides. */
  mtime: number;
  hash: string;
}

/** The folders that a job's relative paths start from, on the machine that runs it. */
export interface Roots {
  input: string;
  output: string;
}

/** The work for one source. JSON-safe, with relative paths only. */
export interface Job {
  /** A download waits under the output root. */
  root: keyof Roots;
  path: string;
  /** The folder for temporary files, under the output root. */
  scratch: string;
  recipes: Recipe[];
  placeholder: boolean;
  maxPixels: number;
  timeout: number;
}

export interface RenderedFile extends Dimensions, Stamp {
  /** Its name in the scratch folder. */
  temporary: string;
}

export interface Rendered extends Dimensions {
  kind: "rendered";
  source: Stamp;
  /** One for each recipe. */
  files: RenderedFile[];
  placeholder?: Placeholder;
  ms: number;
}

export type Outcome = Rendered | { kind: "failed"; error: Failure } | { kind: "cancelled" };

/** A job, with what the thread or process that tries it may spend. */
export interface Task {
  job: Job;
  roots: Roots;
  /** Bytes. */
  memory: number;
  /** Alone in a process that can be killed. */
  isolated: boolean;
}

/** A task can also ask to be tried again in a process of its own, with this much memory. */
export type Attempt = Outcome | { kind: "isolate"; memory: number };

export interface Executor {
  /** How many jobs to keep in flight. */
  readonly capacity: number;
  /** Never rejects. The signal cancels a job only if it has not started. */
  run(job: Job, signal: AbortSignal): Promise<Outcome>;
  close(): Promise<void>;
}

/** What a server said that lets it answer "not modified" next time. */
export interface Validators {
  etag?: string;
  lastModified?: string;
}

export interface Source {
  /** What results and the journal call it: a path relative to the input, or a URL. */
  id: string;
  /** The relative path that its outputs are named after. */
  name: string;
  /** Where a local file really is, with links resolved. */
  realPath?: string;
  /** The images beside it, one of which may want the same output name. */
  siblings?: readonly string[];
  /** Why it cannot be worked on, where that is already known. */
  problem?: Failure;
  /** Saves a remote source to `file`. Gives nothing if it is still as `known` describes. */
  download?(file: string, known?: Validators): Promise<Validators | undefined>;
}

/** The sources of one pass: an array if they are all known, or else as they are found. */
export interface Batch {
  sources: Source[] | AsyncIterable<Source>;
  /** Whether a source is known to exist no more, as opposed to being left out or unreadable. */
  isGone?(source: string): boolean;
  /** Filled in while the sources are read. */
  notes?: string[];
  /** Whether a failure may be no more than a copy in progress, to be tried again later. */
  postpones?(source: Source): boolean;
}
