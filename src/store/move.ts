import { copyFileSync, renameSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { systemCode } from "../basics/errors.ts";

/** Windows refuses to rename over a file that a viewer, an indexer or a virus scanner has open. */
const WAITS_MS = process.platform === "win32" ? [10, 20, 50, 100, 200, 500] : [];
const IN_USE = ["EPERM", "EACCES", "EBUSY"];

function rename(from: string, to: string, waits = WAITS_MS): void {
  try {
    renameSync(from, to);
  } catch (error) {
    if (waits.length === 0 || !IN_USE.includes(systemCode(error) ?? "")) throw error;
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, waits[0]);
    rename(from, to, waits.slice(1));
  }
}

/** Puts a finished file under its final name in one step. */
export function move(from: string, to: string): void {
  try {
    rename(from, to);
  } catch (error) {
    if (systemCode(error) !== "EXDEV") throw error;
    // A subfolder on another disk: copy beside the final name, so that the last step is a rename.
    const beside = join(dirname(to), `.thumbs-${basename(from)}`);
    try {
      copyFileSync(from, beside);
      rename(beside, to);
      rmSync(from);
    } finally {
      rmSync(beside, { force: true });
    }
  }
}
