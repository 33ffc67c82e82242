/** Finds a page's `<img>` tags and preload links, and says which are to be left alone. */
import { Parser } from "htmlparser2";
import { splitName } from "../basics/paths.ts";
import { formatByName, isPictureName } from "../plan/input-formats.ts";
import type { PageText } from "./files.ts";
import type { Site } from "./site.ts";
import { MARK, readTag, type Tag } from "./tag.ts";

export interface PageTag extends Tag {
  name: "img" | "link";
  page: string;
  /** Its place in the page's text, and what is there now, with any `<picture>` of ours. */
  start: number;
  found: string;
  /** Its `src` or `href`, the URL that this starts from, and the picture's path in the site. */
  reference: string;
  base: string;
  source?: string;
  /** Those of `TRACKED` that it is in. */
  parents: string[];
  /** The author's word on the layout. */
  sizes?: string;
  /** Why it is left alone. */
  reason?: string;
}

const TRACKED = ["picture", "template", "noscript", "header", "nav", "script", "svg", "math"];
const SETS_SRC = /\bsrc\s*\+?=(?!=)|["']src["']\s*(,|\]\s*=)/;
/** Code that takes pictures by their tag's name may reach any of them. */
const TAKES_IMAGES = /\bdocument\.images\b|(Selector(All)?|TagName|\$)\(["'`][^()]*\bimg["'`]\)/;
/** Between the pages of one such route, Next.js keeps each `<img>` and changes only its `src`. */
const NEXT_DYNAMIC_ROUTE = /"page":"[^"[]*\[[^"]*","query":/;

/** The parser's work on each tag grows with the number of open ones, so few count as open. */
class ShallowParser extends Parser {
  protected override isVoidElement = (name: string): boolean => !TRACKED.includes(name);
}

/** A word that may name a class comes twice: bare, and with a dot. */
const wordsOf = (code: string): string[] => [
  ...code.split(/[^\w-]+/),
  ...(code.replace(/ByClassName\(./g, ".").match(/\.[\w-]+/g) ?? []),
];

/** `scripted` has the words of the page's code that sets some element's `src`. */
function reasonToLeave(tag: PageTag, scripted: Set<string>): string | undefined {
  const { attributes, parents, reference, source } = tag;
  const names = Object.keys(attributes);
  const handlers = names.map((name) => (name.startsWith("on") ? attributes[name] : "")).join(";");
  const called = handlers.match(/\w+(?=\(this\b)/g) ?? [];
  const classes = attributes.class?.match(/\S+/g)?.map((name) => `.${name}`) ?? [];
  const handles = [attributes.id, attributes.name, ...classes, ...called];
  if (attributes["data-thumbs"]?.toLowerCase() === "off") return "marked off";
  if (parents.includes("template")) return "in a <template>";
  if (
    parents.includes("picture") ||
    names.some((name) => name.endsWith("srcset")) ||
    attributes.sizes === ""
  )
    return "has its own srcset or <picture>";
  // A srcset would override the new `src`.
  const hasLoader = names.some((name) => /.src$|^data-(original|lazy)$/.test(name));
  if (hasLoader || SETS_SRC.test(handlers) || handles.some((word) => word && scripted.has(word)))
    return "a script sets its src";
  if ("usemap" in attributes || "ismap" in attributes) return "an image map";
  if (/^\s*(data:|#|$)/i.test(reference)) return "no file";
  if (source === undefined) return "outside the site, or --base-url is wrong";
  // A file with no extension is left for its content to decide.
  const { name, extension } = splitName(source);
  const isRaster = extension ? isPictureName(source) && formatByName(source)?.name !== "svg" : name;
  return isRaster ? undefined : "not a raster picture";
}

export function scanPage(
  path: string,
  { text, encoding }: PageText,
  site: Site,
  sizes?: string,
): PageTag[] {
  if (!/<img|data-thumbs/i.test(text)) return [];
  const found: Omit<PageTag, "base" | "page">[] = [];
  const depths = new Map<string, number>();
  const code: string[] = [];
  // To a server, what looks like a tag may be part of a string.
  let hasServerCode = /<\?(php|=|\s)/i.test(text);
  let [baseHref, wrapperStart]: [string?, number?] = [];

  function onopentag(name: string, raw: Record<string, string>): void {
    if (name === "picture" && MARK in raw) wrapperStart = parser.startIndex;
    else if (TRACKED.includes(name)) depths.set(name, (depths.get(name) ?? 0) + 1);
    for (const key in raw) if (key.startsWith("on")) code.push(raw[key]);
    const isPreload = name === "link" && /\bpreload\b/i.test(raw.rel) && /^image$/i.test(raw.as);
    if (name !== "img" && name !== "base" && !isPreload) return;
    let [start, end] = [parser.startIndex, parser.endIndex + 1];
    const tag = readTag(text.slice(start, end), encoding);
    if (name === "base") baseHref ??= tag.attributes.href;
    else {
      const closing = wrapperStart !== undefined && /^\s*<\/picture>/i.exec(text.slice(end));
      if (closing) [start, end] = [wrapperStart ?? start, end + closing[0].length];
      wrapperStart = undefined;
      const parents = TRACKED.filter((one) => depths.get(one));
      const reference = tag.attributes[isPreload ? "href" : "src"] ?? "";
      const place = { start, found: text.slice(start, end), parents };
      found.push({ ...tag, ...place, name: isPreload ? "link" : "img", reference });
    }
  }
  const parser: Parser = new ShallowParser(
    {
      onopentag,
      onclosetag: (name) => depths.get(name) && depths.set(name, (depths.get(name) ?? 1) - 1),
      ontext(data) {
        if (depths.get("script")) code.push(data);
        else hasServerCode ||= data.includes("<%");
      },
    },
    { decodeEntities: false },
  );
  parser.end(text);

  const page = site.urlOf(path).href;
  const base = URL.parse(baseHref ?? "", page)?.href ?? page;
  const setters = code.filter((one) => SETS_SRC.test(one));
  const scripted = new Set(setters.flatMap(wordsOf));
  const ofPage =
    (hasServerCode && "the page has PHP or other server code") ||
    (code.some((one) => NEXT_DYNAMIC_ROUTE.test(one)) && "the page's router sets its src") ||
    (setters.some((one) => TAKES_IMAGES.test(one)) && "a script sets its src") ||
    (encoding === "ISO-2022-JP" && "the page is in ISO-2022-JP");
  const tags = found.map((one) => {
    const tag = { ...one, page: path, base, source: site.pathOf(one.reference, base) };
    return {
      ...tag,
      sizes: tag.attributes.sizes ?? sizes,
      reason: ofPage || reasonToLeave(tag, scripted),
    };
  });
  // A slice of a string keeps the whole of it in memory, and a copy does not.
  return structuredClone(tags);
}
