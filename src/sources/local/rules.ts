/** Which files and folders of an input are looked at. */
import { basename, dirname, join } from "node:path";
import { remembered } from "../../basics/collections.ts";
import { identityOf, rawIdentityOf } from "../../basics/files.ts";
import { isWithin, STATE_FOLDER } from "../../basics/paths.ts";
import { expandBraces, matchesAny, pathFilter, withSlashes } from "../../plan/filter.ts";
import type { Kinds } from "../kinds.ts";
import type { InputPath } from "./input-path.ts";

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

/** Apple's Photos keeps several renditions of each picture in one. */
const PHOTOS_LIBRARY = /\.photoslibrary$/i;

export interface RuleOptions {
  include: string[];
  exclude: string[];
  presets: { include: string[] }[];
  /** An output folder inside the input is not read. */
  output: string;
  kinds: Kinds;
  /** A picture's `.txt` twin is read as its caption. */
  takesCaptions: boolean;
}

export interface Rules extends Pick<RuleOptions, "kinds" | "takesCaptions"> {
  /** Whether to look at an entry of this name at all. */
  admitsName(name: string): boolean;
  admitsFolder(path: string, realPath: string): boolean;
  admitsFile(path: string): boolean;
  librariesLeftOut: Set<string>;
}

export function rulesFor(input: InputPath, options: RuleOptions): Rules {
  // A glob asks for clutter by naming it. A bare wildcard does not.
  const includes = [options, ...options.presets].flatMap(({ include }) => include);
  const globs = [
    ...includes.flatMap((glob) => expandBraces(withSlashes(glob))),
    ...(input.globs ?? []),
  ];
  const isAskedFor = matchesAny(
    globs.flatMap((glob) => glob.split("/")).filter((part) => /^[^*?[!]/.test(part)),
  );
  const isExcluded = matchesAny(options.exclude);
  const isInOutput = outputTest(options.output);
  const isOutputApart = !isInOutput(join(input.root, input.folder ?? ""));
  const librariesLeftOut = new Set<string>();
  function isLibraryLeftOut(path: string): boolean {
    const isLeftOut =
      PHOTOS_LIBRARY.test(path) && path !== input.folder && !isAskedFor(basename(path));
    if (isLeftOut) librariesLeftOut.add(path);
    return isLeftOut;
  }
  return {
    admitsName: (name) =>
      !(name.startsWith(".") || CLUTTER.has(name)) || (name !== STATE_FOLDER && isAskedFor(name)),
    admitsFolder: (path, realPath) =>
      !isExcluded(`${path}/`) &&
      !(isOutputApart && isInOutput(realPath)) &&
      !isLibraryLeftOut(path),
    admitsFile: pathFilter(options),
    kinds: options.kinds,
    takesCaptions: options.takesCaptions,
    librariesLeftOut,
  };
}

/** Whether a real path is the output folder or lies under it, through whichever mount. */
function outputTest(output: string): (folder: string) => boolean {
  const answers = new Map<string, boolean>();
  let identity: string | undefined;
  return function isInOutput(folder: string): boolean {
    // A watch's first pass makes the output folder.
    identity ??= identityOf(output);
    if (identity === undefined) return isWithin(output, folder);
    return remembered(
      answers,
      folder,
      () =>
        rawIdentityOf(folder) === identity ||
        (dirname(folder) !== folder && isInOutput(dirname(folder))),
    );
  };
}
