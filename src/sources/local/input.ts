import { realpathSync, type Stats, statSync } from "node:fs";
import { basename, dirname } from "node:path";
import { reasonOf, ThumbsError } from "../../basics/errors.ts";
import { toPosix } from "../../basics/paths.ts";

/** What the input argument names: a whole folder, one file in it, or a glob under it. */
export interface Input {
  /** A real path. */
  root: string;
  file?: string;
  glob?: string;
}

export function resolveInput(input: string): Input {
  let stats: Stats;
  try {
    stats = statSync(input);
  } catch (error) {
    const pattern = asGlob(toPosix(input));
    if (pattern) return pattern;
    const message = `input: expected a folder, a file or a glob, got ${JSON.stringify(input)} (${reasonOf(error)})`;
    throw new ThumbsError("BAD_INPUT", message);
  }
  if (stats.isDirectory()) return { root: realpathSync.native(input) };
  return { root: realpathSync.native(dirname(input)), file: basename(input) };
}

/** The folders that exist are taken literally, so that `photos [2024]/*.jpg` works. */
function asGlob(pattern: string): Input | undefined {
  const parts = pattern.split("/");
  for (let count = parts.length - 1; count >= 0; count--) {
    const folder = count === 0 ? "." : `${parts.slice(0, count).join("/")}/`;
    if (!isFolder(folder)) continue;
    const isWild = /[*?]|\[.*\]|\{.*[,.].*\}|[+@!]\(/.test(parts[count]);
    return isWild
      ? { root: realpathSync.native(folder), glob: parts.slice(count).join("/") }
      : undefined;
  }
  return undefined;
}

function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}
