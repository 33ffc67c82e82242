import { asCompleted, yielder } from "../basics/as-completed.ts";
import { addTo } from "../basics/collections.ts";
import { isWithin, staysInside } from "../basics/paths.ts";
import type { Entry } from "./journal-format.ts";
import { historyOf, type Store } from "./store.ts";
import { verdict } from "./verdict.ts";

/** How many outputs are removed in parallel. In a bucket, each removal is a slow request. */
const REMOVALS_AT_ONCE = 32;

/**
 * Removes the obsolete outputs that are unedited, and returns their paths. A dry run only returns
 * the paths.
 */
export async function prune(
  store: Store,
  isObsolete: (entry: Entry) => boolean,
): Promise<string[]> {
  const { storage, journal, guard, options } = store;
  const pause = yielder();
  const candidates = new Map<string, Entry[]>();
  // The paths of shared outputs that are still needed. Copies of one picture can share an output,
  // which must stay as long as any of the copies needs it.
  const wanted = new Set<string>();
  for (const entry of journal.entries()) {
    await pause();
    if (entry.keys.length === 0) continue;
    if (isObsolete(entry)) addTo(candidates, entry.path, entry);
    else if (entry.mayBeShared) wanted.add(entry.path);
  }

  async function removeIfAllowed([key, entries]: [string, Entry[]]): Promise<string | undefined> {
    const stored = staysInside(key) ? storage.stat(key) : undefined;
    if (!stored || !isWithin(storage.root, storage.locate(key))) return undefined;
    const found = await guard.inspect(key, historyOf(entries[0]));
    const facts = { found, isOfOtherInput: wanted.has(key), isSource: guard.isSource(key) };
    if (verdict("prune", facts) !== "allow") return undefined;
    if (options.dryRun) return key;
    await storage.remove(key, stored);
    for (const entry of entries) journal.forget(entry);
    return key;
  }

  const pruned: string[] = [];
  const stop = new AbortController();
  for await (const key of asCompleted(
    [...candidates],
    () => REMOVALS_AT_ONCE,
    removeIfAllowed,
    stop,
  ))
    if (key !== undefined) pruned.push(key);
  // When outputs lie beside their sources, the folders are the user's, so empty ones stay.
  if (!options.dryRun && !store.isInPlace) storage.removeEmptyFolders?.(pruned);
  return pruned.sort();
}
