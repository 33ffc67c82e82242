import { readdirSync, rmdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { isWithin, realPathOf, staysInside } from "../basics/paths.ts";
import { hashOfOutput, look } from "./folder.ts";
import { isOwnWork } from "./journal.ts";
import type { Entry } from "./journal-format.ts";
import type { Store } from "./store.ts";

/** Removes the outputs that are `unwanted`, if they are still as thumbs made them. Gives their paths. */
export function prune(store: Store, unwanted: (entry: Entry) => boolean): string[] {
  const { folder, journal, claims, dryRun } = store;
  const pruned: string[] = [];
  for (const entry of [...journal.entries()]) {
    // A claimed name is in use, though perhaps in another letter case or by another source.
    if (claims.ownerOf(entry.path) !== undefined || !unwanted(entry) || !staysInside(entry.path))
      continue;
    const path = folder.pathOf(entry.path);
    const stats = look(path);
    if (!stats || !isWithin(folder.root, realPathOf(dirname(path)))) continue;
    if (!isOwnWork(entry, hashOfOutput(path, stats))) continue;
    pruned.push(entry.path);
    if (dryRun) continue;
    rmSync(path, { force: true });
    journal.forget(entry);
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
