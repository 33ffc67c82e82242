/** `thumbs html --prune`: removes the files of earlier runs that the site no longer uses. */
import type { SitePictures } from "./candidates.ts";
import { hashesIn, type SiteWriter } from "./files.ts";
import type { SitePages } from "./pages.ts";
import { type BuiltSite, filesIn } from "./site.ts";

/**
 * Removes the unused files that thumbs made, and returns their paths. A file counts as made by
 * thumbs if it is in the cache, or if its name appears in markup that an earlier run added to a
 * page. Call this function only if every page was read and written without an error.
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
  // An output of this run stays in the cache even if the site does not use it. Otherwise the next
  // run would make it again.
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
