/** Tracks which source has claimed each output name in a pass, so that two never write the same file. */
import { type Failure, ThumbsError } from "../../basics/errors.ts";
import { looseName, STATE_FOLDER, splitName, staysInside } from "../../basics/paths.ts";
import { Claims, hasLateTokens, hasToken, showPattern, toPath } from "../../plan/naming.ts";
import type { Target } from "../../plan/targets.ts";
import type { Entry } from "../../store/journal-format.ts";
import type { Store } from "../../store/store.ts";

const IN_STATE_FOLDER = new RegExp(`^\\${STATE_FOLDER}/`, "i");

const collision = (message: string): Failure => ({ code: "NAME_COLLISION", message });

/** A claimant is a source's id, or for a name made from a table's cell, "row 7 (the source's id)". */
export class OutputNames {
  private readonly paths: Claims;
  /** A name with {width} is unknown until it is rendered, so its pattern is claimed instead. */
  private readonly patterns: Claims;

  constructor(
    private readonly store: Store,
    private readonly isNamedByColumn: boolean,
  ) {
    this.paths = new Claims(store.storage.fold);
    this.patterns = new Claims(store.storage.fold);
  }

  /** Returns the claimant of a path, also in another letter case if the disk ignores case. */
  ownerOf(path: string): string | undefined {
    return this.paths.ownerOf(path);
  }

  /** Claims a source's names as far as they are known before rendering. Returns a failure on a clash. */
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
        // Photos of the same name clash only if taken on one day. The one that had the name keeps it.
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

  /** Claims a name that rendering has completed. Only copies of one picture may share a name. */
  claim(path: string, claimant: string, mayBeShared: boolean | undefined): void {
    const rival = this.paths.claim(path, claimant);
    if (rival === undefined || mayBeShared) return;
    const message = `${path} is already the output of ${rival}; ${this.remedy(rival, claimant)}`;
    throw new ThumbsError("NAME_COLLISION", message);
  }

  /** Says what would tell two clashing sources apart: the part in which their own paths differ. */
  private remedy(first: string, second: string): string {
    if (this.isNamedByColumn) return "give each row its own value, or add {name} to --name";
    const [a, b] = [first, second].map((id) => splitName(looseName(id)));
    if (a.dir !== b.dir) return "add {dir} or {hash} to --name";
    if (a.name !== b.name) return "add {name} or {hash} to --name";
    if (a.extension !== b.extension) return "add {srcext} to --name";
    return "rename one of them, or add {hash} to --name";
  }
}
