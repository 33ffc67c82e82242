/** The site's pages: read for their pictures first, and rewritten once those are in place. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Failure, reasonOf, toFailure, writeError } from "../basics/errors.ts";
import { hashesIn, readPage, removeOutput, replacePage } from "./files.ts";
import type { Pictures } from "./markup.ts";
import { type PageTag, scanPage } from "./scan.ts";
import { filesIn, type Site } from "./site.ts";

function withTexts(text: string, tags: PageTag[], texts: string[]): string {
  if (tags.some(({ found, start }) => !text.startsWith(found, start)))
    throw new Error("it changed while its pictures were being made");
  const ends = [0, ...tags.map(({ start, found }) => start + found.length)];
  const pieces = tags.map(({ start }, index) => text.slice(ends[index], start) + texts[index]);
  return pieces.join("") + text.slice(ends.at(-1));
}

/** Next.js fetches a linked page's data ahead, and with it each original that this preloads. */
function prefetchedIn(site: Site): Set<string | undefined> {
  const hintsIn = (path: string): (string | undefined)[] =>
    [...readFileSync(join(site.root, path), "utf8").matchAll(/:HL\["([^"]*)","image"/g)].map(
      ([, url]) => site.pathOf(url, site.urlOf(path)),
    );
  return new Set(filesIn(site.root, ["**/*.txt"]).flatMap(hintsIn));
}

export class Pages {
  readonly tags: Map<string, PageTag[]>;
  /** Pages that could not be read or written. The others are done all the same. */
  readonly errors: Failure[] = [];
  /** With `prune`: the hashes that the pages' authors mention, as in a link to an output. */
  private readonly mentioned = new Set<string>();
  private prefetched?: Set<string | undefined>;
  changed = 0;

  constructor(
    private readonly site: Site,
    private readonly options: { sizes?: string; dryRun: boolean; prune: boolean },
  ) {
    this.tags = new Map(filesIn(site.root, ["**/*.{html,htm}"]).map((page) => [page, []]));
  }

  read(page: string): void {
    try {
      const content = readPage(join(this.site.root, page));
      const tags = scanPage(page, content, this.site, this.options.sizes);
      if (content.text.includes("self.__next_f")) this.leavePrefetched(tags);
      this.tags.set(page, tags);
      if (!this.options.prune) return;
      const own = tags.map(({ html }) => html);
      for (const hash of hashesIn(withTexts(content.text, tags, own))) this.mentioned.add(hash);
    } catch (error) {
      this.errors.push({ code: "UNREADABLE", message: `cannot read ${page}: ${reasonOf(error)}` });
    }
  }

  /** React adds no preload link where the page has one, so that picture is fetched only once. */
  private leavePrefetched(tags: PageTag[]): void {
    this.prefetched ??= prefetchedIn(this.site);
    const preloaded = new Set(tags.filter(({ name }) => name === "link").map((one) => one.source));
    for (const tag of tags)
      if (this.prefetched.has(tag.source) && !preloaded.has(tag.source))
        tag.reason ??= "Next.js prefetches its original for another page";
  }

  write(page: string, tags: PageTag[], texts: string[]): void {
    if (tags.every(({ found }, index) => found === texts[index])) return;
    try {
      const file = join(this.site.root, page);
      const { text, bytesOf } = readPage(file);
      if (!this.options.dryRun) replacePage(this.site, file, bytesOf(withTexts(text, tags, texts)));
      this.changed++;
    } catch (error) {
      this.errors.push(toFailure(writeError(error, page), "WRITE_FAILED"));
      for (const tag of tags) tag.reason ??= "its page could not be written";
    }
  }

  /** Removes the files of the cache, and those that our tags named, that no page now uses. */
  prune(pictures: Pictures): string[] {
    const { site, mentioned, options } = this;
    const inUse = new Set(
      [...pictures.values()].flatMap((one) => one.candidates.map((c) => c.path)),
    );
    const known = new Set(filesIn(site.cache, ["**"]));
    for (const { found, html, base, source, reason } of [...this.tags.values()].flat()) {
      const urls = found === html ? [] : (found.match(/[^\s"']+(?= \d+w)/g) ?? []);
      const isRedone = reason || pictures.has(source);
      for (const url of urls) (isRedone ? known : inUse).add(site.pathOf(url, base) ?? "");
    }
    const isMentioned = (path: string): boolean => hashesIn(path).some((one) => mentioned.has(one));
    // The cache keeps what was made and not published, or the next run would make it again.
    const made = new Set([...pictures.values()].flatMap((picture) => picture.made));
    return [...known].sort().filter((path) => {
      if (inUse.has(path) || isMentioned(path)) return false;
      const wasCached = !made.has(path) && removeOutput(site.cache, path, options.dryRun);
      return removeOutput(site.root, path, options.dryRun) || wasCached;
    });
  }
}
