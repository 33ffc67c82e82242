import { type Stats, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { reasonOf, ThumbsError } from "../../basics/errors.ts";
import { canonicalPath, isFolder } from "../../basics/files.ts";
import { commonFolder, toPosix } from "../../basics/paths.ts";
import { expandBraces } from "../../plan/filter.ts";

/**
 * An input argument after it has been resolved. If `file`, `folder` or `globs` is set, the input is
 * only that part of `root`. Otherwise it is everything under `root`.
 */
export interface InputPath {
  /** The real path of the folder that the sources' ids start from. */
  root: string;
  /** The same folder as the user typed it, before links are followed. */
  typed?: string;
  file?: string;
  folder?: string;
  /** Globs relative to `root`, with brace lists such as `{a,b}` expanded. */
  globs?: string[];
}

const WILDCARD = /[*?]|\[.*\]|[+@!]\(/;

/**
 * Resolves an input argument. If the argument is a folder and there are several inputs, the
 * folder's parent becomes the root. Its outputs then go into a subfolder named after it, as with
 * `cp -r`.
 */
export function resolveInput(input: string, isOneOfSeveral = false): InputPath {
  let stats: Stats;
  try {
    stats = statSync(input);
  } catch (error) {
    const pattern = asGlob(toPosix(input));
    if (pattern) return pattern;
    throw badInput(input, error);
  }
  if (!stats.isDirectory()) return { ...rootAt(dirname(input)), file: basename(input) };
  const path = resolve(input);
  return isOneOfSeveral && basename(path)
    ? { ...rootAt(join(input, "..")), folder: basename(path) }
    : rootAt(input);
}

const rootAt = (typed: string): InputPath => ({ root: canonicalPath(typed), typed });

const badInput = (input: string, error: unknown): ThumbsError =>
  new ThumbsError(
    "BAD_INPUT",
    `input: expected a folder, a file or a glob, got ${JSON.stringify(input)} (${reasonOf(error)})`,
  );

/**
 * Parses a glob, or returns undefined if it has no wildcard. Leading folders that exist are taken
 * literally, so that `photos [2024]/*.jpg` works.
 */
function asGlob(pattern: string): InputPath | undefined {
  const parts = pattern.split("/");
  const folderOf = (count: number): string => (count ? `${parts.slice(0, count).join("/")}/` : ".");
  let count = parts.length - 1;
  while (count > 0 && !isFolder(folderOf(count))) count--;
  const glob = parts.slice(count).join("/");
  let globs: string[];
  try {
    globs = expandBraces(glob);
  } catch (error) {
    throw badInput(pattern, error);
  }
  const hasList = parts[count].includes("{") && globs[0] !== glob;
  if (!hasList && !WILDCARD.test(parts[count])) return undefined;

  // A brace list can lead out of the starting folder, as {../a,/b}/*.jpg does. The root is then the
  // deepest existing folder that contains all the expanded globs.
  const start = canonicalPath(folderOf(count));
  const paths = globs.map((one) => resolve(start, one));
  const leaves = globs.some((one) => isAbsolute(one) || one.startsWith("../"));
  let root = leaves ? commonFolder(paths.map(dirname)) : start;
  while (!isFolder(root)) root = dirname(root);
  return {
    ...rootAt(leaves ? root : folderOf(count)),
    globs: leaves
      ? paths.map((path) => toPosix(relative(root, path)))
      : globs.map((one) => one.replace(/^(\.\/)+/, "")),
  };
}
