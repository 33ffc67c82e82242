/** May this file be replaced, or pruned? Nothing else decides it. */
import type { Failure } from "../basics/errors.ts";

/** What lies under an output's name. */
export type Found =
  | "nothing"
  /** The bytes that are about to be written. */
  | "same bytes"
  /** Empty, or the start of those bytes. */
  | "cut-off copy"
  | "our output"
  | "edited output"
  | "unknown file"
  | "folder";

export interface Facts {
  found: Found;
  /** It is a source, by its device and inode. */
  isSource?: boolean;
  /** The journal says that it was made from a picture of another input. */
  isOfOtherInput?: boolean;
  /** It lies in the input's own folder, or is among the sources. */
  isAmongOriginals?: boolean;
  /** It is a picture of over 2 megapixels, and larger than what would replace it. */
  isLargePicture?: boolean;
  force?: boolean;
}

/** A refusal's message follows the file's name. */
export type Verdict = "allow" | "adopt" | Failure;

export function verdict(intent: "replace" | "prune", facts: Facts): Verdict {
  const { found, isSource, isOfOtherInput, isAmongOriginals } = facts;
  const replaces = intent === "replace";
  const force = replaces && facts.force;
  if (isSource)
    return { code: "UNSAFE_OUTPUT", message: "is a source, and sources are never replaced" };
  if (replaces && (found === "nothing" || found === "cut-off copy")) return "allow";
  if (replaces && found === "same bytes") return "adopt";
  if (found === "folder") return { code: "OUTPUT_EXISTS", message: "is a folder" };
  if (found === "our output") {
    if (!isOfOtherInput || force) return "allow";
    const message =
      "is the output of another input's picture; use another output folder, or --force to replace it";
    return { code: "NAME_COLLISION", message };
  }
  if (isAmongOriginals) {
    const message = "is among the inputs and may be an original; move or delete it";
    return { code: "UNSAFE_OUTPUT", message };
  }
  if (facts.isLargePicture) {
    const message =
      "is a larger picture that thumbs did not make, so it may be an original; move or delete it";
    return { code: "UNSAFE_OUTPUT", message };
  }
  if (force) return "allow";
  const story =
    found === "edited output"
      ? "has been edited since thumbs made it"
      : "exists, and thumbs did not make it";
  return { code: "OUTPUT_EXISTS", message: `${story}; --force replaces it` };
}
