/** `thumbs html --prune`: removes the files of earlier runs that the site no longer uses. */
import type { SitePictures } from "./candidates.ts";
import { hashesIn, type SiteWriter } from "./files.ts";
import type { SitePages } from "./pages.ts";
import { type BuiltSite, filesIn } from "./site.ts";

/**
 * A file is known to be ours if the cache has it, or if a page named it in text that thumbs had added.
 * Returns the paths that were removed. Call it only if every page was read and written.
 */
export async function pruneSite(
  site: BuiltSite,
  pages: SitePages,
  pictures: SitePictures,
  writer: SiteWriter,
): Promise<string[]> {
  const outputsIn = (text: string, base: string): string[] =>
    text
      .split(/[\s"'()=;]+/)
      .filter((word) => /[\da-f]{10}/.test(word))
      .flatMap((url) => site.pathOf(url, base) ?? []);
  const known = new Set(filesIn(site.cache, ["**"]));
  const inUse = new Set(pages.styles.inUse);
  for (const [{ found, html, base }, text] of [...pages.edits.values()].flat()) {
    if (found !== html) for (const path of outputsIn(found, base)) known.add(path);
    if (text !== html) for (const path of outputsIn(text, base)) inUse.add(path);
  }
  // The cache keeps outputs that were made but not used, or the next run would make them again.
  const made = new Set([...pictures.values()].flatMap((picture) => picture.made));
  for (const { candidates } of pictures.values())
    for (const { path } of candidates) inUse.add(path);

  const pruned: string[] = [];
  for (const path of [...known].sort()) {
    if (inUse.has(path) || hashesIn(path).some((hash) => pages.mentioned.has(hash))) continue;
    const wasCached = !made.has(path) && (await writer.removeOutput("cache", path));
    if ((await writer.removeOutput("site", path)) || wasCached) pruned.push(path);
  }
  return pruned;
}
