/** Finds the `<img>` tags of a page that are to be rewritten. */
import { DomHandler, DomUtils, Parser } from "htmlparser2";
import { splitName } from "../basics/paths.ts";
import { formatByName, isPictureName } from "../plan/input-formats.ts";
import type { Site } from "./site.ts";
import { type Element, type SizeRule, type Styles, under } from "./styles.ts";

export interface ImageTag {
  /** The picture's path in the site. */
  source: string;
  /** The tag as it is written, and where it starts in the page's text. */
  html: string;
  start: number;
  attributes: Record<string, string | undefined>;
  /** The URL that the page's references start from. */
  base: string;
  sizeRules: SizeRule[];
  /** Whether there may be other rules, in a sheet that could not be read. */
  hasUnreadStyles: boolean;
  isInNoscript: boolean;
}

/** A srcset, or a sign that a script will change `src`, which a srcset would then override. */
const CHOOSES_ITS_FILE = /srcset$|.src$|^data-(original|lazy)$/;

const isIn = ({ parent }: Element, name: string): boolean =>
  parent !== null && "name" in parent && (parent.name === name || isIn(parent, name));

const isOurs = (img: Element): boolean =>
  Boolean(img.attribs.src?.trim()) &&
  img.attribs["data-thumbs"]?.toLowerCase() !== "off" &&
  !Object.keys(img.attribs).some((name) => CHOOSES_ITS_FILE.test(name)) &&
  // An image map's coordinates are in the picture's own pixels.
  !("usemap" in img.attribs || "ismap" in img.attribs) &&
  !isIn(img, "picture");

/** A file with no extension is left for its content to decide. */
function isRaster(path: string): boolean {
  const { name, extension } = splitName(path);
  return extension ? isPictureName(path) && formatByName(path)?.name !== "svg" : name !== "";
}

const WANTED = new Set(["img", "link", "style", "base"]);

/** Text is half of a page's nodes, and only that of a `<style>` is needed. */
class Outline extends DomHandler {
  override ontext(text: string): void {
    const parent = this.tagStack[this.tagStack.length - 1];
    if (parent.type === "style") super.ontext(text);
  }
}

/** The elements that matter here, in a tree that selectors can be matched against. */
function elementsOf(text: string): Element[] {
  const elements: Element[] = [];
  const positions = { withStartIndices: true, withEndIndices: true };
  const outline = new Outline(undefined, positions, (element) => {
    if (WANTED.has(element.name) && !isIn(element, "template")) elements.push(element);
  });
  new Parser(outline).end(text);
  return elements;
}

export function scanPage(path: string, text: string, site: Site, styles: Styles): ImageTag[] {
  if (!/<img/i.test(text)) return [];
  const elements = elementsOf(text);
  const page = site.urlOf(path);
  const baseTag = elements.find(({ name, attribs }) => name === "base" && "href" in attribs);
  const base = URL.parse(baseTag?.attribs.href ?? "", page.href) ?? page;
  const sheets = elements.flatMap((element) => {
    const { rel = "", href = "", media } = element.attribs;
    if (element.name === "style")
      return under(media, styles.embedded(DomUtils.textContent(element), base));
    return /\bstylesheet\b/i.test(rel) ? under(media, styles.linked(href, base)) : [];
  });

  const tags = elements.flatMap((img): ImageTag | [] => {
    const source = img.name === "img" && isOurs(img) && site.pathOf(img.attribs.src, base);
    if (!source || !isRaster(source)) return [];
    const applying = [...sheets, styles.embedded(img.attribs.style ?? "", base)];
    const [start, last] = [img.startIndex ?? 0, img.endIndex ?? 0];
    return {
      source,
      html: text.slice(start, last + 1),
      start,
      attributes: img.attribs,
      base: base.href,
      sizeRules: applying
        .flatMap(({ rules }) => rules.filter(({ matches }) => matches(img)))
        .map(({ rule }) => rule),
      hasUnreadStyles: applying.some(({ hasGaps }) => hasGaps),
      isInNoscript: isIn(img, "noscript"),
    };
  });
  // A slice of a string keeps the whole of it in memory, and a copy does not.
  return structuredClone(tags);
}
