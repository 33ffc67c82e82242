/** Decides which files and folders of an input are listed. */
import { basename, dirname, join } from "node:path";
import { remembered } from "../../basics/collections.ts";
import { identityOf, rawIdentityOf } from "../../basics/files.ts";
import { extensionOf, isWithin, STATE_FOLDER } from "../../basics/paths.ts";
import { expandBraces, matchesAny, pathFilter, withSlashes } from "../../plan/filter.ts";
import type { Kind } from "../../plan/input-formats.ts";
import type { Kinds } from "../kinds.ts";
import type { InputPath } from "./input-path.ts";
import type { Neighbours } from "./neighbours.ts";

/**
 * The names of folders that operating systems and tools create. A listing leaves them out, as it
 * does names that start with a dot.
 */
const CLUTTER = new Set([
  "@eaDir",
  "#recycle",
  "__MACOSX",
  "node_modules",
  "$RECYCLE.BIN",
  "System Volume Information",
  "lost+found",
]);

/**
 * Matches the folder of an Apple Photos library. A library holds several versions of each picture,
 * so it is left out unless an input or a glob names it.
 */
const PHOTOS_LIBRARY = /\.photoslibrary$/i;

export interface RuleOptions {
  include: string[];
  exclude: string[];
  presets: { include: string[] }[];
  /** The output folder. It is not listed if it lies inside the input. */
  output: string;
  kinds: Kinds;
  /** Whether a `.txt` file with a picture's name is read as that picture's caption. */
  takesCaptions: boolean;
}

export interface Rules extends Pick<RuleOptions, "kinds" | "takesCaptions"> {
  /** False for hidden names and for system folders, unless a glob names them. */
  admitsName(name: string): boolean;
  admitsFolder(path: string, realPath: string): boolean;
  /** Whether a listing would enter this folder and all its parents. */
  reaches(path: string): boolean;
  admitsFile(path: string): boolean;
  librariesLeftOut: Set<string>;
}

export function rulesFor(input: InputPath, options: RuleOptions): Rules {
  // Hidden files and system folders are normally left out, but are listed if a path segment of a
  // glob matches their name, as in `.photos/*.jpg`. A segment that starts with a wildcard does not
  // count.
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
  const rules: Rules = {
    admitsName: (name) =>
      !(name.startsWith(".") || CLUTTER.has(name)) || (name !== STATE_FOLDER && isAskedFor(name)),
    admitsFolder: (path, realPath) =>
      !isExcluded(`${path}/`) &&
      !(isOutputApart && isInOutput(realPath)) &&
      !isLibraryLeftOut(path),
    reaches: (path) =>
      path.split("/").every((name, at, names) => {
        const folder = names.slice(0, at + 1).join("/");
        // A key in a bucket can have an empty part, as in `a//b`.
        if (name === "") return true;
        const isAdmitted = folder === input.folder || rules.admitsName(name);
        return isAdmitted && rules.admitsFolder(folder, join(input.root, folder));
      }),
    admitsFile: pathFilter(options),
    kinds: options.kinds,
    takesCaptions: options.takesCaptions,
    librariesLeftOut,
  };
  return rules;
}

/**
 * Whether a listed file should become a source. Any other file is counted as skipped for the
 * summary, unless it is a sidecar or a caption.
 */
export function isTaken(
  id: string,
  kind: Kind | undefined,
  files: Neighbours,
  rules: Rules,
): boolean {
  const { kinds, takesCaptions } = rules;
  if (kinds.takes(kind) && !(kind === "video" && files.isLivePhotoClip(id))) return true;
  const extension = extensionOf(id);
  const isCompanion =
    extension === "xmp" || (takesCaptions && extension === "txt" && files.isTwin(id));
  if (!isCompanion) kinds.passOver(id, kind);
  return false;
}

export const libraryNotes = ({ librariesLeftOut }: Rules): string[] =>
  [...librariesLeftOut].map(
    (library) => `left out the Photos library ${library}; name it as the input to read it`,
  );

/**
 * Returns a function that tests whether a real path is the output folder or lies inside it. The
 * function also recognises the output folder when it is mounted at a second path.
 */
function outputTest(output: string): (folder: string) => boolean {
  const answers = new Map<string, boolean>();
  let identity: string | undefined;
  return function isInOutput(folder: string): boolean {
    // The output folder may not exist until the first round of --watch has created it. So look up
    // its identity (device and inode) on each call until it is found, and compare paths meanwhile.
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
