/**
 * Points a site's CSS backgrounds at smaller files. A style sheet is never edited, because browsers
 * may have cached it forever. Instead, an edited copy is written under a hashed name, and pages
 * link to the copy.
 */

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { attempt } from "../basics/files.ts";
import type { SitePictures } from "./candidates.ts";
import { type CssUrl, urlsIn, withUrl, withUrlInPage } from "./css.ts";
import { readText, type SiteText, type SiteWriter } from "./files.ts";
import { hasServerCode } from "./parse.ts";
import { mayBeRaster, type PageScan, type PageTag } from "./scan.ts";
import { type BuiltSite, filesIn } from "./site.ts";
import { type FileReference, type SpanEdit, withEdits } from "./span.ts";
import { withAttributes } from "./tag.ts";

/** Matches the name of a style sheet or picture, without its folder. */
const FILE_NAME = /(?<![\w.~@%-])[\w.~@%-]*\.(?:css|jpe?g|png|gif|webp|avif|bmp)\b/gi;

interface Sheet {
  content: SiteText;
  urls: CssUrl[];
  /**
   * The edited copy of the sheet, once `publishCopies` has written it. A sheet that needs no
   * changes has no copy.
   */
  copy?: { path: string; bytes: Buffer };
  isVisited?: boolean;
  /** Whether its copy could not be written. */
  hasFailed?: boolean;
}

export class SiteStyles {
  /** The backgrounds that are pictures of this site, in its pages and in their style sheets. */
  readonly backgrounds: CssUrl[] = [];
  /**
   * The paths of the style sheet copies and background files that the new CSS and links refer to.
   * `--prune` keeps these files.
   */
  readonly inUse = new Set<string>();
  /** Style sheets by their path. The value is undefined for one that is unreadable or has no URLs. */
  private readonly sheets = new Map<string | undefined, Sheet | undefined>();
  private readonly namesInCode = new Set<string>();
  private hasReadScripts = false;

  constructor(private readonly site: BuiltSite) {}

  /** Remembers the names of the files that a piece of JavaScript mentions. */
  noteCode(code: string): void {
    for (const name of code.match(FILE_NAME) ?? []) this.namesInCode.add(structuredClone(name));
  }

  /** Collects a page's backgrounds. Call `noteCode` for the inline scripts of every page first. */
  add({ sheetLinks, cssUrls }: PageScan): void {
    for (const link of sheetLinks) this.follow(link);
    this.addUrls(cssUrls);
  }

  private addUrls(urls: CssUrl[], reason?: string): void {
    for (const url of urls) {
      url.reason ??= reason;
      if (url.isImport) this.follow(url);
      else if (url.source !== undefined && mayBeRaster(url.source)) {
        if (this.isNamedByScript(url)) url.reason ??= "a script names this picture";
        this.backgrounds.push(url);
      }
    }
  }

  /**
   * Reads the style sheet that a `<link>` or `@import` points to, and collects its URLs. It does
   * nothing if the link has a `reason` to be left alone.
   */
  private follow(link: FileReference): void {
    const { source, reason } = link;
    if (reason || source === undefined || this.sheets.has(source)) return;
    this.sheets.set(source, undefined);
    const content = attempt(() => readText(this.site.fileAt(source)));
    // An unreadable sheet is not an error, since a browser cannot load it either. The link to it is
    // left as it is.
    if (!content) return;
    // Skip a sheet that has server code. Its copy would be named .css, so the server would send the
    // code to visitors instead of running it.
    if (hasServerCode(content.text) || /\.(aspx?|ashx|jsp|cfm|cgi)$/i.test(source)) return;
    const base = this.site.urlOf(source).href;
    const urls = urlsIn(content.text, 0, content.encoding).map((url) => ({
      ...url,
      page: source,
      base,
      source: this.site.pathOf(url.reference, base),
    }));
    if (urls.length === 0) return;
    this.sheets.set(source, { content, urls });
    this.addUrls(urls, this.isNamedByScript(link) ? "a script names its style sheet" : undefined);
  }

