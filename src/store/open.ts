/**
 * Opens the store for an output: chooses a folder or a bucket as its storage, and reads its
 * journal.
 */
import { existsSync, mkdirSync } from "node:fs";
import { join, relative } from "node:path";
import { canonicalPath } from "../basics/files.ts";
import { shortHash } from "../basics/hash.ts";
import { move } from "../basics/move.ts";
import { STATE_FOLDER, toPosix } from "../basics/paths.ts";
import { isBucketUrl } from "../basics/s3-url.ts";
import { Journal } from "./journal.ts";
import { LocalSegments, segmentsIn } from "./local/segments.ts";
import { LocalStorage } from "./local/storage.ts";
import { newRunId } from "./runs.ts";
import { type Places, Store, type StoreOptions, starting } from "./store.ts";

export function openStore(output: string, roots: string[], options: StoreOptions): Promise<Store> {
  return starting(output, options, async () => {
    const placesOf = isBucketUrl(output)
      ? (await import("./s3/places.ts")).bucketPlaces
      : localPlaces;
    return new Store(await placesOf(output, newRunId(), options.stateDir), roots, options);
  });
}

async function localPlaces(output: string, runId: string, stateDir?: string): Promise<Places> {
  const storage = new LocalStorage(output);
  const runsFolder = join(storage.root, STATE_FOLDER);
  const segmentsOf = (folder: string): LocalSegments =>
    new LocalSegments(folder, runsFolder, runId);
  const top = stateDir === undefined ? runsFolder : canonicalPath(stateDir);
  // One --state-dir can serve several output folders, so each output folder gets a subfolder there.
  // The subfolder's name is a hash of the relative path from the state folder to the output folder.
  const name = shortHash(toPosix(relative(top, storage.root)));
  const stateFolder = top === runsFolder ? top : join(top, name);

  // With --state-dir, an existing journal may lie in two other places. A run without that flag
  // leaves it in the output folder, and an early release left it at the top of the state folder.
  // Such a journal is read where it lies, and `prepare` moves it to `stateFolder` when the run
  // begins.
  const earlier = top === runsFolder ? [] : [runsFolder];
  if (earlier.length > 0 && !existsSync(stateFolder)) {
    const atTop = new Journal(segmentsOf(top));
    await atTop.refresh();
    if ((atTop.noteOn("output", "") ?? name) === name) earlier.push(top);
  }
  const journal = new Journal(segmentsOf(stateFolder));
  for (const folder of earlier) await journal.refresh(segmentsOf(folder));
  await journal.refresh();

  function prepare(): void {
    mkdirSync(stateFolder, { recursive: true });
    for (const folder of earlier)
      for (const file of segmentsIn(folder)) move(join(folder, file), join(stateFolder, file));
  }
  return { storage, journal, runId, runsFolder, stateFolder, prepare };
}
