/**
 * Works out whether a source that is missing from a listing was deleted, or was only not reached.
 * `--prune` removes only the outputs of deleted sources.
 */
import { existsSync, readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { isFolder } from "../../basics/files.ts";
import type { Absence } from "../source.ts";
import type { InputPath } from "./input-path.ts";
import type { Rules } from "./rules.ts";

/**
 * Returns a test of whether a path matches the globs, even if the file no longer exists. fast-glob
 * can match only existing files, so this calls its matcher, picomatch, directly with the same
 * options.
 */
function globTest(globs: string[]): (path: string) => boolean {
  const picomatch: typeof import("picomatch") = createRequire(import.meta.url)("picomatch");
  return picomatch(globs, { dot: true, nocase: true, posix: true });
}

/**
 * Returns a function that says why a source is missing from the listing. `unseen` holds the folders
 * and links that could not be read. When the returned function finds that a missing source's folder
 * is empty, it adds a message for the user to `notes`.
 */
export function absenceTest(
  input: InputPath,
  rules: Rules,
  unseen: Set<string>,
  notes: string[],
): (source: string, root: string) => Absence {
  const { root, folder: start, globs } = input;
  const emptied = new Map<string, boolean>();
  let fitsGlob: ReturnType<typeof globTest> | undefined;

  /**
   * Whether a folder is empty, which may mean that it is the mount point of an unmounted disk. The
   * argument lists the folder and then its parents. If the folder does not exist, its nearest
   * existing parent is tested instead.
   */
  function isEmptied([folder, ...above]: string[]): boolean {
    if (folder === undefined) return false;
    if (!emptied.has(folder)) {
      const exists = isFolder(join(root, folder));
      const isEmpty = exists && readdirSync(join(root, folder)).length === 0;
      emptied.set(folder, exists ? isEmpty : isEmptied(above));
      const advice = "as an unmounted disk is, so its outputs were kept; delete it to prune them";
      if (isEmpty) notes.push(`the folder ${folder} is empty, ${advice}`);
    }
    return emptied.get(folder) === true;
  }

  return (source, itsRoot) => {
    const parts = source.split("/");
    if (itsRoot !== root || (start && parts[0] !== start)) return "left out";
    if (globs) fitsGlob ??= globTest(globs);
    const folders = parts.slice(1).map((_, index) => parts.slice(0, index + 1).join("/"));
    const wouldBeListed =
      !parts.includes("") &&
      rules.reaches(folders.at(-1) ?? "") &&
      rules.admitsName(parts[parts.length - 1]) &&
      rules.admitsFile(source) &&
      (fitsGlob?.(source) ?? true);
    if (!wouldBeListed) return "left out";
    if ([source, ...folders].some((path) => unseen.has(path))) return "out of reach";
    if (existsSync(join(root, source))) return "left out";
    return isEmptied(folders.reverse()) ? "out of reach" : "gone";
  };
}
