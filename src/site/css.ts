/** Finds the backgrounds and `@import` rules in CSS, and points them at other files. */
import { shortHash } from "../basics/hash.ts";
import type { FileReference } from "./span.ts";
import { decoded } from "./tag.ts";

/** A URL in CSS. Its span runs from the URL's first character to the end of its `url()` or string. */
export interface CssUrl extends FileReference {
  isImport: boolean;
  /** The URL before CSS escapes and the file's encoding are decoded. `html` starts with it. */
  raw: string;
}

/** In a page, this comment follows a URL that was replaced, and holds the author's URL. */
const KEPT_COMMENT = "/*thumbs-own:";
/** The comment ends in this hash of the URL that thumbs wrote, which shows whether it was edited. */
const checkOf = (url: string): string => `-${shortHash(url).slice(0, 10)}`;

const inQuotes = (quote: string): string =>
  String.raw`${quote}([^${quote}\\\n]*(?:\\[^][^${quote}\\\n]*)*)${quote}`;
const STRING = `${inQuotes('"')}|${inQuotes("'")}`;
/** Each capturing group holds the text of a string or of a URL without quotes. */
const TOKEN = new RegExp(
  [
    String.raw`/\*[^]*?(?:\*/|$)`,
    String.raw`url\(\s*(?:${STRING}|([^\s"'()\\]+(?:\\.[^\s"'()\\]*)*))\s*\)`,
    STRING,
    String.raw`(?<![\w-])background(?:-image)?\s*:`,
    "@import",
    "[;{}]",
  ].join("|"),
  "dgi",
);

const withoutEscapes = (text: string): string =>
  text.replace(/\\(?:([\da-f]{1,6})\s?|(.))/gi, (_, hex, plain) =>
    hex ? String.fromCodePoint(Math.min(Number.parseInt(hex, 16), 0x10ffff)) : plain,
  );

/** Turns the escaped quotes of a `style` attribute into plain ones, padded so that nothing moves. */
const withPlainQuotes = (css: string): string =>
  css.replace(/&(?:(quot|#0*34|#x0*22)|apos|#0*39|#x0*27);/gi, (entity, isDouble) =>
    (isDouble ? '"' : "'").padStart(entity.length),
  );

/** Lists the URLs of backgrounds and imports. `offset` is where the CSS starts in its file. */
export function urlsIn(
  css: string,
  offset: number,
  encoding: string,
): Omit<CssUrl, "page" | "base">[] {
  const urls: ReturnType<typeof urlsIn> = [];
  let context: "import" | "background" | undefined;
  for (const match of withPlainQuotes(css).matchAll(TOKEN)) {
    const [token, ...groups] = match;
    if (/^[;{}]/.test(token)) context = undefined;
    else if (/^[@b]/i.test(token)) context = token[0] === "@" ? "import" : "background";
    const group = groups.findIndex((text) => text !== undefined);
    const isImport = context === "import";
    if (group < 0 || !(isImport || (context && /^url/i.test(token)))) continue;
    const shown = groups[group].trimEnd();
    if (/^\s*data:|\*\//i.test(shown)) continue;

    const start = match.indices?.[group + 1]?.[0] ?? 0;
    const tokenEnd = match.index + token.length;
    const isReplaced = css.startsWith(KEPT_COMMENT, tokenEnd);
    const end = isReplaced ? css.indexOf("*/", tokenEnd) + 2 : tokenEnd;
    const kept = isReplaced ? css.slice(tokenEnd + KEPT_COMMENT.length, end - 2) : "";
    const isOurs = kept.endsWith(checkOf(shown));
    const raw = isOurs ? kept.slice(0, -checkOf(shown).length) : shown;
    urls.push({
      start: offset + start,
      found: css.slice(start, Math.max(end, tokenEnd)),
      html: raw + css.slice(start + shown.length, tokenEnd),
      reference: withoutEscapes(decoded(raw, encoding)),
      raw,
      isImport,
    });
  }
  return urls;
}

/** Returns the span's text with another URL in it. */
export const withUrl = ({ html, raw }: CssUrl, url: string): string => url + html.slice(raw.length);

/** Does the same for CSS inside a page, where a later run needs to find the author's URL again. */
export const withUrlInPage = (span: CssUrl, url: string): string =>
  `${withUrl(span, url)}${KEPT_COMMENT}${span.raw}${checkOf(url)}*/`;
