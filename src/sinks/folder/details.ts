/**
 * Decides whether a source's details (rating, capture time and caption) can be taken from the
 * journal, which records what earlier runs made. If they cannot, the source's header has to be read
 * again. This module also applies the rating and date filters to the stored details.
 */
import { SCHEME } from "../../basics/paths.ts";
import type { Stamp } from "../../basics/stamp.ts";
import type { Details } from "../../image/job.ts";
import { type Selection, whyLeftOut } from "../../plan/select.ts";
import type { Target } from "../../plan/targets.ts";
import type { Source } from "../../sources/source.ts";
import { leftOutPhoto, noteLeftOut, withoutCaption } from "../../store/details.ts";
import type { Described, Entry } from "../../store/journal-format.ts";
import type { Store } from "../../store/store.ts";
import type { Ending, Recalled } from "../sink.ts";

export interface DetailOptions {
  select?: Selection;
  gallery: boolean;
  dryRun: boolean;
  /** False if nobody will see the details in the results, as in a command without `--json`. */
  showsDetails?: boolean;
}

const isLocal = ({ location }: Source): boolean => location !== undefined && !SCHEME.test(location);

const holdsCaption = ({ recipe }: Target): boolean =>
  recipe.metadata === "details" || recipe.metadata === "all";

export class DetailRules {
  /** The captions that this run shows in its gallery or writes into its outputs. */
  readonly published = new Set<string>();

  constructor(
    private readonly store: Store,
    private readonly options: DetailOptions,
  ) {}

  /**
   * Whether the source's header must be read again, because its journal entry lacks a rating or
   * caption that this run needs. If the details are needed only for the reported result, a remote
   * source is not fetched for them.
   */
  areLacking({ isRatingKnown, isCaptionWithheld }: Described, source: Source): boolean {
    if (isRatingKnown && !isCaptionWithheld) return false;
    const { select, gallery, showsDetails = true } = this.options;
    if (showsDetails && isLocal(source)) return true;
    return Boolean((!isRatingKnown && select) || (isCaptionWithheld && gallery));
  }

  /**
   * Whether the source's header must be read to plan the run. A dry run renders nothing, so only
   * the header can tell it whether a rating or date filter leaves the source out.
   */
  areNeededToPlan({ location }: Source): boolean {
    return Boolean(this.options.dryRun && this.options.select && location);
  }

  /**
   * Returns a "skipped" outcome if the filters reject these details. The outcome is valid only
   * while the source file still matches `stamp` (its size, times and inode).
   */
  skipFor(details: Details | undefined, stamp: Stamp): Recalled | undefined {
    const error = this.options.select && whyLeftOut(details, this.options.select);
    return error && { kind: "failed", error, details, stamp, ifUnchanged: true };
  }

  /**
   * Returns a "skipped" outcome if an earlier run left the source out, and this run's filters also
   * reject the details that were stored then.
   */
  recallSkip({ id }: Source, sidecar: string | undefined): Recalled | undefined {
    const photo = this.options.select && leftOutPhoto(this.store.journal, id);
    return photo && photo.sidecar === sidecar ? this.skipFor(photo, photo.stamp) : undefined;
  }

  /** Remembers a source that the filters left out, so that the next run need not read it. */
  noteEnding({ id }: Source, sidecar: string | undefined, ending: Ending): void {
    if (!this.options.select || this.options.dryRun || !ending.stamp) return;
    const isLeftOut = ending.kind === "failed" && ending.error.code === "NOT_SELECTED";
    const { rating, taken } = (isLeftOut && ending.details) || {};
    const photo = { stamp: ending.stamp, sidecar, rating, taken };
    noteLeftOut(this.store.journal, id, isLeftOut ? photo : undefined);
  }

  /**
   * Returns the details to store in the journal. The journal may be published with the outputs, so
   * the caption is removed, unless the journal is kept elsewhere or this run publishes the caption
   * anyway.
   */
  forJournal(record: Described, targets: Target[]): Described {
    return this.store.isJournalApart || this.publishes(targets) ? record : withoutCaption(record);
  }

  /**
   * Stores the details in a journal entry, and returns the up-to-date entry. Nothing is written
   * unless the entry's `isRatingKnown` or `isCaptionWithheld` flag would change.
   */
  update(entry: Entry, record: Described, targets: Target[]): Entry {
    const stored = this.forJournal(record, targets);
    const isSame =
      stored.isRatingKnown === entry.isRatingKnown &&
      stored.isCaptionWithheld === entry.isCaptionWithheld;
    return isSame ? entry : this.store.amend(entry, stored);
  }

  notePublished(details: Details | undefined, targets: Target[]): void {
    if (details?.caption && this.publishes(targets)) this.published.add(details.caption);
  }

  private publishes(targets: Target[]): boolean {
    return this.options.gallery || targets.some(holdsCaption);
  }
}
