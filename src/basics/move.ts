/**
 * Renames and removes files. On Windows it retries, because a viewer or a virus scanner may hold a
 * file open for a moment.
 */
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

/** Removes a file, or a folder with everything in it. A missing path is not an error. */
export const remove = (path: string): void =>
  retryWhileInUse(() => rmSync(path, { recursive: true, force: true }));

/** Moves a file atomically, so that `to` never holds a partial file. */
export function move(from: string, to: string): void {
  try {
    retryWhileInUse(() => renameSync(from, to));
  } catch (error) {
    if (systemCode(error) !== "EXDEV") throw error;
    // A rename cannot cross disks. The file is copied next to its destination, and then renamed
    // there.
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
