/**
 * Decides which outputs are up to date. A source is unchanged if its size, times and inode (its
 * stamp) are. If they differ, a hash of its content decides.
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
 * Whether the entry has the recipe, decoder version and sidecar that this target would be made with
 * now.
 */
export const serves = (entry: Entry, { key }: Target, conditions: OutputConditions): boolean =>
  entry.keys.includes(key) &&
  CURRENT_DECODERS.has(entry.decoder ?? "") &&
  entry.sidecar === conditions.sidecar &&
  Math.min(entry.input.width, entry.input.height) >= (conditions.minSize ?? 0);

/**
 * Whether two entries were made from the same version of a source. The stamps are compared too,
 * because a hash covers only the parts that were read, and another size may read other parts.
 */
export const isSameSourceVersion = ({ input: a }: Entry, { input: b }: Entry): boolean =>
  a === b || (a.hash !== "" && a.hash === b.hash) || isSameStamp(a, b);

/** Returns the newest entry of a source that lies at a target's path and passes `test`. */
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
 * Returns the entry if its output is still as thumbs left it. The file is read only if its times
 * cannot prove that, and only then is the answer a promise.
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
  // Every version of an output has its source's mtime under --keep-times, so only the ctime can
  // tell them apart. Earlier releases did not record it.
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
