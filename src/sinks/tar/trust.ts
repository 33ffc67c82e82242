/**
 * Decides whether a row can reuse the picture or the error that an earlier run stored in a shard.
 */
import { CURRENT_DECODERS } from "../../plan/input-formats.ts";
import type { Source } from "../../sources/source.ts";
import type { Origins, ShardOrigin } from "./origin.ts";
import type { ShardLine } from "./table.ts";

export interface Reuse {
  /**
   * True if this run would produce the stored picture or error again, provided that the source has
   * not changed.
   */
  isCurrent: boolean;
  /**
   * True if the source has not changed since the shard was written. A URL is assumed to be
   * unchanged, which saves a request.
   */
  isUnchanged: boolean;
  /**
   * True if the stored picture has the right size and format. If the row fails in this run, it then
   * keeps the stored picture.
   */
  isUsable: boolean;
  /**
   * True if the photo must still be checked against this run's `--min-rating`, `--since` and
   * `--until` before its stored picture is reused.
   */
  needsSelecting: boolean;
}

export type ReuseJudge = (line: ShardLine, source: Source) => Reuse;

/**
 * Returns a function that says what each row of a stored shard can reuse. The shard's options are
 * compared with this run's options only once, here.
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
   * For each of these error codes: whether the setting that caused the error has changed. If so, a
   * row that is stored with that error is tried again.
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
    // A source with the same id as in the stored line may still be a different picture. The same
    // URL is always the same source. The same relative path is the same source only if the shard
    // was not made from another input.
    const isSameSource = line.url !== undefined || relation.of(line.source) !== "other";
    return {
      isCurrent: isLargeEnough && isOfThisRenderer && !outdated.has(line.key),
      isUnchanged,
      isUsable: isLargeEnough && isSameSource && hasSameRecipe,
      needsSelecting: now.selection !== undefined && !hasSameSelection,
    };
  };
}
