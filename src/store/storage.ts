/**
 * The interface to the place where outputs are kept, which is a folder or a prefix in a bucket. A
 * key is a file's path relative to that place, with `/` as the separator.
 */
import { ThumbsError } from "../basics/errors.ts";
import type { Fold } from "../plan/naming.ts";
import type { Written } from "./journal-format.ts";

/** The kind, size and times of the file at a key. A symbolic link is of the kind "other". */
export interface Stored extends Omit<Written, "hash"> {
  kind: "file" | "folder" | "other";
}

export interface LocalCopy {
  path: string;
  release(): void;
}

export interface Storage {
  /** The output folder's real path, or the bucket prefix's URL. */
  readonly root: string;
  /** Maps paths that name the same file here, such as two letter cases, to the same text. */
  readonly fold: Fold;
  /**
   * How many sources to keep in progress beyond those being rendered, so that slow uploads do not
   * idle the workers.
   */
  readonly lookahead?: number;
  /** Remarks for the run's summary, which the storage adds as it works. */
  readonly notes?: string[];
  /**
   * Returns the key of the folder at `place`, or undefined if it lies outside the storage. The
   * folder is recognised even if `place` reaches the storage through a link or another mount. The
   * root's key is "".
   */
  keyOf(place: string): string | undefined;
  /** The real path or the URL that a key leads to. */
  locate(key: string): string;
  /**
   * Returns the kind, size and times of the file at `key`, or undefined if there is none. It is
   * synchronous because a rerun calls it for every output. A bucket answers from the listing that
   * it made at the start.
   */
  stat(key: string): Stored | undefined;
  /** Makes the file available on this machine. A bucket downloads it to `scratch`. */
  fetch(key: string, scratch: string): Promise<LocalCopy>;
  /**
   * Creates the key's parent folders. Throws if one is a link that leads out of the output folder,
   * unless `mayLeave` is set.
   */
  prepare?(key: string, mayLeave: boolean): void;
  /**
   * Moves a local file to `key` atomically. `replaced` is what `stat` returned when the caller
   * decided that the write is safe. The call throws if the file at `key` has changed since then.
   */
  put(key: string, file: string, replaced: Stored | undefined): Promise<Pick<Stored, "etag">>;
  remove(key: string, stored: Stored): Promise<void>;
  removeEmptyFolders?(keys: string[]): void;
  /** Sets a file's modification time, and returns its times as the disk has rounded them. */
  setTime?(key: string, mtime: number): Pick<Stored, "mtime" | "ctime">;
  /**
   * On a disk that ignores letter case, renames a file and its folders to the case that `key` has.
   */
  respell?(key: string): void;
}

/** Whether a file's size and times (or ETag) are those that were recorded. The file is not read. */
export const isAsWritten = (stored: Stored, written: Omit<Written, "hash">): boolean =>
  stored.kind === "file" &&
  stored.bytes === written.bytes &&
  (stored.etag ? stored.etag === written.etag : stored.mtime === written.mtime) &&
  (written.ctime === undefined || stored.ctime === written.ctime);

/**
 * Returns the error for a file that changed after thumbs had checked it, but before it could be
 * replaced or removed.
 */
export const changedMeanwhile = (key: string, spared: "replaced" | "removed"): ThumbsError =>
  new ThumbsError(
    "OUTPUT_EXISTS",
    `${key} was written by something else during this run, so it was not ${spared}`,
  );

/**
 * Calls `use` with a local path to the file at `key`. The path is valid only until `use` has
 * finished.
 */
export async function withFile<T>(
  { storage, scratch }: { storage: Storage; scratch: string },
  key: string,
  use: (path: string) => T | Promise<T>,
): Promise<T> {
  const copy = await storage.fetch(key, scratch);
  try {
    return await use(copy.path);
  } finally {
    copy.release();
  }
}
