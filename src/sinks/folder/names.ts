/** Who has which output name in a pass. Nothing else changes that. */
import { type Failure, ThumbsError } from "../../basics/errors.ts";
import { STATE_FOLDER, staysInside } from "../../basics/paths.ts";
import { Claims, hasLateTokens, hasToken, showPattern, toPath } from "../../plan/naming.ts";
import type { Target } from "../../plan/targets.ts";
import type { Store } from "../../store/store.ts";

const IN_STATE_FOLDER = new RegExp(`^\\${STATE_FOLDER}/`, "i");

const collision = (message: string): Failure => ({ code: "NAME_COLLISION", message });

export class OutputNames {
  private readonly paths: Claims;
  /** A name with {width} is unknown until rendered, so its template is compared. */
  private readonly templates: Claims;

  constructor(private readonly store: Store) {
    this.paths = new Claims(store.storage.fold);
    this.templates = new Claims(store.storage.fold);
  }

  /** Who has a name, perhaps in another letter case. */
  ownerOf(path: string): string | undefined {
    return this.paths.ownerOf(path);
  }

  /** Takes a source's names as far as they are known before any work. Gives why it cannot. */
  reserve(claimant: string, targets: Target[]): Failure | undefined {
    for (const [index, { pattern }] of targets.entries()) {
      if (!staysInside(pattern) || IN_STATE_FOLDER.test(pattern))
        return { code: "BAD_NAME", message: `its output cannot be called ${showPattern(pattern)}` };
      const isLate = hasLateTokens(pattern);
      if (!isLate && targets.findIndex((other) => other.pattern === pattern) < index)
        return collision(`two variants of ${claimant} would both become ${pattern}`);
      if (isLate && hasToken(pattern, "hash")) continue;
      if (isLate && hasToken(pattern, "date")) {
        // Namesakes collide only if taken on one day, and then the first to have had the name keeps it.
        for (const { path, output, details } of this.store.journal.of(claimant))
          if (toPath(pattern, output, details) === path) this.paths.claim(path, claimant);
        continue;
      }
      const rival = (isLate ? this.templates : this.paths).claim(pattern, claimant);
      if (rival !== undefined)
        return collision(`${rival} and ${claimant} would both become ${showPattern(pattern)}`);
    }
    return undefined;
  }

  /** Takes a name that has become known. Only copies of one picture may share it. */
  claim(path: string, claimant: string, mayBeShared: boolean | undefined): void {
    const rival = this.paths.claim(path, claimant);
    if (rival !== undefined && !mayBeShared)
      throw new ThumbsError("NAME_COLLISION", `${path} is already the output of ${rival}`);
  }
}
