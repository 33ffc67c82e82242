/**
 * Reads a site's pages to find their pictures, and rewrites the pages once the converted pictures
 * are in the site.
 */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { type Failure, reasonOf, toFailure, writeError } from "../basics/errors.ts";
import type { SitePictures } from "./candidates.ts";
import { hashesIn, readText, type SiteWriter } from "./files.ts";
import { pictureEdits } from "./markup.ts";
import { parsePage } from "./parse.ts";
import { type PageScan, type PageTag, scanPage } from "./scan.ts";
import { type BuiltSite, filesIn } from "./site.ts";
import { type SpanEdit, withEdits } from "./span.ts";
import { SiteStyles } from "./styles.ts";
import { SWAP_SCRIPT, swapScriptTag } from "./swap-script.ts";
import { SRC_MARK } from "./tag.ts";

/**
 * Returns the paths of the pictures that Next.js prefetches. Next.js loads the data (a .txt file)
 * of each linked page ahead of time. That data can hold preload hints for pictures, and Next.js
 * then fetches the original file of each.
 */
function prefetchedIn(site: BuiltSite): Set<string | undefined> {
  const hintsIn = (path: string): (string | undefined)[] =>
    [...readFileSync(join(site.root, path), "utf8").matchAll(/:HL\["([^"]*)","image"/g)].map(
      ([, url]) => site.pathOf(url, site.urlOf(path)),
    );
  return new Set(filesIn(site.root, ["**/*.txt"]).flatMap(hintsIn));
}

/** Returns the first `<img>` whose new text has a `srcset` that thumbs added. */
const firstRewritten = (edits: SpanEdit[]): PageTag | undefined =>
  edits.find(([, text]) => text.includes(SRC_MARK))?.[0] as PageTag | undefined;

export class SitePages {
  readonly paths: string[];
  /** What was found in each page, by the page's path. A page that could not be read is missing. */
  readonly scans = new Map<string, PageScan>();
  /**
   * The edits that `write` chose for each page. They include edits that leave the text unchanged.
   */
  readonly edits = new Map<string, SpanEdit[]>();
  readonly styles: SiteStyles;
  /**
   * The errors of pages and style sheets that could not be read or written. Such an error does not
   * stop the other files from being processed.
   */
  readonly errors: Failure[] = [];
  /**
   * Every string in the pages that could be the hash in an output's file name, not counting text
   * that thumbs added. An author may link to an output directly, so pruning keeps the files with
   * these hashes. The set is filled only if the `prune` option is on.
   */
  readonly mentioned = new Set<string>();
  changed = 0;
  private prefetched?: Set<string | undefined>;

  constructor(
    private readonly site: BuiltSite,
    private readonly writer: SiteWriter,
    private readonly options: { sizes?: string; prune: boolean; signal?: AbortSignal },
  ) {
    this.paths = filesIn(site.root, ["**/*.{html,htm}"]);
    this.styles = new SiteStyles(site);
  }

  /** Does `work` for each page. It pauses between pages, so that Ctrl-C is noticed. */
  private async eachPage(pages: Iterable<string>, work: (page: string) => void): Promise<void> {
    for (const page of pages) await setImmediate(this.options.signal?.aborted || work(page));
  }

  async read(): Promise<void> {
    await this.eachPage(this.paths, (page) => {
      try {
        this.readPage(page);
      } catch (error) {
        const message = `cannot read ${page}: ${reasonOf(error)}`;
        this.errors.push({ code: "UNREADABLE", message });
      }
    });
    for (const scan of this.scans.values()) this.styles.add(scan);
  }

  private readPage(page: string): void {
    const { site, options } = this;
    const content = readText(join(site.root, page));
    const parsed = parsePage(content);
    const scan = scanPage(page, parsed, { site, encoding: content.encoding, sizes: options.sizes });
    for (const code of parsed.code) this.styles.noteCode(code);
    if (content.text.includes("self.__next_f")) this.leavePrefetched(scan);
    this.scans.set(page, scan);
    if (!options.prune) return;
    const { images, preloads, sheetLinks, cssUrls, scriptPlace } = scan;
    const spans = [images, preloads, sheetLinks, cssUrls, scriptPlace].flat();
    const undoing = spans.map((span): SpanEdit => [span, span.html]);
    for (const hash of hashesIn(withEdits(content.text, undoing))) this.mentioned.add(hash);
  }

  /**
   * Marks an `<img>` to be left alone if Next.js would prefetch its original anyway. The exception
   * is a picture that this page has a preload link for. Next.js does not prefetch that picture,
   * because React adds no second link for the same `href`.
   */
  private leavePrefetched({ images, preloads }: PageScan): void {
    this.prefetched ??= prefetchedIn(this.site);
    const preloaded = new Set(preloads.map(({ source }) => source));
    for (const tag of images)
      if (this.prefetched.has(tag.source) && !preloaded.has(tag.source))
        tag.reason ??= "Next.js prefetches its original for another page";
  }

  private readonly addWriteError = (error: unknown): undefined => {
    this.errors.push(toFailure(error, "WRITE_FAILED"));
  };

  /**
   * Writes the changed copies of style sheets into the site, then the swap script, and then
   * rewrites the pages. The swap script removes an added `srcset` when a page's own script changes
   * a picture's `src`.
   */
  async write(pictures: SitePictures): Promise<void> {
    const { site, scans, styles, edits } = this;
    if (this.options.signal?.aborted) return;
    await styles.publishCopies(pictures, this.writer, this.addWriteError);
    for (const [page, scan] of scans)
      edits.set(page, [...pictureEdits(scan, pictures, site), ...styles.edits(scan, pictures)]);

    // A page with scripts gets the swap script even if it has no pictures, since it may load more HTML.
    const anyRewritten = [...edits.values()].map(firstRewritten).find(Boolean);
    const isNeeded = anyRewritten && [...scans.values()].some(({ needsScript }) => needsScript);
    const script =
      isNeeded &&
      (await this.writer
        .publishHashed("thumbs", "js", Buffer.from(SWAP_SCRIPT))
        .catch(this.addWriteError));

    await this.eachPage(scans.keys(), (page) => {
      const [scan, own] = [scans.get(page) as PageScan, edits.get(page) as SpanEdit[]];
      const { needsScript, scriptPlace } = scan;
      if (needsScript && isNeeded && !script) return leaveUnwritten(scan);
      // Write the script's URL in the same form (full, from the root or relative) as the URL of a
      // rewritten picture. Always using a relative URL would break a 404 page, which the server
      // sends for paths in any folder.
      const model = firstRewritten(own) ?? anyRewritten;
      const isLocal = site.pathOf(model?.reference ?? "", scriptPlace.base) !== undefined;
      const urlOf = site.referencesLike(model?.reference ?? "", scriptPlace.base);
      own.push([scriptPlace, needsScript && script && isLocal ? swapScriptTag(urlOf(script)) : ""]);
      this.writePage(page, scan, own);
    });
  }

  private writePage(page: string, scan: PageScan, edits: SpanEdit[]): void {
    if (edits.every(([{ found }, text]) => found === text)) return;
    try {
      const file = join(this.site.root, page);
      const { text, bytesOf } = readText(file);
      this.writer.replacePage(file, bytesOf(withEdits(text, edits)));
      this.changed++;
    } catch (error) {
      this.addWriteError(writeError(error, page));
      leaveUnwritten(scan);
    }
  }
}

function leaveUnwritten({ images, cssUrls }: PageScan): void {
  for (const one of [...images, ...cssUrls]) one.reason ??= "its page could not be written";
}
