/** Lists a folder, or matches a glob, with fast-glob. */
import type { Dirent } from "node:fs";
import { join, relative, sep } from "node:path";
import fastGlob from "fast-glob";
import { yielder } from "../../basics/as-completed.ts";
import { reasonOf, ThumbsError } from "../../basics/errors.ts";
import { toPosix } from "../../basics/paths.ts";
import { kindOfFile } from "../kinds.ts";
import { type Listing, type Source, unusableSource } from "../source.ts";
import { absenceTest } from "./absence.ts";
import type { InputPath } from "./input-path.ts";
import type { Neighbours } from "./neighbours.ts";
import { FolderReader, MAX_NESTED_VISITS } from "./reader.ts";
import { isTaken, libraryNotes, type Rules } from "./rules.ts";
import { LocalSource } from "./source.ts";

/** How many folders are read in parallel. Reading them one at a time is slow on a network disk. */
const FOLDERS_AT_ONCE = 8;

/**
 * Matches the characters that fast-glob mishandles: it skips names with line breaks, and rewrites
 * backslashes. These characters are escaped before fast-glob sees a name, and restored afterwards.
 */
const TROUBLESOME = /[\n\r\u2028\u2029\\]/g;
const disguise = (name: string): string =>
  name.search(TROUBLESOME) < 0
    ? name
    : name.replace(TROUBLESOME, (one) => `\0${one.charCodeAt(0)};`);
const undisguise = (path: string): string =>
  path.includes("\0")
    ? path.replace(/\0(\d+);/g, (_, code) => String.fromCharCode(Number(code)))
    : path;

/**
 * Returns variants of a glob, so that it matches names in both Unicode forms (NFC and NFD). Some
 * variants also escape plain parentheses, so that "Trip (2024)" is matched as text.
 */
function spellings(glob: string): string[] {
  const literal = glob.replace(/(?<![\\?*+@!])\(([^()|]*)\)/g, "\\($1\\)");
  return [...new Set([glob, literal].flatMap((one) => [one.normalize(), one.normalize("NFD")]))];
}

async function match(
  cwd: string,
  globs: string[],
  read: (path: string) => Promise<Dirent[]>,
): Promise<string[]> {
  const readdir = (
    absolute: string,
    _: unknown,
    done: (error: unknown, entries?: Dirent[]) => void,
  ): void => {
    read(undisguise(toPosix(relative(cwd, absolute)))).then((entries) => {
      for (const entry of entries) entry.name = disguise(entry.name);
      done(null, entries);
    }, done);
  };
  try {
    const paths = await fastGlob(globs, {
      cwd,
      fs: { readdir } as fastGlob.Options["fs"],
      dot: true,
      caseSensitiveMatch: false,
      followSymbolicLinks: false,
      unique: globs.length > 1,
      concurrency: FOLDERS_AT_ONCE,
    });
    return paths.map(undisguise).sort();
  } catch (error) {
    throw new ThumbsError("BAD_INPUT", `cannot read the input folder ${cwd}: ${reasonOf(error)}`);
  }
}

export async function listDirectory(input: InputPath, rules: Rules): Promise<Listing> {
  const { root, folder: start = "" } = input;
  const fromRoot = (path: string): string => (start && path ? `${start}/${path}` : start || path);
  const globs = input.globs?.flatMap(spellings);
  const reader = new FolderReader(root, start, rules);
  const paths = await match(join(root, start), globs ?? ["**"], (path) =>
    reader.read(fromRoot(path)),
  );

  const sources: Source[] = [...reader.folderProblems].map(([id, problem]) =>
    unusableSource(id, problem),
  );
  const pause = yielder();
  for (const path of paths) {
    const waiting = pause();
    if (waiting) await waiting;
    const id = fromRoot(path);
    const slash = id.lastIndexOf("/");
    const name = id.slice(slash + 1);
    const files = reader.folders.get(id.slice(0, Math.max(slash, 0)))?.files as Neighbours;
    const location = reader.linkedFiles.get(id) ?? files.realPath + sep + name;
    if (!isTaken(id, kindOfFile(name, location), files, rules)) continue;
    const problem = reader.fileProblems.get(id);
    sources.push(
      problem ? unusableSource(id, problem) : new LocalSource(root, id, location, files),
    );
  }

  const notes = libraryNotes(rules);
  const { linksLeftOut: links, unseen } = reader;
  if (links.length > 0) {
    const what = `${links.length} links, such as ${links[0]}`;
    notes.push(
      `left out ${what}: links have led to each of their folders ${MAX_NESTED_VISITS} times already`,
    );
  }
  return {
    sources,
    notes,
    absenceOf: absenceTest({ ...input, globs }, rules, unseen, notes),
  };
}