  /**
   * Whether any of the site's scripts mentions the name of the referenced file. If so, the
   * reference must not be rewritten, because the script may expect to find that name in the page.
   * For example, a theme switcher tests a link's `href`, and React checks the text of a `<style>`.
   */
  private isNamedByScript({ reference }: FileReference): boolean {
    if (!this.hasReadScripts)
      for (const path of filesIn(this.site.root, ["**/*.{js,mjs}"]))
        this.noteCode(readFileSync(join(this.site.root, path), "latin1"));
    this.hasReadScripts = true;
    return reference.match(FILE_NAME)?.some((name) => this.namesInCode.has(name)) ?? false;
  }

  /**
   * Returns the new URL for a background, an `@import` or a `<link>`, or undefined if its URL stays
   * the same.
   */
  private newUrl(old: FileReference, pictures: SitePictures): string | undefined {
    if (old.reason) return undefined;
    const file = this.sheets.get(old.source)?.copy ?? pictures.get(old.source)?.background;
    if (file) this.inUse.add(file.path);
    return file && this.site.referencesLike(old.reference, old.base)(file.path);
  }

  /**
   * Writes an edited copy of each style sheet whose URLs change. `onError` is called for each copy
   * that cannot be written.
   */
  async publishCopies(
    pictures: SitePictures,
    writer: SiteWriter,
    onError: (error: unknown) => void,
  ): Promise<void> {
    const visit = async (path = ""): Promise<void> => {
      const sheet = this.sheets.get(path);
      if (!sheet || sheet.isVisited) return;
      sheet.isVisited = true;
      const edits: SpanEdit[] = [];
      for (const url of sheet.urls) {
        // Copy an imported sheet first, because the importing sheet needs the name of that copy.
        if (url.isImport) await visit(url.source);
        const replacement = this.newUrl(url, pictures);
        if (replacement) edits.push([url, withUrl(url, replacement)]);
      }
      if (edits.length === 0) return;
      const bytes = sheet.content.bytesOf(withEdits(sheet.content.text, edits));
      try {
        const stem = path.replace(/\.css$/i, "");
        sheet.copy = { path: await writer.publishHashed(stem, "css", bytes), bytes };
      } catch (error) {
        onError(error);
        for (const url of sheet.urls)
          url.reason ??= "the copy of its style sheet could not be written";
        sheet.hasFailed = true;
      }
    };
    for (const path of this.sheets.keys()) await visit(path);
  }

  private linkText(link: PageTag, pictures: SitePictures): string {
    const sheet = this.sheets.get(link.source);
    // If the sheet's copy could not be written, keep the link as the last run left it. One cause is
    // that someone has edited the copy from an earlier run, which thumbs then refuses to overwrite.
    if (sheet?.hasFailed && !link.reason) return link.found;
    const href = this.newUrl(link, pictures);
    if (!href || !sheet?.copy) return link.html;
    const algorithm = /sha(256|384|512)/.exec(link.attributes.integrity ?? "")?.[0];
    const digest = algorithm && createHash(algorithm).update(sheet.copy.bytes).digest("base64");
    return withAttributes(link, { href, integrity: digest && `${algorithm}-${digest}` });
  }

  /** Returns the new text of a page's style sheet links, and of the URLs in its own CSS. */
  edits({ sheetLinks, cssUrls }: PageScan, pictures: SitePictures): SpanEdit[] {
    const urlText = (url: CssUrl): string => {
      const replacement = this.newUrl(url, pictures);
      return replacement ? withUrlInPage(url, replacement) : url.html;
    };
    return [
      ...sheetLinks.map((link): SpanEdit => [link, this.linkText(link, pictures)]),
      ...cssUrls.map((url): SpanEdit => [url, urlText(url)]),
    ];
  }
}
