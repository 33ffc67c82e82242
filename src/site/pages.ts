/** The site's pages: read for their pictures first, and rewritten once those are in place. */
import { join } from "node:path";
import { type Failure, reasonOf, toFailure, writeError } from "../basics/errors.ts";
import type { Output } from "../report/results.ts";
import { readText, replaceText } from "./files.ts";
import { type ImageTag, scanPage } from "./scan.ts";
import type { Site } from "./site.ts";
import { Styles } from "./styles.ts";
import { applyEdits, rewriteTag } from "./tag.ts";

export class Pages {
  /** For each picture, the pages that show it. */
  readonly users = new Map<string, Set<string>>();
  /** Pages that could not be read or written. The others are done all the same. */
  readonly errors: Failure[] = [];
  private readonly tags = new Map<string, ImageTag[]>();
  private readonly styles: Styles;

  constructor(private readonly site: Site) {
    this.styles = new Styles(site);
  }

  read(page: string): void {
    try {
      const { text } = readText(join(this.site.root, page));
      const tags = scanPage(page, text, this.site, this.styles);
      this.tags.set(page, tags);
      for (const { source } of tags)
        this.users.set(source, (this.users.get(source) ?? new Set<string>()).add(page));
    } catch (error) {
      this.errors.push({ code: "UNREADABLE", message: `cannot read ${page}: ${reasonOf(error)}` });
    }
  }

  /** Rewrites the tags whose pictures have outputs, and gives whether there were any. */
  async rewrite(page: string, outputsOf: Map<string, Output[]>): Promise<boolean> {
    const tags = this.tags.get(page)?.filter(({ source }) => outputsOf.has(source)) ?? [];
    if (tags.length === 0) return false;
    const first = tags.find(({ isInNoscript }) => !isInNoscript);
    const edits = tags.map((tag) => {
      const urlOf = this.site.referencesLike(tag.attributes.src ?? "", tag.base);
      const outputs = (outputsOf.get(tag.source) ?? []).map((output) => ({
        ...output,
        url: urlOf(output.path),
      }));
      const { start, html } = tag;
      return { start, end: start + html.length, text: rewriteTag(tag, outputs, tag === first) };
    });
    try {
      const file = join(this.site.root, page);
      const { text, encoding } = readText(file);
      if (tags.some(({ html, start }) => !text.startsWith(html, start)))
        throw new Error("it changed while its pictures were being made");
      await replaceText(file, { text: applyEdits(text, edits), encoding });
      return true;
    } catch (error) {
      this.errors.push(toFailure(writeError(error, page), "WRITE_FAILED"));
      return false;
    }
  }
}
