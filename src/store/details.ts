/**
 * Decides which details of a source, such as its caption and rating, the journal keeps. The journal
 * lies in a folder that people publish, so it holds a caption only if the run publishes that
 * caption anyway.
 */
import { isInShard, type Share } from "../basics/hash.ts";
import type { Stamp } from "../basics/stamp.ts";
import type { Details } from "../image/job.ts";
import type { Journal } from "./journal.ts";
import type { Described } from "./journal-format.ts";
import { markOf } from "./marks.ts";
import type { Store } from "./store.ts";

/** Wraps details that have just been read from a source, and so are complete. */
export const described = (details: Details | undefined): Described => ({
  details,
  isRatingKnown: true,
  isCaptionWithheld: undefined,
});

export function withoutCaption(record: Described): Described {
  const { caption, ...details } = record.details ?? {};
  return caption === undefined ? record : { ...record, details, isCaptionWithheld: true };
}

/** Removes every caption that is not in `published` from the journal's entries. */
export function withholdCaptions(store: Store, published: Set<string>, shard?: Share): void {
  if (store.isJournalApart || store.journal.captions.size === 0) return;
  for (const entry of store.journal.entries()) {
    const caption = entry.details?.caption;
    if (caption !== undefined && !published.has(caption) && isInShard(entry.source, shard))
      store.amend(entry, withoutCaption(entry));
  }
}

/**
 * A photo that a rating or date filter left out. It has no output and so no journal entry, and is
 * recorded in a journal note instead.
 */
export interface LeftOutPhoto extends Pick<Details, "rating" | "taken"> {
  stamp: Stamp;
  /** The hash of its XMP sidecar. */
  sidecar?: string;
}

/**
 * Returns what an earlier run recorded about a source that it left out, if anything. The record is
 * stored under a hash of the source's name, so that the journal does not reveal which photos were
 * left out.
 */
export function leftOutPhoto(journal: Journal, source: string): LeftOutPhoto | undefined {
  const text = journal.noteOn("left out", markOf(source));
  return text && JSON.parse(text);
}

/** Records that a source was left out. Without `photo`, it deletes that record. */
export function noteLeftOut(journal: Journal, source: string, photo?: LeftOutPhoto): void {
  journal.note("left out", markOf(source), photo && JSON.stringify(photo));
}

/** Deletes the records of left-out photos, except those of `sources`. */
export function forgetLeftOut(journal: Journal, sources: Set<string>): void {
  const kept = new Set([...sources].map(markOf));
  for (const { key } of journal.notesOn("left out"))
    if (!kept.has(key)) journal.note("left out", key);
}
