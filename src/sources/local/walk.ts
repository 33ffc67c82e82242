/** Lists a folder with fast-glob, through a `readdir` of our own that closes the gaps in it. */
import { type Dirent, existsSync, readdirSync, realpathSync, type Stats, statSync } from "node:fs";
import { join, sep } from "node:path";
import fastGlob from "fast-glob";
import { type Failure, reasonOf } from "../../basics/errors.ts";
import { isWithin, splitName } from "../../basics/paths.ts";
import { isImageName } from "../../image/decoders/table.ts";
import { type Source, unusableSource } from "../source.ts";
import { LocalSource } from "./source.ts";

export interface WalkRules {
  /** Whether to look at an entry of this name at all. */
  admitsName(name: string): boolean;
  admitsFolder(path: string, realPath: string): boolean;
  admitsFile(path: string): boolean;
}

interface Folder {
  path: string;
  realPath: string;
  images: string[];
  parent?: Folder;
}

export interface Walk {
  sources: Source[];
  /** Folders and links behind which anything may still exist. */
  unseen: string[];
}

/** fast-glob's patterns miss line breaks and rewrite backslashes, so it is shown names without. */
const TROUBLESOME = /[\n\r\u2028\u2029\\]/g;
const disguise = (name: string): string =>
  name.replace(TROUBLESOME, (one) => `\0${one.charCodeAt(0)};`);
const undisguise = (path: string): string =>
  path.replace(/\0(\d+);/g, (_, code) => String.fromCharCode(Number(code)));

const below = ({ path }: Folder, name: string): string => (path ? `${path}/${name}` : name);

/** `root` is a real path. */
export function walk(root: string, rules: WalkRules): Walk {
  const folders = new Map<string, Folder>([["", { path: "", realPath: root, images: [] }]]);
  const linkedFiles = new Map<string, string>();
  const problems: Source[] = [];
  const unseen: string[] = [];
  const report = (id: string, problem: Failure): undefined =>
    void problems.push(unusableSource(id, problem));

  /** Gives the entry as fast-glob should see it, or nothing to hide it. */
  function review(folder: Folder, entry: Dirent): Dirent | undefined {
    const { name } = entry;
    const isPicture = isImageName(name);
    if ((entry.isFile() && !isPicture) || !rules.admitsName(name)) return undefined;
    const path = below(folder, name);
    let realPath = folder.realPath + sep + name;
    let kind: Dirent | Stats = entry;
    const problem = (failure: Failure): undefined =>
      (isPicture ? rules.admitsFile(path) : rules.admitsFolder(path, realPath))
        ? report(path, failure)
        : undefined;

    if (name.includes("\ufffd") && !existsSync(realPath)) {
      return problem({ code: "BAD_NAME", message: "its name is not valid UTF-8; rename it" });
    }
    if (entry.isSymbolicLink()) {
      try {
        kind = statSync(realPath);
        realPath = realpathSync.native(realPath);
      } catch (error) {
        unseen.push(path);
        const isOtherFile = !isPicture && /^[a-z]/i.test(splitName(name).extension);
        return isOtherFile
          ? undefined
          : problem({ code: "BROKEN_LINK", message: `broken link: ${reasonOf(error)}` });
      }
    }

    const isDirectory = kind.isDirectory();
    if (isDirectory) {
      if ((kind !== entry && leadsBack(folder, realPath)) || !rules.admitsFolder(path, realPath))
        return undefined;
      folders.set(path, { path, realPath, images: [], parent: folder });
    } else {
      if (isImageName(name)) folder.images.push(name);
      if (!isPicture || !rules.admitsFile(path)) return undefined;
      if (!kind.isFile()) return problem({ code: "NOT_A_FILE", message: "not a regular file" });
      if (kind !== entry) linkedFiles.set(path, realPath);
    }
    entry.name = disguise(name);
    if (kind === entry) return entry;
    const resolved = { isDirectory: () => isDirectory, isFile: () => !isDirectory };
    return Object.assign(entry, resolved, { isSymbolicLink: () => false });
  }

  const base = join(root, "/");
  function readFolder(absolute: string): Dirent[] {
    const folder = folders.get(
      undisguise(absolute.slice(base.length).replaceAll(sep, "/")),
    ) as Folder;
    try {
      return readdirSync(folder.realPath, { withFileTypes: true }).flatMap(
        (entry) => review(folder, entry) ?? [],
      );
    } catch (error) {
      if (!folder.parent) throw error;
      unseen.push(folder.path);
      report(folder.path, {
        code: "UNREADABLE",
        message: `cannot read this folder: ${reasonOf(error)}`,
      });
      return [];
    }
  }

  const fs = { readdirSync: readFolder as unknown as typeof readdirSync };
  const paths = fastGlob.sync("**", {
    cwd: root,
    fs,
    dot: true,
    followSymbolicLinks: false,
    unique: false,
  });
  const sources = paths.sort().map((found): Source => {
    const id = undisguise(found);
    const slash = id.lastIndexOf("/");
    const folder = folders.get(id.slice(0, Math.max(slash, 0))) as Folder;
    const realPath = linkedFiles.get(id) ?? folder.realPath + sep + id.slice(slash + 1);
    return new LocalSource(root, id, realPath, folder.images);
  });
  return { sources: problems.concat(sources), unseen };
}

/** Whether following a link would come to a folder that is already on the way here. */
const leadsBack = (folder: Folder | undefined, target: string): boolean =>
  folder !== undefined && (isWithin(target, folder.realPath) || leadsBack(folder.parent, target));
