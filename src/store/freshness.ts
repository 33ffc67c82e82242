/** Which outputs need no work. A source's stamp decides; where that differs, its content does. */
import { type ContentReader, isSameStamp, type Stamp } from "../basics/stamp.ts";
import { CURRENT_DECODERS } from "../plan/input-formats.ts";
import { hasLateTokens, toPath } from "../plan/naming.ts";
import type { Target } from "../plan/targets.ts";
import type { Journal } from "./journal.ts";
import type { Entry } from "./journal-format.ts";
import { isAsWritten } from "./storage.ts";
import type { Store } from "./store.ts";

/** What an output depends on, besides its source's bytes and its recipe. */
export interface Conditions {
  /** The version of the source's sidecar. */
  sidecar?: string;
  minSize?: number;
}

/** Whether rendering the entry's source for this target would give the entry's output. */
export const serves = (entry: Entry, { key }: Target, conditions: Conditions): boolean =>
  entry.keys.includes(key) &&
  CURRENT_DECODERS.has(entry.decoder ?? "") &&
  entry.sidecar === conditions.sidecar &&
  Math.min(entry.input.width, entry.input.height) >= (conditions.minSize ?? 0);

/** Hashes of one file differ where other parts of it were read, as for a larger preview. */
export const isSameSourceVersion = ({ input: a }: Entry, { input: b }: Entry): boolean =>
  a === b || (a.hash !== "" && a.hash === b.hash) || isSameStamp(a, b);

/** The entry that serves a source's target. */
export function entryFor(
  journal: Journal,
  source: string,
  target: Target,
  conditions: Conditions,
): Entry | undefined {
  const { pattern } = target;
  const fits = (entry: Entry): boolean =>
    entry.source === source && serves(entry, target, conditions);
  if (hasLateTokens(pattern))
    return journal
      .of(source)
      .find((entry) => fits(entry) && toPath(pattern, entry.output, entry.details) === entry.path);
  const entry = journal.at(pattern);
  return entry && fits(entry) ? entry : undefined;
}

/** The entry, if its output is still as thumbs left it. Only an output with a new time is read. */
export function ifIntact(
  store: Store,
  entry: Entry,
): Entry | undefined | Promise<Entry | undefined> {
  const { path, output } = entry;
  const stored = store.storage.stat(path);
  if (stored?.bytes !== output.bytes) return undefined;
  if (isAsWritten(stored, output)) return entry;
  const { mtime, etag } = stored;
  return store.guard
    .hashOf(path, stored)
    .then((hash) =>
      hash.startsWith(output.hash)
        ? store.amend(entry, { output: { ...output, mtime, etag } })
        : undefined,
    );
}

/** Whether an entry was made from a source as it is now. */
export const isMadeFrom = async (
  { input }: Entry,
  stamp: Stamp,
  hashOf: ContentReader,
): Promise<boolean> =>
  isSameStamp(input, stamp) ||
  (input.bytes === stamp.bytes && input.hash !== "" && (await hashOf(input)) === input.hash);
