/** Parses a page once, and collects everything in it that `thumbs html` reads or changes. */
import { Parser } from "htmlparser2";
import { urlsIn } from "./css.ts";
import type { SiteText } from "./files.ts";
import { type AuthorsTag, MARK, readTag } from "./tag.ts";

export interface ParsedTag extends AuthorsTag {
  name: string;
  start: number;
  /** The tag as it is in the page now, with the `<picture>` that an earlier run put around it. */
  found: string;
  /**
   * The names of the elements that enclose the tag. Only those listed in `TRACKED` are included.
   */
  parents: string[];
}

export interface ParsedPage {
  /** Its `<img>`, `<link>`, `<base>` and `<meta http-equiv>` tags. */
  tags: ParsedTag[];
  /** The backgrounds and imports of its `<style>` elements and `style` attributes. */
  cssUrls: ReturnType<typeof urlsIn>;
  /** The text of its inline scripts. */
  code: string[];
  /** Whether it runs any script besides the one that thumbs adds. */
  hasScript: boolean;
  /**
   * The position for the `<script>` tag that thumbs adds. If an earlier run already added the tag,
   * `found` is its text. Otherwise `found` is empty, and `start` is the end of the page's head.
   */
  scriptPlace: { start: number; found: string };
  hasServerCode: boolean;
  isAmp: boolean;
}

/** The elements that change the meaning of what is inside them. */
const TRACKED = ["picture", "template", "noscript", "script", "style", "title", "svg", "math"];
const IN_HEAD = "html head meta title link base style script noscript template".split(" ");
const BYTE_ORDER_MARK = /^(\ufeff|\xef\xbb\xbf)?/;

/**
 * A parser that treats every element outside `TRACKED` as void, like `<br>`, so that it never stays
 * open. This is for speed, since htmlparser2's work on each tag grows with the number of open
 * elements.
 */
class ShallowParser extends Parser {
  protected override isVoidElement = (name: string): boolean => !TRACKED.includes(name);
}

export function parsePage({ text, encoding }: SiteText): ParsedPage {
  const page: ParsedPage = {
    tags: [],
    cssUrls: [],
    code: [],
    hasScript: false,
    scriptPlace: { start: BYTE_ORDER_MARK.exec(text)?.[0].length ?? 0, found: "" },
    hasServerCode: hasServerCode(text),
    isAmp: false,
  };
  const depths = new Map<string, number>();
  const parents = (): string[] => TRACKED.filter((name) => depths.get(name));
  let [isInHead, isMetadata, styleAt] = [true, false, 0];
  let pictureStart: number | undefined;

  // Moves `scriptPlace` past the tag that just ended, if that tag is in the head. The script that
  // thumbs adds goes last in the head, because React fails to hydrate a head that has an unexpected
  // element in the middle.
  function extendHead(): void {
    if (isInHead && !page.scriptPlace.found && parents().length === 0)
      page.scriptPlace.start = text.indexOf(">", parser.endIndex) + 1 || page.scriptPlace.start;
  }

  function addCss(css: string, offset: number): void {
    if (/url\(|@import/i.test(css))
      for (const url of urlsIn(css, offset, encoding)) page.cssUrls.push(url);
  }

  function addTag(name: string): void {
    let [start, end] = [parser.startIndex, parser.endIndex + 1];
    const tag = readTag(text.slice(start, end), encoding);
    const closing = pictureStart !== undefined && /^\s*<\/picture>/i.exec(text.slice(end));
    if (closing) [start, end] = [pictureStart ?? start, end + closing[0].length];
    pictureStart = undefined;
    page.tags.push({ ...tag, name, start, found: text.slice(start, end), parents: parents() });
  }

  function addScript(raw: Record<string, string>): void {
    const start = parser.startIndex;
    const ours = MARK in raw && /^[^>]*>\s*<\/script>/i.exec(text.slice(start));
    if (ours) page.scriptPlace = { start, found: ours[0] };
    else page.hasScript ||= !/json|importmap|speculationrules/i.test(raw.type ?? "");
    isMetadata = /ld\+json/i.test(raw.type ?? "");
  }

  function onopentag(name: string, raw: Record<string, string>): void {
    isInHead &&= IN_HEAD.includes(name) || parents().length > 0;
    if (name === "picture" && MARK in raw) pictureStart = parser.startIndex;
    else if (TRACKED.includes(name)) depths.set(name, (depths.get(name) ?? 0) + 1);
    if (name === "script") addScript(raw);
    else if (name === "html")
      page.isAmp ||= /\s(amp|⚡|\xe2\x9a\xa1)\s/.test(` ${Object.keys(raw).join(" ")} `);
    if (name === "img" || name === "link" || name === "base" || "http-equiv" in raw) addTag(name);
    else if (raw.style) addCss(raw.style, text.indexOf(raw.style, styleAt));
  }

  const parser: Parser = new ShallowParser(
    {
      onopentag,
      onattribute(name, value) {
        if (name === "style") styleAt = parser.startIndex;
        if (!name.startsWith("on") && !/^\s*javascript:/i.test(value)) return;
        page.hasScript = true;
        page.code.push(value);
      },
      onclosetag(name, isImplied) {
        if (depths.get(name)) depths.set(name, (depths.get(name) ?? 1) - 1);
        if (!isImplied || !TRACKED.includes(name)) extendHead();
      },
      onprocessinginstruction: extendHead,
      ontext(data) {
        if (depths.get("style")) addCss(data, parser.startIndex);
        else if (!depths.get("script")) page.hasServerCode ||= data.includes("<%");
        else if (!isMetadata) page.code.push(data);
      },
    },
    { decodeEntities: false },
  );
  parser.end(text);
  return page;
}

/** Whether a page or a style sheet holds PHP, which a server runs before it sends the file. */
export const hasServerCode = (text: string): boolean => /<\?(php|=|\s)/i.test(text);
