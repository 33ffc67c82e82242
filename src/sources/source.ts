import { type Failure, ThumbsError } from "../basics/errors.ts";
import type { ContentReader, Stamp } from "../basics/stamp.ts";
import type { Job } from "../image/job.ts";
import type { Named } from "../plan/targets.ts";

/**
 * Where a source's bytes can be read: a file on this machine, or an object in a bucket that the
 * worker reads by ranges.
 */
export interface Acquired extends Pick<Job, "path" | "object"> {
  /**
   * Hashes the source. Only an object in a bucket has this, since a local file can be hashed by its
   * path.
   */
  hashOf?: ContentReader;
  stamp: Stamp;
  /**
   * True if the download has already counted towards the `--rate` limit, so that rendering the
   * source must not count a second time.
   */
  isPaced?: boolean;
  /**
   * True if the server did not state the file's full length. Only the decoder can then notice that
   * the download is incomplete.
   */
  mayBeCut?: boolean;
  release(): void;
}

/** A text file beside a source: an XMP sidecar, or a `.txt` caption. */
export interface Companion {
  /** A string that changes whenever the text does. */
  version: string;
  /**
   * True if the source's own `version()` also changes whenever this text does. The text then need
   * not be fetched while the source's version stays the same.
   */
  isInSourceVersion?: boolean;
  text(): Promise<string>;
}

export type CompanionKind = "xmp" | "txt";

export interface Source extends Named {
  /**
   * The source's name in results and in the journal: its path from the input folder, or its URL.
   */
  id: string;
  /**
   * The input folder that `id` starts from. It is missing for a URL and for a file outside the
   * input folder.
   */
  root?: string;
  /**
   * The source's real path, or its `s3://` URL. It is used to make sure that no output replaces the
   * source.
   */
  location?: string;
  /** The device and inode of a source that has no path. */
  identity?: string;
  /**
   * A hash of the `--header` values and of the full URL, including any signature or password. `id`
   * leaves these secrets out, so a later run compares this hash to see whether they have changed.
   */
  access?: string;
  /** A failure that is known before any work, such as a broken link. */
  problem?: Failure;
  /** For a row of a table: its number as a spreadsheet shows it, counting the header and empty rows. */
  rowNumber?: number;
  /** Returns the source's size in bytes, if finding it takes no request. */
  size?(): number | undefined;
  /**
   * Returns a string that changes whenever the source does, without making a network request.
   * Returns undefined if the file was modified so recently that another edit might leave its
   * modification time the same.
   */
  version?(): string | undefined;
  /**
   * Returns the source's sidecar or caption, if it has one. An unreadable sidecar or caption throws
   * instead of being ignored, because it may hold a copyright notice.
   */
  companion?(kind: CompanionKind): Companion | undefined;
  /**
   * Makes the source's bytes available, downloading them to the `scratch` folder if needed. `known`
   * is the size, times or ETag that an earlier run recorded. If the source still matches it, this
   * returns "unchanged" instead.
   */
  acquire(known: Stamp | undefined, scratch: string): Promise<Acquired | "unchanged">;
}

/**
 * Why a source of an earlier run is missing from a listing: it was deleted, a filter excludes it,
 * or it may still exist behind an unreadable folder or on an unmounted disk.
 */
export type Absence = "gone" | "left out" | "out of reach";

/**
 * The sources that one run is to process, and what is known about how they were found. With
 * `--watch`, each pass over the input has its own.
 */
export interface Input {
  /** An array if all the sources are known, or a stream if they are still being found. */
  sources: Source[] | AsyncIterable<Source>;
  /** The sources come from a list that the user wrote, and not from listing a folder. */
  isList?: boolean;
  /**
   * How many sources to keep in progress beyond those being rendered, so that slow downloads do not
   * idle the workers.
   */
  lookahead?(): number;
  /**
   * Files that the user's list names but a filter excludes. They are added here while the list is
   * read, so that no output is allowed to replace them.
   */
  leftOut?: Source[];
  /** When this signal aborts, reading of the user's list stops early, without an error. */
  signal?: AbortSignal;
  /**
   * Returns why a source of an earlier run is missing now. `--prune` needs this method. Only an
   * input that is a folder, a glob or a bucket prefix has it.
   */
  absenceOf?(source: string, root: string): Absence;
  /** Remarks for the summary. They are added while the sources are read. */
  notes?: string[];
  /**
   * With `--watch`, returns true if a source that failed may be a file that is still being copied
   * in. Such a source is tried again later, and its failure is not reported.
   */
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
