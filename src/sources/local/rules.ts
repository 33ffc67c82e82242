/** Which files and folders of an input are looked at. */
import { join } from "node:path";
import { isWithin, realPathOf, STATE_FOLDER } from "../../basics/paths.ts";
import type { Settings } from "../../options/settings.ts";
import { expandBraces, matchesAny, pathFilter } from "../../plan/filter.ts";
import type { Input } from "./input.ts";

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

export interface Rules {
  /** Whether to look at an entry of this name at all. */
  admitsName(name: string): boolean;
  admitsFolder(path: string, realPath: string): boolean;
  admitsFile(path: string): boolean;
  takesClips: boolean;
}

export function rulesFor(input: Input, outputRoot: string, settings: Settings): Rules {
  // A glob asks for clutter by naming it. A bare wildcard does not.
  const includes = [settings, ...settings.presets].flatMap(({ include }) => include);
  const globs = [...includes.flatMap(expandBraces), ...(input.globs ?? [])];
  const isAskedFor = matchesAny(
    globs.flatMap((glob) => glob.split("/")).filter((part) => /^[^*?[!]/.test(part)),
  );
  const isExcluded = matchesAny(settings.exclude);
  const isOutputApart = !isWithin(outputRoot, realPathOf(join(input.root, input.folder ?? "")));
  return {
    admitsName: (name) =>
      !(name.startsWith(".") || CLUTTER.has(name)) || (name !== STATE_FOLDER && isAskedFor(name)),
    admitsFolder: (path, realPath) =>
      !isExcluded(`${path}/`) && !(isOutputApart && isWithin(outputRoot, realPath)),
    admitsFile: pathFilter(settings),
    takesClips: settings.video,
  };
}
