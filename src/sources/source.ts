import { type Failure, ThumbsError } from "../basics/errors.ts";
import type { Stamp } from "../basics/stamp.ts";
import type { Named } from "../plan/targets.ts";
import type { Summary } from "../report/results.ts";

/** A source's bytes, as a file on this machine. */
export interface Acquired {
  path: string;
  stamp: Stamp;
  /** It has waited its turn under `--rate` already, as a request. */
  isPaced?: boolean;
  release(): void;
}

export interface Source extends Named {
  /** What results and the journal call it: a path relative to the input, or a URL. */
  id: string;
  /** The input folder that `id` starts from. A URL has none, nor has a file from elsewhere. */
  root?: string;
  /** The path of its XMP sidecar. */
  sidecar?: string;
  /** Where a local file really is, with links resolved. */
  realPath?: string;
  /** The other columns of its row in a table. They travel into its result. */
  columns?: Record<string, unknown>;
  /** Why it cannot be worked on, where that is already known. */
  problem?: Failure;
  /** Gives "unchanged" if it is still as `known` describes. A copy is made in `scratch`. */
  acquire(known: Stamp | undefined, scratch: string): Promise<Acquired | "unchanged">;
}

/** The sources of one pass: an array if they are all known, or else as they are found. */
export interface Batch {
  sources: Source[] | AsyncIterable<Source>;
  /** How many more sources to have in hand than are being rendered, as they wait on a network. */
  lookahead?(): number;
  /** Whether a source is known to exist no more, as opposed to being left out or unreadable. */
  isGone?(source: string, root: string): boolean;
  /** Filled in while the sources are read. */
  notes?: string[];
  passedOver?: Summary["passedOver"];
  /** Whether a failure may be no more than a copy in progress, to be tried again later. */
  postpones?(source: Source): boolean;
}

export type Listing = Batch & { sources: Source[] };

export const unusableSource = (id: string, problem: Failure, name = id): Source => ({
  id,
  name,
  problem,
  acquire: () => Promise.reject(new ThumbsError(problem.code, problem.message)),
});
