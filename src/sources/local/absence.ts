/**
 * Tells a deleted source from one that the listing did not reach, so that `--prune` removes only
 * the outputs of deleted ones.
 */
import { existsSync, readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { isFolder } from "../../basics/files.ts";
import type { Absence } from "../source.ts";
import type { InputPath } from "./input-path.ts";
import type { Rules } from "./rules.ts";

/**
 * fast-glob can match only files that exist, so this calls its matcher, picomatch, with the same
 * options.
 */
function globTest(globs: string[]): (path: string) => boolean {
  const picomatch: typeof import("picomatch") = createRequire(import.meta.url)("picomatch");
  return picomatch(globs, { dot: true, nocase: true, posix: true });
}

/**
 * Returns the function that says why a source is missing. `unseen` holds the folders and links that
 * could not be read. A remark about each empty folder is added to `notes`.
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
   * Whether a folder, or its nearest existing parent, is empty, as the mount point of an unmounted
   * disk is.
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
