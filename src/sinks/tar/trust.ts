/** Decides how much of a stored shard's work on a row can be reused. */
import { CURRENT_DECODERS } from "../../plan/input-formats.ts";
import type { Source } from "../../sources/source.ts";
import type { Origins, ShardOrigin } from "./origin.ts";
import type { ShardLine } from "./table.ts";

export interface Reuse {
  /** If the source has the same bytes, this run would give the stored picture or error again. */
  isCurrent: boolean;
  /** The source has not changed. A URL is assumed to be unchanged, which saves a request. */
  isUnchanged: boolean;
  /** The stored picture has the right size and format, so the row keeps it if it fails now. */
  isUsable: boolean;
  /** The picture has not yet been tested against this run's `--min-rating`, `--since` and `--until`. */
  needsSelecting: boolean;
}

export type ReuseJudge = (line: ShardLine, source: Source) => Reuse;

/**
 * Compares a stored shard's options with this run's once, and returns a function that judges each
 * of its rows.
 */
export function reuseJudge(
  earlier: ShardOrigin,
  now: ShardOrigin,
  origins: Origins,
  { force, dedupe, minSize = 0 }: { force: boolean; dedupe: boolean; minSize?: number },
): ReuseJudge {
  const hasSameStamps = now.stamps !== undefined && now.stamps === earlier.stamps;
  const hasSameLimits = earlier.options === now.options;
  const hasSameSelection = earlier.selection === now.selection;
  const hasSamePictures = origins.hasSamePictures(earlier, now);
  const hasSameRecipe = hasSamePictures || origins.hasSameRecipe(earlier, now);
  const isOfThisRenderer =
    !force && hasSamePictures && earlier.decoders.every((decoder) => CURRENT_DECODERS.has(decoder));
  const outdated = new Set(earlier.outdated);
  const relation = origins.relationTo(earlier);
  /**
   * A stored error with one of these codes is retried if the setting that caused it has changed.
   */
  const mayHavePassed: Record<string, boolean> = {
    HTTP_STATUS: earlier.access !== now.access,
    DUPLICATE: !dedupe,
    NOT_SELECTED: !hasSameSelection,
  };

  return (line, source) => {
    const isUnchanged = !source.version || hasSameStamps;
    if (line.status !== "done") {
      const isSettled = !line.retry && !mayHavePassed[line.error_code];
      const isCurrent = isSettled && hasSameLimits && isOfThisRenderer;
      return { isCurrent, isUnchanged, isUsable: false, needsSelecting: false };
    }
    const isLargeEnough =
      hasSameLimits || Math.min(line.original_width, line.original_height) >= minSize;
    // A URL names the same picture in every input, but a relative path does not.
    const isSameSource = line.url !== undefined || relation.of(line.source) !== "other";
    return {
      isCurrent: isLargeEnough && isOfThisRenderer && !outdated.has(line.key),
      isUnchanged,
      isUsable: isLargeEnough && isSameSource && hasSameRecipe,
      needsSelecting: now.selection !== undefined && !hasSameSelection,
    };
  };
}
