import { readdirSync, rmdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { yielder } from "../basics/as-completed.ts";
import { isWithin, realPathOf, staysInside } from "../basics/paths.ts";
import { look } from "./folder.ts";
import { inspect } from "./inspect.ts";
import type { Entry } from "./journal-format.ts";
import type { Store } from "./store.ts";
import { verdict } from "./verdict.ts";

/** Removes the outputs that are `unwanted`, where the verdict allows it. Gives their paths. */
export async function prune(
  store: Store,
  isUnwanted: (entry: Entry, root: string) => boolean,
  skipped: ReadonlySet<string>,
): Promise<string[]> {
  const { folder, journal, claims, owners, dryRun } = store;
  const pause = yielder();
  const candidates = new Map<string, Entry[]>();
  // Copies of one picture can share an output, which stays while any of them wants it.
  const wanted = new Set<string>();
  for (const entry of journal.entries()) {
    await pause();
    // A claimed name is in use, though perhaps in another letter case or by another source.
    const claimant = claims.ownerOf(entry.path);
    if (claimant !== undefined && !(claimant === entry.source && skipped.has(claimant))) continue;
    const root = owners.rootOf(entry.owner);
    if (root === undefined || !isUnwanted(entry, root)) wanted.add(entry.path);
    else candidates.set(entry.path, [...(candidates.get(entry.path) ?? []), entry]);
  }

  const pruned: string[] = [];
  for (const [name, entries] of candidates) {
    await pause();
    const path = folder.pathOf(name);
    const stats = staysInside(name) ? look(path) : undefined;
    if (!stats || !isWithin(folder.root, realPathOf(dirname(path)))) continue;
    const facts = { found: inspect(path, stats, entries[0]), isOfOtherInput: wanted.has(name) };
    if (verdict("prune", facts) !== "allow") continue;
    pruned.push(name);
    if (dryRun) continue;
    rmSync(path, { force: true });
    for (const entry of entries) journal.forget(entry);
  }
  // In place, the folders are the user's.
  if (!dryRun && !store.isInPlace) {
    for (const dir of new Set(pruned.map(dirname))) removeIfEmpty(store, dir);
  }
  return pruned.sort();
}

function removeIfEmpty(store: Store, dir: string): void {
  const path = store.folder.pathOf(dir);
  if (dir === "." || !look(path)?.isDirectory() || readdirSync(path).length > 0) return;
  rmdirSync(path);
  removeIfEmpty(store, dirname(dir));
}
