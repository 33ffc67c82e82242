/**
 * Reads folders on fast-glob's behalf. Left to itself, fast-glob fails the whole listing on one
 * unreadable folder, and lists files many times in a loop of symbolic links.
 */
import { type Dirent, existsSync, realpathSync, type Stats, statSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join, sep } from "node:path";
import { yielder } from "../../basics/as-completed.ts";
import { type Failure, reasonOf, systemCode } from "../../basics/errors.ts";
import { isWithin, realPathOf, splitName } from "../../basics/paths.ts";
import { formatByName } from "../../plan/input-formats.ts";
import { Neighbours } from "./neighbours.ts";
import type { Rules } from "./rules.ts";

/**
 * How many times one folder may be entered through nested links, which are symbolic links inside a
 * folder that was itself reached through a link. Without a limit, the number of paths could grow
 * exponentially.
 */
export const MAX_NESTED_VISITS = 8;

interface Folder {
  files: Neighbours;
  parent?: Folder;
  isBehindLink?: boolean;
}

/** All the paths that this class takes and stores are relative to the input's root. */
export class FolderReader {
  readonly folders = new Map<string, Folder>();
  /** For each file that is a symbolic link, the real path of its target. */
  readonly linkedFiles = new Map<string, string>();
  /**
   * The error for each file that cannot be used, by the file's path. An error is reported only if
   * the glob matches its file.
   */
  readonly fileProblems = new Map<string, Failure>();
  readonly folderProblems = new Map<string, Failure>();
  /**
   * Folders and links that could not be read or were not followed. Sources behind them may still
   * exist.
   */
  readonly unseen = new Set<string>();
  readonly linksLeftOut: string[] = [];
  private readonly nestedVisits = new Map<string, number>();
  private latest?: Promise<unknown>;

  constructor(
    private readonly root: string,
    private readonly start: string,
    private readonly rules: Rules,
  ) {}

  /**
   * Returns the folder's entries that fast-glob should see. A symbolic link is presented as a file
   * or a folder, whichever its target is. Folders are read in parallel, but their entries are
   * checked in the order of the calls, so that every run follows the same links.
   */
  async read(path: string): Promise<Dirent[]> {
    // The folder may not be in `folders` yet, because for a glob such as `trip/*.jpg` fast-glob
    // starts in the subfolder without reading its parent.
    const folder = this.folders.get(path) ?? {
      files: new Neighbours(realPathOf(join(this.root, path))),
    };
    const reading = readdir(folder.files.realPath, { withFileTypes: true });
    const reviewed = Promise.allSettled([this.latest, reading]).then(() =>
      this.reviewFolder(folder, path, reading),
    );
    this.latest = reviewed;
    return reviewed;
  }

  private async reviewFolder(
    folder: Folder,
    path: string,
    reading: Promise<Dirent[]>,
  ): Promise<Dirent[]> {
    let entries: Dirent[];
    try {
      entries = await reading;
    } catch (error) {
      if (path === this.start) throw error;
      if (!this.folders.has(path) && /^(ENOENT|ENOTDIR)$/.test(systemCode(error) ?? "")) return [];
      this.unseen.add(path);
      const message = `cannot read this folder: ${reasonOf(error)}`;
      this.folderProblems.set(path, { code: "UNREADABLE", message });
      return [];
    }
    // Start with an empty file list. Two globs can both read this folder, and its files would
    // otherwise be added twice.
    folder.files = new Neighbours(folder.files.realPath);
    this.folders.set(path, folder);
    const pause = yielder();
    const shown: Dirent[] = [];
    for (const entry of entries) {
      const waiting = pause();
      if (waiting) await waiting;
      if (this.review(folder, path ? `${path}/${entry.name}` : entry.name, entry))
        shown.push(entry);
    }
    return shown;
  }

  private review(folder: Folder, path: string, entry: Dirent): boolean {
    const { name } = entry;
    if (!this.rules.admitsName(name)) return false;
    let realPath = folder.files.realPath + sep + name;
    let kind: Dirent | Stats = entry;
    let problem: Failure | undefined;
    if (name.includes("\ufffd") && !existsSync(realPath)) {
      problem = { code: "BAD_NAME", message: "its name is not valid UTF-8; rename it" };
    } else if (entry.isSymbolicLink()) {
      try {
        kind = statSync(realPath);
        realPath = realpathSync.native(realPath);
      } catch (error) {
        this.unseen.add(path);
        problem = { code: "BROKEN_LINK", message: `broken link: ${reasonOf(error)}` };
      }
    }

    const wasFolder = kind.isSymbolicLink() && !/^[a-z]/i.test(splitName(name).extension);
    const isFolder = kind.isDirectory() || (wasFolder && !formatByName(name));
    if (isFolder) {
      if (!this.rules.admitsFolder(path, realPath)) return false;
      if (problem) this.folderProblems.set(path, problem);
      if (problem || (kind !== entry && !this.follows(folder, path, realPath))) return false;
      const isBehindLink = kind !== entry || folder.isBehindLink;
      this.folders.set(path, { files: new Neighbours(realPath), parent: folder, isBehindLink });
    } else {
      if (!problem) folder.files.add(name);
      if (!this.rules.admitsFile(path)) return false;
      if (!kind.isFile()) problem ??= { code: "NOT_A_FILE", message: "not a regular file" };
      if (problem) this.fileProblems.set(path, problem);
      if (kind !== entry) this.linkedFiles.set(path, realPath);
    }
    if (kind !== entry || problem) {
      const resolved = { isDirectory: () => isFolder, isFile: () => !isFolder };
      Object.assign(entry, resolved, { isSymbolicLink: () => false });
    }
    return true;
  }

  private follows(folder: Folder, path: string, target: string): boolean {
    if (leadsBack(folder, target)) return false;
    if (!folder.isBehindLink) return true;
    const visits = (this.nestedVisits.get(target) ?? 0) + 1;
    this.nestedVisits.set(target, visits);
    if (visits <= MAX_NESTED_VISITS) return true;
    this.unseen.add(path);
    this.linksLeftOut.push(path);
    return false;
  }
}

/**
 * Whether a link's target contains this folder or one of its parents, so that following it would
 * loop.
 */
const leadsBack = (folder: Folder | undefined, target: string): boolean =>
  folder !== undefined &&
  (isWithin(target, folder.files.realPath) || leadsBack(folder.parent, target));
