import { existsSync, readdirSync, realpathSync } from "node:fs";
import { basename, dirname, join, parse, relative, resolve } from "node:path";
import { toFailure, unreadable } from "../../basics/errors.ts";
import { isWithin, splitName, toPosix } from "../../basics/paths.ts";
import { ALL_EXTENSIONS } from "../../plan/input-formats.ts";
import { familyOf } from "../../plan/naming.ts";
import { type Source, unusableSource } from "../source.ts";
import { Neighbours } from "./neighbours.ts";
import { LocalSource } from "./source.ts";

/** A folder's files, by the part of their names before the first dot. */
type Families = Map<string, string[]>;

function familiesIn(dir: string): Families {
  const families: Families = new Map();
  for (const name of readdirSync(dir)) {
    const family = familyOf(name);
    if (!families.get(family)?.push(name)) families.set(family, [name]);
  }
  return families;
}

/** Listing the folder again for each new file of a stream would take quadratic time. */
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
 * Makes sources of files that are named one by one. Their outputs get the names that a run over
 * the whole folder would give, so each folder is listed once, unless `siblings` is off.
 */
export function fileSources(root: string, { siblings = true } = {}): (path: string) => Source {
  const folders = new Map<string, Families>();
  function neighboursOf(dir: string, file: string): Neighbours {
    const neighbours = new Neighbours(dir);
    if (!siblings) return neighbours;
    const families = folders.get(dir) ?? familiesIn(dir);
    folders.set(dir, families);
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
      // The root is a real path, and the same folder may be reached through a link.
      const located = isWithin(root, absolute) ? absolute : join(dir, file);
      const id = toPosix(relative(root, located));
      const isInside = isWithin(root, located);
      // As tar does, a file from elsewhere is named by its whole path.
      const name = isInside ? id : toPosix(located.slice(parse(located).root.length));
      const neighbours = neighboursOf(dir, file);
      const sidecar = neighbours.sidecarOf(file);
      return new LocalSource(
        isInside ? root : undefined,
        id,
        realPath,
        neighbours.media,
        sidecar,
        name,
      );
    } catch (error) {
      const id = toPosix(relative(root, absolute));
      return unusableSource(id, toFailure(unreadable(error), "UNREADABLE"));
    }
  };
}
