/** Chooses the storage for an output, and where its journal is kept. */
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
  // Each output folder has its own journal in a state folder, named by the way between them.
  const way = shortHash(toPosix(relative(top, storage.root)));
  const stateFolder = top === runsFolder ? top : join(top, way);

  // A journal from a run without --state-dir, or at the top of one, is read there and then moved.
  const earlier = top === runsFolder ? [] : [runsFolder];
  if (earlier.length > 0 && !existsSync(stateFolder)) {
    const atTop = new Journal(segmentsOf(top));
    await atTop.refresh();
    if ((atTop.noteOn("output", "") ?? way) === way) earlier.push(top);
  }
  const journal = new Journal(segmentsOf(stateFolder));
  for (const folder of earlier) await journal.refresh(segmentsOf(folder));
  await journal.refresh();

  function prepare(): void {
    mkdirSync(stateFolder, { recursive: true });
    for (const folder of earlier)
      for (const name of segmentsIn(folder)) move(join(folder, name), join(stateFolder, name));
  }
  return { storage, journal, runId, runsFolder, stateFolder, prepare };
}
