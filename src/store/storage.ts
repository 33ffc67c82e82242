/** Where outputs are kept: a folder, or a prefix in a bucket. A key is a path from there, with `/`. */
import { ThumbsError } from "../basics/errors.ts";
import type { Fold } from "../plan/naming.ts";
import type { Written } from "./journal-format.ts";

/** What lies under a key. */
export interface Stored extends Omit<Written, "hash"> {
  kind: "file" | "folder" | "other";
}

export interface LocalCopy {
  path: string;
  release(): void;
}

export interface Storage {
  /** A real path, or a URL. */
  readonly root: string;
  readonly fold: Fold;
  /** How many more sources to have in hand than are being rendered, as puts wait on a network. */
  readonly lookahead?: number;
  /** Remarks for the run's summary, which the storage adds as it works. */
  readonly notes?: string[];
  /** The key of a folder or prefix that lies in here, however it is reached. The root's is empty. */
  keyOf(place: string): string | undefined;
  /** The real path or the URL that a key leads to. */
  locate(key: string): string;
  /** It waits for nothing, as a rerun asks about every output. A bucket answers from its listing. */
  stat(key: string): Stored | undefined;
  /** The content as a file on this machine. If that takes a copy, it is made in `scratch`. */
  fetch(key: string, scratch: string): Promise<LocalCopy>;
  /** Makes the key's folders. Throws if one is a link that leads out, unless `mayLeave`. */
  prepare?(key: string, mayLeave: boolean): void;
  /** Moves a file under a key in one step. Throws if what is there is no longer `replaced`. */
  put(key: string, file: string, replaced: Stored | undefined): Promise<Pick<Stored, "etag">>;
  remove(key: string, stored: Stored): Promise<void>;
  removeEmptyFolders?(keys: string[]): void;
  /** Sets a file's modification time, and returns its times as the disk has rounded them. */
  setTime?(key: string, mtime: number): Pick<Stored, "mtime" | "ctime">;
  /** Where letter case is ignored, gives a file and its folders the key's own. */
  respell?(key: string): void;
}

/** Whether a file is unchanged, as far as that can be told without reading it. */
export const isAsWritten = (stored: Stored, written: Omit<Written, "hash">): boolean =>
  stored.kind === "file" &&
  stored.bytes === written.bytes &&
  (stored.etag ? stored.etag === written.etag : stored.mtime === written.mtime) &&
  (written.ctime === undefined || stored.ctime === written.ctime);

/** The error for a file that changed between the verdict and the write or removal. */
export const changedMeanwhile = (key: string, spared: "replaced" | "removed"): ThumbsError =>
  new ThumbsError(
    "OUTPUT_EXISTS",
    `${key} was written by something else during this run, so it was not ${spared}`,
  );

/** Gives `use` the content under a key, as a file that lasts until it returns. */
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
