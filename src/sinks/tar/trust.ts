/** How far what a stored shard holds for a row can be relied on. */
import { CURRENT_DECODERS } from "../../plan/input-formats.ts";
import type { Source } from "../../sources/source.ts";
import type { Held } from "./holdings.ts";
import type { Origin, Origins } from "./origin.ts";

export interface Trust {
  /** It is what the same bytes would come to now. */
  isCurrent: boolean;
  /** The source is known to have those bytes still. A URL is not asked again. */
  isUnchanged: boolean;
  /** Its picture is of the size and kind asked for, and will do should the row fail. */
  isUsable: boolean;
}

interface Circumstances {
  now: Origin;
  origins: Origins;
  isOutdated: boolean;
  force: boolean;
  dedupe: boolean;
  minSize?: number;
}

export function trustIn(
  { line, origin }: Held,
  source: Source,
  { now, origins, isOutdated, force, dedupe, minSize = 0 }: Circumstances,
): Trust {
  const isUnchanged = !source.version || (now.stamps !== undefined && now.stamps === origin.stamps);
  const hasSameLimits = origin.options === now.options;
  const hasSamePictures = origins.hasSamePictures(origin, now);
  const isOfThisRenderer =
    !force && hasSamePictures && origin.decoders.every((decoder) => CURRENT_DECODERS.has(decoder));
  if (line.status !== "done") {
    const mayHaveAccess = line.error_code === "HTTP_STATUS" && origin.access !== now.access;
    const isSettled = !line.retry && !mayHaveAccess && (dedupe || line.error_code !== "DUPLICATE");
    return {
      isCurrent: isSettled && hasSameLimits && isOfThisRenderer,
      isUnchanged,
      isUsable: false,
    };
  }
  const isLargeEnough =
    hasSameLimits || Math.min(line.original_width, line.original_height) >= minSize;
  // A file's name says which picture it is only within one input.
  const isSameSource = line.url !== undefined || origins.kinshipOf(origin) !== "other";
  return {
    isCurrent: isLargeEnough && isOfThisRenderer && !isOutdated,
    isUnchanged,
    isUsable: isLargeEnough && isSameSource && (hasSamePictures || origin.recipe === now.recipe),
  };
}
