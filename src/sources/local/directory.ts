import { existsSync } from "node:fs";
import { join } from "node:path";
import { reasonOf, ThumbsError } from "../../basics/errors.ts";
import { isWithin, STATE_FOLDER } from "../../basics/paths.ts";
import type { Settings } from "../../options/settings.ts";
import { globTest, matchesAny, type PathTest, pathFilter } from "../../plan/filter.ts";
import type { Batch, Source } from "../source.ts";
import type { Input } from "./input.ts";
import { type Walk, type WalkRules, walk } from "./walk.ts";

/** What systems and tools leave in a folder. Hidden names are left out as well. */
const CLUTTER = new Set([
  "@eaDir",
  "#recycle",
  "__MACOSX",
  "node_modules",
  "$RECYCLE.BIN",
  "System Volume Information",
  "lost+found",
]);

export function walkRules(
  { root, glob }: Input,
  outputRoot: string,
  settings: Settings,
): WalkRules {
  // A glob asks for clutter by naming it. A bare wildcard does not.
  const globs = [
    ...settings.include,
    ...settings.presets.flatMap(({ include }) => include),
    glob ?? "",
  ];
  const named = globs.flatMap((one) => one.split("/")).filter((part) => /^[^*?]/.test(part));
  const isAskedFor: PathTest = named.length > 0 ? globTest(named) : () => false;
  const isWanted = pathFilter(settings);
  const isExcluded = matchesAny(settings.exclude);
  const fitsGlob: PathTest = glob ? globTest([glob.normalize()]) : () => true;
  const depth = glob && !glob.includes("**") ? glob.split("/").length : Number.POSITIVE_INFINITY;
  const isOutputApart = !isWithin(outputRoot, root);
  return {
    admitsName: (name) =>
      !(name.startsWith(".") || CLUTTER.has(name)) || (name !== STATE_FOLDER && isAskedFor(name)),
    admitsFolder: (path, realPath) =>
      path.split("/").length < depth &&
      !isExcluded(path) &&
      !(isOutputApart && isWithin(outputRoot, realPath)),
    admitsFile: (path) => isWanted(path) && fitsGlob(path),
  };
}

export function listDirectory(input: Input, rules: WalkRules): Batch & { sources: Source[] } {
  let found: Walk;
  try {
    found = walk(input.root, rules);
  } catch (error) {
    throw new ThumbsError(
      "BAD_INPUT",
      `cannot read the input folder ${input.root}: ${reasonOf(error)}`,
    );
  }
  const { sources, unseen } = found;
  const isUnseen = (source: string): boolean =>
    unseen.some((path) => `${source}/`.startsWith(`${path}/`));
  const isWalked = (source: string): boolean => {
    const parts = source.split("/");
    const folders = parts.slice(1).map((_, index) => parts.slice(0, index + 1).join("/"));
    return (
      parts.every((part) => part !== "" && rules.admitsName(part)) &&
      folders.every((folder) => rules.admitsFolder(folder, join(input.root, folder))) &&
      rules.admitsFile(source)
    );
  };
  let listed: Set<string> | undefined;
  const isGone = (source: string): boolean => {
    listed ??= new Set(sources.map(({ id }) => id));
    return (
      !listed.has(source) &&
      isWalked(source) &&
      !isUnseen(source) &&
      !existsSync(join(input.root, source))
    );
  };
  return { sources, isGone };
}
