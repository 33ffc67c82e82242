/**
 * Finds the XMP sidecar of a file that is passed to `thumbnail()`, by the same rules that
 * `thumbs()` uses.
 */
import { existsSync } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { groupBy } from "../basics/collections.ts";
import { splitName } from "../basics/paths.ts";
import { isSameStamp, type Stamp, stampOf } from "../basics/stamp.ts";
import { familyOf } from "../plan/naming.ts";
import { Neighbours } from "../sources/local/neighbours.ts";
import { LocalSource } from "../sources/local/source.ts";

/** A folder's file names, grouped by the part before their first dot. */
type Families = Map<string, string[]>;

const MAX_KEPT_LISTINGS = 16;
/**
 * Cached folder listings. Each is reused while the folder's `stamp` (its size, times and inode) is
 * unchanged. Without the cache, calling `thumbnail()` for each file of a large folder would list
 * that folder every time.
 */
const listings = new Map<string, { stamp: Stamp; families: Promise<Families> }>();

/** Returns the text of the sidecar, if there is one. Throws if it exists but cannot be read. */
export async function sidecarBeside(path: string): Promise<string | undefined> {
  const [folder, file] = [dirname(path), basename(path)];
  const names = await familiesIn(folder).then(
    (families) => families.get(familyOf(file)) ?? [],
    // If the folder cannot be listed, look for the usual sidecar names. A server may be allowed to
    // open a folder's files, but not to list them.
    () => usualNames(file).filter((name) => existsSync(join(folder, name))),
  );
  const neighbours = new Neighbours(folder);
  for (const name of names) neighbours.add(name);
  return new LocalSource(folder, file, path, neighbours).companion("xmp")?.text();
}

const usualNames = (file: string): string[] =>
  [file, splitName(file).name].flatMap((name) => [`${name}.xmp`, `${name}.XMP`]);

async function familiesIn(folder: string): Promise<Families> {
  const stamp = stampOf(await stat(folder));
  const kept = listings.get(folder);
  if (kept && isSameStamp(kept.stamp, stamp)) return kept.families;
  const families = readdir(folder).then((names) =>
    groupBy(names.some((name) => /\.xmp$/i.test(name)) ? names : [], familyOf),
  );
  if (listings.size >= MAX_KEPT_LISTINGS) listings.clear();
  listings.set(folder, { stamp, families });
  families.catch(() => listings.delete(folder));
  return families;
}
