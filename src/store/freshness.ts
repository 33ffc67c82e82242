/** Which outputs need no work. Size and mtime decide; where only mtimes differ, content does. */
import { createReadStream, type Stats } from "node:fs";
import { contentHasher, trustedTime } from "../model/hash.ts";
import { isOpen, toPath } from "../model/naming.ts";
import type { Target } from "../model/plan.ts";
import type { Validators } from "../model/types.ts";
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
  const path = store.folder.pathOf(entry.path);
  const stats = look(path);
  if (!stats?.isFile() || stats.size !== entry.output.bytes) return undefined;
  if (stats.mtimeMs === entry.output.mtime) return entry;
  if (hashOfOutput(path, stats) !== entry.output.hash) return undefined;
  return store.amend(entry, { output: { ...entry.output, mtime: stats.mtimeMs } });
}

/** Those of `entries` that were made from the file as it is now. `validators` come with a download. */
export async function madeFrom(
  store: Store,
  entries: (Entry | undefined)[],
  file: { path: string; stats: Stats; validators?: Validators },
): Promise<(Entry | undefined)[]> {
  const { path, stats, validators } = file;
  const sameSize = entries.map((entry) => (entry?.input.bytes === stats.size ? entry : undefined));
  if (sameSize.every((entry) => !entry || (entry.input.mtime === stats.mtimeMs && !validators)))
    return sameSize;

  const mtime = trustedTime(stats.mtimeMs, Date.now());
  const hasher = contentHasher();
  for await (const piece of createReadStream(path, {
    highWaterMark: Math.min(stats.size + 1, 1 << 20),
  })) {
    hasher.update(piece);
  }
  const hash = hasher.digest();
  return sameSize.map((entry) =>
    entry?.input.hash === hash
      ? store.amend(entry, { input: { ...entry.input, mtime }, validators })
      : undefined,
  );
}
