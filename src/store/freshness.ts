/** Which outputs need no work. A source's stamp decides; where that differs, its content does. */
import { type ContentReader, isSameStamp, type Stamp } from "../basics/stamp.ts";
import { CURRENT_DECODERS } from "../plan/input-formats.ts";
import { hasLateTokens, toPath } from "../plan/naming.ts";
import type { Target } from "../plan/targets.ts";
import type { Source } from "../sources/source.ts";
import { hashOfOutput, look } from "./folder.ts";
import type { Entry } from "./journal-format.ts";
import type { Store } from "./store.ts";

/** What an output depends on, besides its source's bytes and its recipe. */
export interface Conditions {
  /** The hash of the source's sidecar. */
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
  a.hash === b.hash || isSameStamp(a, b);

/** The entry for a target, if its output is still there as thumbs left it. */
export function intactEntry(
  store: Store,
  source: string,
  target: Target,
  conditions: Conditions,
): Entry | undefined {
  const { pattern } = target;
  const entry = hasLateTokens(pattern)
    ? store.journal
        .of(source)
        .find(
          (one) =>
            serves(one, target, conditions) &&
            toPath(pattern, one.output, one.details) === one.path,
        )
    : store.journal.at(pattern);
  if (entry?.source !== source || !serves(entry, target, conditions)) return undefined;
  const path = store.folder.pathOf(entry.path);
  const stats = look(path);
  if (!stats?.isFile() || stats.size !== entry.output.bytes) return undefined;
  if (stats.mtimeMs === entry.output.mtime) return entry;
  if (hashOfOutput(path, stats) !== entry.output.hash) return undefined;
  return store.amend(entry, { output: { ...entry.output, mtime: stats.mtimeMs } });
}

/** The entry, if it was made from the source as it is now. */
export async function madeFrom(
  store: Store,
  entry: Entry,
  source: Source,
  stamp: Stamp,
  hashOf: ContentReader,
): Promise<Entry | undefined> {
  if (entry.input.bytes !== stamp.bytes) return undefined;
  const isSame = isSameStamp(entry.input, stamp);
  if (isSame && (!stamp.sha256 || entry.input.sha256)) return entry;
  if (!isSame && (await hashOf(entry.input)) !== entry.input.hash) return undefined;
  // Another input's copy of the picture leaves the owner's stamp alone.
  const isOwn = store.owners.isOwn(entry, source);
  return isOwn ? store.amend(entry, { input: { ...entry.input, ...stamp } }) : entry;
}
