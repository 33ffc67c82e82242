/**
 * Tracks which source has claimed each output name during one pass over the input, so that two
 * sources never write the same file.
 */
import { type Failure, ThumbsError } from "../../basics/errors.ts";
import { looseName, STATE_FOLDER, splitName, staysInside } from "../../basics/paths.ts";
import { Claims, hasLateTokens, hasToken, showPattern, toPath } from "../../plan/naming.ts";
import type { Target } from "../../plan/targets.ts";
import type { Entry } from "../../store/journal-format.ts";
import type { Store } from "../../store/store.ts";

const IN_STATE_FOLDER = new RegExp(`^\\${STATE_FOLDER}/`, "i");

const collision = (message: string): Failure => ({ code: "NAME_COLLISION", message });

/**
 * Records who has claimed each output name. The claimant is a string, normally the source's id. If
 * output names are built from a table's cells, the claimant also includes the row number, as in
 * "row 7 (a.jpg)".
 */
export class OutputNames {
  private readonly paths: Claims;
  /**
   * Claims on names that still hold a token such as {width}. The final name is unknown until the
   * output is rendered, so the unfilled pattern is claimed instead.
   */
  private readonly patterns: Claims;

  constructor(
    private readonly store: Store,
    private readonly isNamedByColumn: boolean,
  ) {
    this.paths = new Claims(store.storage.fold);
    this.patterns = new Claims(store.storage.fold);
  }

  /**
   * Returns the claimant of a path. If the file system ignores letter case, so does this lookup.
   */
  ownerOf(path: string): string | undefined {
    return this.paths.ownerOf(path);
  }

  /**
   * Claims a source's output names before rendering, where they are already known. Returns a
   * failure if a name is not allowed or is already taken.
   */
  reserve(source: string, claimant: string, targets: Target[]): Failure | undefined {
    for (const [index, { pattern }] of targets.entries()) {
      if (!staysInside(pattern) || IN_STATE_FOLDER.test(pattern)) {
        const message = `its output would be ${showPattern(pattern)}, which lies outside the output folder or in ${STATE_FOLDER}; rename it or change --name`;
        return { code: "BAD_NAME", message };
      }
      const isLate = hasLateTokens(pattern);
      if (!isLate && targets.findIndex((other) => other.pattern === pattern) < index)
        return collision(
          `two outputs of ${claimant} would both become ${pattern}; add {size} or {preset} to --name`,
        );
      if (isLate && hasToken(pattern, "hash")) continue;
      if (isLate && hasToken(pattern, "date")) {
        // With {date}, two photos of the same name clash only if they were taken on the same day,
        // and the day is not known before rendering. So claim only the paths that this source got
        // in earlier runs, to stop another source from taking those paths.
        const pathOf = ({ output, details }: Entry): string => toPath(pattern, output, details);
        for (const { path } of this.store.journal.matching(source, pathOf))
          this.paths.claim(path, claimant);
        continue;
      }
      const rival = (isLate ? this.patterns : this.paths).claim(pattern, claimant);
      if (rival !== undefined)
        return collision(
          `${rival} and ${claimant} would both become ${showPattern(pattern)}; ${this.remedy(rival, claimant)}`,
        );
    }
    return undefined;
  }

  /**
   * Claims an output's final path, after rendering. Throws if another source has claimed the path,
   * unless `mayBeShared` is set. Only copies of the same picture may share a path.
   */
  claim(path: string, claimant: string, mayBeShared: boolean | undefined): void {
    const rival = this.paths.claim(path, claimant);
    if (rival === undefined || mayBeShared) return;
    const message = `${path} is already the output of ${rival}; ${this.remedy(rival, claimant)}`;
    throw new ThumbsError("NAME_COLLISION", message);
  }

  /**
   * Returns advice on how to fix a name clash between two sources. It suggests a `--name` token
   * that would tell them apart, such as {dir} if they are in different folders.
   */
  private remedy(first: string, second: string): string {
    if (this.isNamedByColumn) return "give each row its own value, or add {name} to --name";
    const [a, b] = [first, second].map((id) => splitName(looseName(id)));
    if (a.dir !== b.dir) return "add {dir} or {hash} to --name";
    if (a.name !== b.name) return "add {name} or {hash} to --name";
    if (a.extension !== b.extension) return "add {srcext} to --name";
    return "rename one of them, or add {hash} to --name";
  }
}
