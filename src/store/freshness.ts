/** Which outputs need no work. Size and mtime decide; where only mtimes differ, content does. */
import { hashOfParts } from "../basics/stamp.ts";
import { CURRENT_DECODERS } from "../image/decoders/table.ts";
import { isOpen, toPath } from "../plan/naming.ts";
import type { Target } from "../plan/targets.ts";
import type { Acquired } from "../sources/source.ts";
import { hashOfOutput, look } from "./folder.ts";
import type { Entry } from "./journal-format.ts";
import type { Store } from "./store.ts";

/** The entry for a target, if its output is still there as thumbs left it. */
export function intactEntry(store: Store, source: string, target: Target): Entry | undefined {
  const { pattern, key } = target;
  const entry = isOpen(pattern)
    ? store.journal
        .of(source)
        .find(({ keys, path, output }) => keys.includes(key) && toPath(pattern, output) === path)
    : store.journal.at(pattern);
  if (entry?.source !== source || !entry.keys.includes(key)) return undefined;
  if (!CURRENT_DECODERS.has(entry.decoder ?? "")) return undefined;
  const path = store.folder.pathOf(entry.path);
  const stats = look(path);
  if (!stats?.isFile() || stats.size !== entry.output.bytes) return undefined;
  if (stats.mtimeMs === entry.output.mtime) return entry;
  if (hashOfOutput(path, stats) !== entry.output.hash) return undefined;
  return store.amend(entry, { output: { ...entry.output, mtime: stats.mtimeMs } });
}

/** The entry, if it was made from the file as it is now. */
export async function madeFrom(
  store: Store,
  entry: Entry | undefined,
  { path, stamp }: Acquired,
): Promise<Entry | undefined> {
  if (entry?.input.bytes !== stamp.bytes) return undefined;
  if (entry.input.mtime === stamp.mtime && stamp.mtime >= 0) return entry;
  const hash = await hashOfParts(path, entry.input.ranges ?? [[0, stamp.bytes]]);
  return hash === entry.input.hash
    ? store.amend(entry, { input: { ...entry.input, ...stamp } })
    : undefined;
}
