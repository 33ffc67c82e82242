/** An output folder on disk, and the checks that keep writes inside it. */
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmdirSync,
  statSync,
  utimesSync,
} from "node:fs";
import { basename, dirname, join, posix, relative, sep } from "node:path";
import { systemCode, ThumbsError } from "../../basics/errors.ts";
import { canonicalPath, identityOf, spelledAsOnDisk, tryLstat } from "../../basics/files.ts";
import { move, remove, retryWhileInUse } from "../../basics/move.ts";
import {
  isWithin,
  nearestExisting,
  realPathOf,
  SCHEME,
  splitName,
  toPosix,
} from "../../basics/paths.ts";
import type { Fold } from "../../plan/naming.ts";
import { changedMeanwhile, type LocalCopy, type Storage, type Stored } from "../storage.ts";

/** FAT, exFAT, NTFS and SMB refuse these characters in a name, each with a different error code. */
const NOT_PORTABLE = /[\p{Cc}<>:"\\|?*]/u;

const LONGEST_NAME = 255;

export class LocalStorage implements Storage {
  readonly root: string;
  /** The real path of each subfolder that `make` has created or checked. */
  private readonly made = new Map<string, string>();
  private probed?: Fold;

  constructor(path: string) {
    this.root = canonicalPath(path);
    this.made.set("", this.root);
    if (tryLstat(this.root)?.isDirectory() === false)
      throw new ThumbsError("BAD_OUTPUT", `output: expected a folder, got the file ${path}`);
  }

  keyOf(place: string): string | undefined {
    const own = SCHEME.test(place) ? undefined : identityOf(this.root);
    for (let folder = place; own !== undefined; folder = dirname(folder)) {
      if (identityOf(folder) === own) return toPosix(relative(folder, place));
      if (dirname(folder) === folder) break;
    }
    return undefined;
  }

  locate(key: string): string {
    return join(realPathOf(dirname(this.pathOf(key))), basename(key));
  }

  stat(key: string): Stored | undefined {
    const stats = tryLstat(this.pathOf(key));
    if (!stats) return undefined;
    const kind = stats.isFile() ? "file" : stats.isDirectory() ? "folder" : "other";
    return { kind, bytes: stats.size, mtime: stats.mtimeMs, ctime: stats.ctimeMs };
  }

  async fetch(key: string): Promise<LocalCopy> {
    return { path: this.pathOf(key), release() {} };
  }

  prepare(key: string, mayLeave: boolean): void {
    naming(key, () => this.make(splitName(key).dir, mayLeave));
  }

  async put(key: string, file: string, replaced?: Stored): Promise<Pick<Stored, "etag">> {
    // Throw if the destination has changed since the caller checked it. Allow it if its content
    // already equals `file`, which happens when another run has just written the same output.
    const isCopy = (): boolean =>
      this.stat(key)?.kind === "file" &&
      this.stat(key)?.bytes === statSync(file).size &&
      readFileSync(this.pathOf(key)).equals(readFileSync(file));
    if (this.hasChanged(key, replaced) && !isCopy()) throw changedMeanwhile(key, "replaced");
    naming(key, () => move(file, this.pathOf(key)));
    return {};
  }

  async remove(key: string, stored: Stored): Promise<void> {
    if (this.hasChanged(key, stored)) throw changedMeanwhile(key, "removed");
    remove(this.pathOf(key));
  }

  removeEmptyFolders(keys: string[]): void {
    for (let dir of new Set(keys.map(posix.dirname))) {
      for (; dir !== "." && this.stat(dir)?.kind === "folder"; dir = posix.dirname(dir)) {
        if (readdirSync(this.pathOf(dir)).length > 0) break;
        retryWhileInUse(() => rmdirSync(this.pathOf(dir)));
      }
    }
  }

  setTime(key: string, mtime: number): Pick<Stored, "mtime" | "ctime"> {
    // Node treats a negative number as the current time, so a time before 1970 is passed as a Date.
    utimesSync(this.pathOf(key), new Date(), mtime < 0 ? new Date(mtime) : mtime / 1000);
    const { mtimeMs, ctimeMs } = statSync(this.pathOf(key));
    return { mtime: mtimeMs, ctime: ctimeMs };
  }

  respell(key: string): void {
    let path = this.root;
    for (const name of key.split("/")) {
      path = join(path, name);
      const onDisk = spelledAsOnDisk(path);
      if (onDisk !== path) move(onDisk, path);
    }
  }

  /**
   * Maps names that this disk treats as one file to the same text. The first call tests whether the
   * disk ignores letter case and Unicode form.
   */
  readonly fold: Fold = (path) => {
    this.probed ??= this.probe();
    return this.probed(path);
  };

  /**
   * Whether the file at `key` is now a different one from `expected`. A file that has been deleted
   * does not count as changed, since no data can be lost there.
   */
  private hasChanged(key: string, expected: Stored | undefined): boolean {
    const present = this.stat(key);
    if (!present) return false;
    // The ctime is not compared, because `respell` or a desktop search indexer changes it too.
    return present.bytes !== expected?.bytes || present.mtime !== expected.mtime;
  }

  private pathOf(key: string): string {
    return this.root + sep + key;
  }

  private make(dir: string, mayLeave: boolean): string {
    let real = this.made.get(dir);
    if (real === undefined) {
      const path = join(this.make(splitName(dir).dir, mayLeave), posix.basename(dir));
      try {
        mkdirSync(path);
      } catch (error) {
        if (systemCode(error) !== "EEXIST") throw error;
      }
      real = realpathSync.native(path);
      this.made.set(dir, real);
    }
    if (dir !== "" && !mayLeave && !isWithin(this.root, real))
      throw new ThumbsError(
        "UNSAFE_OUTPUT",
        `${dir} is a link that leads out of the output folder; replace it with a folder`,
      );
    return real;
  }

  private probe(): Fold {
    const parent = nearestExisting(this.root);
    const made = mkdtempSync(join(parent, ".thumbs-\u00e9-"));
    const ignoresCase = existsSync(join(parent, basename(made).replace("thumbs", "THUMBS")));
    const ignoresForm = existsSync(join(parent, basename(made).normalize("NFD")));
    remove(made);
    return (path) => {
      const formed = ignoresForm ? path.normalize() : path;
      return ignoresCase ? formed.toLowerCase() : formed;
    };
  }
}

/**
 * Runs `create`. If the disk refuses the name, it throws an error that says what is wrong with it.
 */
function naming(key: string, create: () => void): void {
  try {
    create();
  } catch (error) {
    // Windows reports a name that is too long as ENOENT, so the length is checked here.
    if (key.split("/").some((part) => part.length > LONGEST_NAME))
      throw new ThumbsError(
        "NAME_TOO_LONG",
        `cannot write ${key}: name too long; shorten the source's name or --name`,
      );
    const character = NOT_PORTABLE.exec(key)?.[0];
    if (!character || !/^(ENOENT|EINVAL|EPERM|EILSEQ)$/.test(systemCode(error) ?? "")) throw error;
    const message = `cannot write ${key}: the output's disk allows no ${JSON.stringify(character)} in a name; rename the source or change --name`;
    throw new ThumbsError("BAD_NAME", message);
  }
}
