/** Which files and folders of an input are looked at. */
import { basename, dirname, join } from "node:path";
import { remembered } from "../../basics/collections.ts";
import { identityOf, rawIdentityOf } from "../../basics/files.ts";
import { extensionOf, isWithin, STATE_FOLDER } from "../../basics/paths.ts";
import { expandBraces, matchesAny, pathFilter, withSlashes } from "../../plan/filter.ts";
import type { Kind } from "../../plan/input-formats.ts";
import type { Kinds } from "../kinds.ts";
import type { InputPath } from "./input-path.ts";
import type { Neighbours } from "./neighbours.ts";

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
  /** Whether a listing would come to a folder, through all those above it. */
  reaches(path: string): boolean;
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
        // An object's key can have an empty part.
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

/** Whether a file that the rules admit is a source. Any other but a companion is counted. */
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
