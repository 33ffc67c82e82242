/**
 * Decides which outputs are up to date. A source counts as unchanged if its stamp (its size, times
 * and inode) is the same as was recorded. If the stamp differs, a hash of the source's content
 * decides.
 */
import { type ContentReader, isSameStamp, type Stamp } from "../basics/stamp.ts";
import { CURRENT_DECODERS } from "../plan/input-formats.ts";
import { hasLateTokens, toPath } from "../plan/naming.ts";
import type { Target } from "../plan/targets.ts";
import type { Journal } from "./journal.ts";
import type { Entry } from "./journal-format.ts";
import { isAsWritten } from "./storage.ts";
import type { Store } from "./store.ts";

/** What an output depends on, besides its source's bytes and its recipe. */
export interface OutputConditions {
  /** The hash of the source's XMP sidecar. */
  sidecar?: string;
  minSize?: number;
}

/**
 * Whether a journal entry's output can serve as the wanted output (the `Target`). It must have been
 * made with the same recipe, decoder version and sidecar that would be used now. Its source must
 * also be at least `minSize` pixels on each side.
 */
export const serves = (entry: Entry, { key }: Target, conditions: OutputConditions): boolean =>
  entry.keys.includes(key) &&
  CURRENT_DECODERS.has(entry.decoder ?? "") &&
  entry.sidecar === conditions.sidecar &&
  Math.min(entry.input.width, entry.input.height) >= (conditions.minSize ?? 0);

/**
 * Whether two entries were made from the same version of a source, which is so if their hashes or
 * their stamps are equal. Stamps are compared too because one version can have two different
 * hashes. A hash covers only the parts of the file that were read, and rendering another size may
 * read other parts.
 */
export const isSameSourceVersion = ({ input: a }: Entry, { input: b }: Entry): boolean =>
  a === b || (a.hash !== "" && a.hash === b.hash) || isSameStamp(a, b);

/**
 * Returns the newest journal entry that was made from `source`, has the path that `pattern` gives,
 * and passes `test`.
 */
export function entryFor(
  journal: Journal,
  source: string,
  { pattern }: Target,
  test: (entry: Entry) => boolean,
): Entry | undefined {
  if (hasLateTokens(pattern))
    return journal
      .matching(source, ({ output, details }) => toPath(pattern, output, details))
      .find(test);
  const entry = journal.at(pattern);
  return entry?.source === source && test(entry) ? entry : undefined;
}

/**
 * Returns the entry if its output file is still as thumbs left it, or else undefined. The file is
 * hashed only if its times cannot prove that it is unchanged. Only in that case is the result a
 * promise.
 */
export function ifIntact(
  store: Store,
  entry: Entry,
  keepsTimes: boolean,
): Entry | undefined | Promise<Entry | undefined> {
  const { path, input, output } = entry;
  const stored = store.storage.stat(path);
  if (stored?.bytes !== output.bytes) return undefined;
  const { mtime, ctime, etag } = stored;
  // With --keep-times, every version of an output gets its source's mtime, so a matching mtime
  // proves nothing and the ctime must match too. Earlier releases did not record the ctime, so
  // their outputs are hashed instead.
  const hasKeptTime = keepsTimes || Math.abs(output.mtime - input.mtime) < 1;
  if (isAsWritten(stored, output) && (!hasKeptTime || output.ctime === ctime)) return entry;
  return store.guard
    .hashOf(path, stored)
    .then((hash) =>
      hash.startsWith(output.hash)
        ? store.amend(entry, { output: { ...output, mtime, ctime, etag } })
        : undefined,
    );
}

/**
 * Whether an entry was made from the bytes that the source has now. The source is read only if its
 * stamp has changed.
 */
export const isMadeFrom = async (
  { input }: Entry,
  stamp: Stamp,
  hashOf: ContentReader,
): Promise<boolean> =>
  isSameStamp(input, stamp) ||
  (input.bytes === stamp.bytes && input.hash !== "" && (await hashOf(input)) === input.hash);
