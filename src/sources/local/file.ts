import { existsSync, readdirSync, realpathSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { groupBy, remembered } from "../../basics/collections.ts";
import { toFailure, unreadable } from "../../basics/errors.ts";
import { isFolder } from "../../basics/files.ts";
import { isWithin, splitName, toPosix, withoutRoot } from "../../basics/paths.ts";
import { ALL_EXTENSIONS } from "../../plan/input-formats.ts";
import { familyOf } from "../../plan/naming.ts";
import { type Kinds, kindOfFile } from "../kinds.ts";
import { type Source, unusableSource } from "../source.ts";
import { Neighbours } from "./neighbours.ts";
import { LocalSource } from "./source.ts";

/**
 * Finds the pictures and sidecars that share a file's base name. It tests whether a file exists
 * with each known extension, instead of listing the folder. A streamed list can keep naming newly
 * created files, and listing the folder again for each of them would take quadratic time.
 */
function namesakes(dir: string, file: string): string[] {
  const { name } = splitName(file);
  const extensions = [...ALL_EXTENSIONS, "xmp"];
  const spellings = [...extensions.map((one) => [name, one]), [file, "xmp"]];
  return spellings.flatMap(([stem, extension]) => {
    const names = [`${stem}.${extension}`, `${stem}.${extension.toUpperCase()}`];
    if (names[0].toLowerCase() === file.toLowerCase()) return [];
    return names.find((one) => existsSync(join(dir, one))) ?? [];
  });
}

/**
 * Returns a function that makes a source from one file's path. A source's output name and sidecar
 * depend on the other files in its folder, and must be the same as in a run over that whole folder.
 * So if `needsNeighbours` is set, each file's folder is listed, and the listing is reused for the
 * other files in it.
 */
export function fileSources(
  root: string,
  { needsNeighbours }: { needsNeighbours: boolean },
): (path: string) => Source {
  /** Each folder's files, by the part of their names before the first dot. */
  const folders = new Map<string, Map<string, string[]>>();
  function neighboursOf(dir: string, file: string): Neighbours {
    const neighbours = new Neighbours(dir);
    if (!needsNeighbours) return neighbours;
    const families = remembered(folders, dir, () => groupBy(readdirSync(dir), familyOf));
    let family = families.get(familyOf(file)) ?? [];
    if (!family.includes(file)) {
      family = [...new Set([...family, file, ...namesakes(dir, file)])];
      families.set(familyOf(file), family);
    }
    for (const name of family)
      if (!neighbours.add(name) && name === file) neighbours.media.push(file);
    return neighbours;
  }

  return (path) => {
    const absolute = resolve(root, path);
    const file = basename(absolute);
    try {
      const realPath = realpathSync.native(absolute);
      const dir =
        realPath === absolute ? dirname(absolute) : realpathSync.native(dirname(absolute));
      // `root` has its symbolic links resolved, but the user may have named the file through a link
      // to `root`. So if the path seems to be outside `root`, use the real path of its folder.
      const located = isWithin(root, absolute) ? absolute : join(dir, file);
      const id = toPosix(relative(root, located));
      const isInside = isWithin(root, located);
      // A file outside the root is named by its whole path without the leading slash, as tar does.
      const name = isInside ? id : withoutRoot(located);
      return new LocalSource(
        isInside ? root : undefined,
        id,
        realPath,
        neighboursOf(dir, file),
        name,
      );
    } catch (error) {
      const id = toPosix(relative(root, absolute));
      return unusableSource(id, toFailure(unreadable(error), "UNREADABLE"));
    }
  };
}

/**
 * Whether to skip a listed path, because it is a folder or a kind of file that the run does not
 * accept. `find` and a shell's `*` often list such paths. A file with no extension is not skipped.
 */
export function isPassedOver(name: string, path: string, kinds: Kinds): boolean {
  const kind = kindOfFile(name, path);
  if (isFolder(path)) return true;
  if (kind ? kinds.takes(kind) : !/^[a-z]/i.test(splitName(name).extension)) return false;
  kinds.passOver(name, kind);
  return true;
}
