import { readdirSync, realpathSync } from "node:fs";
import { basename, dirname, parse, relative, resolve } from "node:path";
import { toFailure, unreadable } from "../../basics/errors.ts";
import { isWithin, toPosix } from "../../basics/paths.ts";
import { isImageName } from "../../image/decoders/table.ts";
import { familyOf } from "../../plan/naming.ts";
import { type Source, unusableSource } from "../source.ts";
import { LocalSource } from "./source.ts";

interface Folder {
  realPath: string;
  families: Map<string, string[]>;
}

/**
 * Makes sources of files that are named one by one. Their outputs get the names that a run over
 * the whole folder would give, so each folder is listed once.
 */
export function fileSources(root: string): (path: string) => Source {
  const folders = new Map<string, Folder>();
  const folderAt = (dir: string): Folder => {
    let folder = folders.get(dir);
    if (!folder) {
      folder = { realPath: realpathSync.native(dir), families: new Map() };
      for (const name of readdirSync(dir).filter(isImageName)) {
        const family = familyOf(name);
        if (!folder.families.get(family)?.push(name)) folder.families.set(family, [name]);
      }
      folders.set(dir, folder);
    }
    return folder;
  };

  return (path) => {
    const absolute = resolve(root, path);
    const file = basename(absolute);
    try {
      const folder = folderAt(dirname(absolute));
      // The root is a real path, and the same folder may be reached through a link.
      const located = isWithin(root, absolute) ? absolute : resolve(folder.realPath, file);
      const id = toPosix(relative(root, located));
      // As tar does, a file from elsewhere is named by its whole path.
      const name = isWithin(root, located)
        ? id
        : toPosix(located.slice(parse(located).root.length));
      const family = folder.families.get(familyOf(file)) ?? [];
      const siblings = family.includes(file) ? family : [...family, file];
      return new LocalSource(root, id, realpathSync.native(absolute), siblings, name);
    } catch (error) {
      const id = toPosix(relative(root, absolute));
      return unusableSource(id, toFailure(unreadable(error), "UNREADABLE"));
    }
  };
}
