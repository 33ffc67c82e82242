import { existsSync, realpathSync } from "node:fs";
import nodePath, { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";

export const toPosix = (path: string): string => (sep === "/" ? path : path.replaceAll(sep, "/"));

/**
 * Whether `path` is `folder` or lies under it. Tests pass `path.win32` as `system` to check Windows
 * paths.
 */
export function isWithin(folder: string, path: string, system = nodePath): boolean {
  const way = system.relative(folder, path);
  return way !== ".." && !way.startsWith(`..${system.sep}`) && !system.isAbsolute(way);
}

/**
 * Turns an absolute path into a relative one with `/`. A Windows drive or share becomes its first
 * folder.
 */
export function withoutRoot(path: string, system = nodePath): string {
  const { root } = system.parse(path);
  const top = root.split(/[\\/:?]+/).filter(Boolean);
  return [...top, ...path.slice(root.length).split(system.sep)].join("/");
}

/** The deepest folder that holds all these absolute paths. */
export function commonFolder(paths: string[], system = nodePath): string {
  let folder = paths[0];
  for (const path of paths)
    while (!isWithin(folder, path, system) && system.dirname(folder) !== folder)
      folder = system.dirname(folder);
  return folder;
}

/**
 * Matches the scheme of a URL. A scheme must have at least two characters, since a single letter
 * would be a Windows drive.
 */
export const SCHEME = /^[a-z][a-z\d+.-]+:\/\//i;

/**
 * Whether a path is relative and has no empty, `.` or `..` part, so that it cannot leave its
 * folder.
 */
export function staysInside(path: string): boolean {
  return !isAbsolute(path) && !/(^|\/)\.{0,2}(\/|$)/.test(toPosix(path));
}

export const nearestExisting = (path: string): string =>
  existsSync(path) || dirname(path) === path ? path : nearestExisting(dirname(path));

/** The real path of something that may not exist yet. */
export function realPathOf(path: string): string {
  const absolute = resolve(path);
  const existing = nearestExisting(absolute);
  return join(realpathSync.native(existing), relative(existing, absolute));
}

/** Splits the last part of a path at its last dot. */
export function splitName(path: string): { dir: string; name: string; extension: string } {
  // This uses a loop because lastIndexOf is slow in V8, and listing a folder calls this function
  // several times for each file.
  let [slash, dot] = [path.length - 1, -1];
  for (; slash >= 0 && path[slash] !== "/"; slash--)
    if (dot < 0 && path[slash] === ".") dot = slash;
  const end = dot > slash + 1 ? dot : path.length;
  return {
    dir: path.slice(0, Math.max(slash, 0)),
    name: path.slice(slash + 1, end),
    extension: path.slice(end + 1),
  };
}

/**
 * Returns a form of a name that is equal for names that differ only in letter case or Unicode form.
 * ASCII names skip `normalize`, because the test for ASCII is several times quicker than that call.
 */
export const looseName = (path: string): string =>
  (/[^ -~]/.test(path) ? path.normalize() : path).toLowerCase();

/** Returns a path's extension in lower case, without the dot. */
export const extensionOf = (path: string): string => splitName(path).extension.toLowerCase();

/** The folder, inside the output folder, in which thumbs keeps its journal and temporary files. */
export const STATE_FOLDER = ".thumbs";

/**
 * A placeholder in the text of the manifest or the gallery. When the file is saved, the placeholder
 * is replaced with a hash of the text. A later run checks that hash to tell whether someone has
 * edited the file.
 */
export const BLANK_SEAL = "thumbs 0000000000000000";
