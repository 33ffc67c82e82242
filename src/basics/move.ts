/** Renaming and removing files, which on Windows a viewer, an indexer or a virus scanner may hold open. */
import { copyFileSync, renameSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { systemCode } from "./errors.ts";

const WAITS_MS = process.platform === "win32" ? [10, 20, 50, 100, 200, 500] : [];
const IN_USE = ["EPERM", "EACCES", "EBUSY", "ENOTEMPTY"];

export function retryWhileInUse(change: () => void, waits = WAITS_MS): void {
  try {
    change();
  } catch (error) {
    if (waits.length === 0 || !IN_USE.includes(systemCode(error) ?? "")) throw error;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, waits[0]);
    retryWhileInUse(change, waits.slice(1));
  }
}

/** A file, or a folder with all that it holds. One that is missing is no error. */
export const remove = (path: string): void =>
  retryWhileInUse(() => rmSync(path, { recursive: true, force: true }));

/** Puts a finished file under its final name in one step. */
export function move(from: string, to: string): void {
  try {
    retryWhileInUse(() => renameSync(from, to));
  } catch (error) {
    if (systemCode(error) !== "EXDEV") throw error;
    // A subfolder on another disk: copy beside the final name, so that the last step is a rename.
    const beside = join(dirname(to), `.thumbs-${basename(from)}`);
    try {
      copyFileSync(from, beside);
      retryWhileInUse(() => renameSync(beside, to));
      remove(from);
    } finally {
      remove(beside);
    }
  }
}
