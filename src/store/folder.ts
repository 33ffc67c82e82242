/** The output folder on disk, and the checks that keep writes inside it. */
import {
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmdirSync,
  type Stats,
} from "node:fs";
import { basename, join, sep } from "node:path";
import { systemCode, ThumbsError } from "../basics/errors.ts";
import { shortHash } from "../basics/hash.ts";
import { isWithin, nearestExisting, realPathOf } from "../basics/paths.ts";
import type { Fold } from "../plan/naming.ts";

/** No output is this large, so such a file is not worth reading to see whether it is one. */
const LARGEST_OUTPUT = 2 ** 31 - 1;

/** Undefined for whatever cannot be reached. */
export function look(path: string, stat = lstatSync): Stats | undefined {
  try {
    return stat(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

export const hashOfOutput = (path: string, stats: Stats): string =>
  stats.isFile() && stats.size <= LARGEST_OUTPUT ? shortHash(readFileSync(path)) : "";

export class OutputFolder {
  readonly root: string;
  private readonly made = new Map<string, string>();
  private probed?: Fold;

  constructor(path: string) {
    this.root = realPathOf(path);
    this.made.set("", this.root);
    if (look(this.root)?.isDirectory() === false) {
      throw new ThumbsError("BAD_OUTPUT", `output: expected a folder, got the file ${path}`);
    }
  }

  pathOf(relative: string): string {
    return this.root + sep + relative;
  }

  /** Makes a subfolder and gives its real path. A link may lead out only if `mayLeave`. */
  make(dir: string, mayLeave: boolean): string {
    let real = this.made.get(dir);
    if (real === undefined) {
      const slash = dir.lastIndexOf("/");
      const path = join(
        this.make(dir.slice(0, Math.max(slash, 0)), mayLeave),
        dir.slice(slash + 1),
      );
      try {
        mkdirSync(path);
      } catch (error) {
        if (systemCode(error) !== "EEXIST") throw error;
      }
      real = realpathSync.native(path);
      this.made.set(dir, real);
    }
    if (dir !== "" && !mayLeave && !isWithin(this.root, real)) {
      throw new ThumbsError(
        "UNSAFE_OUTPUT",
        `${dir} is a link that leads out of the output folder`,
      );
    }
    return real;
  }

  /** Asks the file system, once and only if needed, which names it takes for the same. */
  readonly fold: Fold = (path) => {
    this.probed ??= this.probe();
    return this.probed(path);
  };

  private probe(): Fold {
    const parent = nearestExisting(this.root);
    const made = mkdtempSync(join(parent, ".thumbs-\u00e9-"));
    const ignoresCase = existsSync(join(parent, basename(made).replace("thumbs", "THUMBS")));
    const ignoresForm = existsSync(join(parent, basename(made).normalize("NFD")));
    rmdirSync(made);
    return (path) => {
      const formed = ignoresForm ? path.normalize() : path;
      return ignoresCase ? formed.toLowerCase() : formed;
    };
  }
}
