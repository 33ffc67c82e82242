/** Decides whether a file may be replaced or pruned. Every write and removal asks here first. */
import type { Failure } from "../basics/errors.ts";

/** What was found at an output's path. */
export type Found =
  | "nothing"
  /** The file already has the bytes that are about to be written. */
  | "same bytes"
  /** The file is empty or holds only the start of those bytes, as after a power cut. */
  | "cut-off copy"
  | "our output"
  | "edited output"
  | "unknown file"
  | "folder";

/** The reasons to suspect that a file is someone's original, each with its part of the message. */
const SIGNS_OF_ORIGINAL = {
  "among inputs": "is among the inputs",
  "other photo": "is a photo that was taken at another time than the source",
  larger: "is a larger picture that thumbs has no record of making",
  "full size": "is a large photo with a capture time that its replacement would lack",
  "no copy": "is not a smaller copy of the source",
  unreadable: "is a picture that thumbs cannot read",
};

export type SignOfOriginal = keyof typeof SIGNS_OF_ORIGINAL;

export interface FileFacts {
  found: Found;
  /** The file is one of this run's sources, perhaps under another path. */
  isSource?: boolean;
  /** The journal says that the file was made from a picture of another input. */
  isOfOtherInput?: boolean;
  /** The file lies in an input folder. */
  isAmongOriginals?: boolean;
  /**
   * A reason, found in the file's header, to suspect that it is an original. The header is read
   * only for an unknown file or an edited output.
   */
  sign?: SignOfOriginal;
  force?: boolean;
}

/**
 * "allow" lets the file be replaced or pruned. "adopt" keeps the file and records it as an output.
 * A `Failure` is a refusal. Its message has no subject, because the caller puts the file's name in
 * front of it.
 */
export type Verdict = "allow" | "adopt" | Failure;

export function verdict(intent: "replace" | "prune", facts: FileFacts): Verdict {
  const { found, isSource, isOfOtherInput } = facts;
  const replaces = intent === "replace";
  const force = replaces && facts.force;
  if (isSource) {
    const message = "is a source, and sources are never replaced; choose another output name";
    return { code: "UNSAFE_OUTPUT", message };
  }
  if (replaces && (found === "nothing" || found === "cut-off copy")) return "allow";
  if (replaces && found === "same bytes") return "adopt";
  if (found === "folder")
    return { code: "OUTPUT_EXISTS", message: "is a folder; move it or choose another output name" };
  if (found === "our output") {
    if (!isOfOtherInput || force) return "allow";
    const message =
      "was made from another input's picture; use another output folder, or pass --force to replace it. If the two inputs are really one, also give every run the same --input-id";
    return { code: "NAME_COLLISION", message };
  }
  const sign = facts.isAmongOriginals ? "among inputs" : facts.sign;
  if (sign) {
    const message = `${SIGNS_OF_ORIGINAL[sign]}, so it may be an original; move or delete it`;
    return { code: "UNSAFE_OUTPUT", message };
  }
  if (force) return "allow";
  const cause =
    found === "edited output"
      ? "has been edited since thumbs made it"
      : "exists, and thumbs has no record of making it";
  return { code: "OUTPUT_EXISTS", message: `${cause}; --force replaces it` };
}
