import { type Failure, ThumbsError } from "../basics/errors.ts";
import type { ContentReader, Stamp } from "../basics/stamp.ts";
import type { Job } from "../image/job.ts";
import type { Named } from "../plan/targets.ts";

/** A source's bytes: a file on this machine, or an object that a renderer reads by ranges. */
export interface Acquired extends Pick<Job, "path" | "object"> {
  /** For what is not a file. */
  hashOf?: ContentReader;
  stamp: Stamp;
  /** It has waited its turn under `--rate` already, as a request. */
  isPaced?: boolean;
  /** Nothing told where the download should end, so only its decoder can notice a cut. */
  mayBeCut?: boolean;
  release(): void;
}

/** A text that lies beside a source: an XMP sidecar, or a caption. */
export interface Companion {
  /** Changes when the text does. */
  version: string;
  /** Its source's `version` changes with it too, so an earlier copy can spare a request. */
  isInSourceVersion?: boolean;
  text(): Promise<string>;
}

export type CompanionKind = "xmp" | "txt";

export interface Source extends Named {
  /** What results and the journal call it: a path relative to the input, or a URL. */
  id: string;
  /** The input folder that `id` starts from. A URL has none, nor has a file from elsewhere. */
  root?: string;
  /** Where it is kept, if an output could land there: a real path, or an object's URL. */
  location?: string;
  /** The device and inode of a source that has no path. */
  identity?: string;
  /** A hash of the signature and headers that it is fetched with, which its id leaves out. */
  access?: string;
  /** Why it cannot be worked on, where that is already known. */
  problem?: Failure;
  /** For a row of a table: its number as a spreadsheet shows it, counting the header and empty rows. */
  rowNumber?: number;
  /** Returns the source's size in bytes, if finding it takes no request. */
  size?(): number | undefined;
  /** Changes when the source does, and costs no request. It is undefined if it cannot be trusted. */
  version?(): string | undefined;
  /** Throws if there is one that cannot be read, since it may hold a notice. */
  companion?(kind: CompanionKind): Companion | undefined;
  /** Gives "unchanged" if it is still as `known` describes. A copy is made in `scratch`. */
  acquire(known: Stamp | undefined, scratch: string): Promise<Acquired | "unchanged">;
}

/** Why a listing lacks a source. Behind an unreadable folder, or on a missing disk, it may exist. */
export type Absence = "gone" | "left out" | "out of reach";

/** The sources of one pass. */
export interface Input {
  /** An array if they are all known, or else as they are found. */
  sources: Source[] | AsyncIterable<Source>;
  /** Their order is the user's, as in a list, and not that of a listing. */
  isList?: boolean;
  /** How many more sources to have in hand than are being rendered, as they wait on a network. */
  lookahead?(): number;
  /** Files that a list names but a filter leaves out, added as it is read. None may be replaced. */
  leftOut?: Source[];
  /** Once this aborts, a list ends early and without an error. */
  signal?: AbortSignal;
  /** Only a listing can tell. */
  absenceOf?(source: string, root: string): Absence;
  /** Filled in while the sources are read. */
  notes?: string[];
  /** Whether a failure may be no more than a copy in progress, to be tried again later. */
  postpones?(source: Source): boolean;
}

export interface NamedFolder {
  root: string;
  folder: string;
}

export type Listing = Input & { sources: Source[] };

export const unusableSource = (id: string, problem: Failure, name = id): Source => ({
  id,
  name,
  problem,
  acquire: () => Promise.reject(new ThumbsError(problem.code, problem.message)),
});
