/** Finds the backgrounds and `@import` rules in CSS, and points them at other files. */
import { shortHash } from "../basics/hash.ts";
import type { FileReference } from "./span.ts";
import { decoded } from "./tag.ts";

/**
 * A URL in CSS, as a piece of text that can be replaced. The piece starts at the URL's first
 * character, and ends where the enclosing `url()` or string ends.
 */
export interface CssUrl extends FileReference {
  isImport: boolean;
  /**
   * The URL as the author wrote it, before CSS escapes and the file's encoding are decoded. The
   * `html` field starts with this text.
   */
  raw: string;
}

/**
 * When thumbs replaces a URL in a page's CSS, it saves the author's URL in a CSS comment right
 * after the new URL. This is the text that such a comment starts with.
 */
const KEPT_COMMENT = "/*thumbs-own:";
/**
 * Returns a checksum of a URL that thumbs wrote. The checksum goes at the end of the CSS comment
 * that saves the author's URL, so that a later run can tell whether someone has edited the URL that
 * thumbs wrote.
 */
const checkOf = (url: string): string => `-${shortHash(url).slice(0, 10)}`;

const inQuotes = (quote: string): string =>
  String.raw`${quote}([^${quote}\\\n]*(?:\\[^][^${quote}\\\n]*)*)${quote}`;
const STRING = `${inQuotes('"')}|${inQuotes("'")}`;
/**
 * Matches the CSS tokens that `urlsIn` needs. Each capturing group holds the text of a string or of
 * an unquoted URL.
 */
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

/**
 * Turns the HTML-escaped quotes of a `style` attribute, such as `&quot;`, into plain quotes. Each
 * is padded with spaces to its old length, so that offsets in the text stay the same.
 */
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

/** Returns the CSS that the author wrote for a `CssUrl`, with the URL replaced by `url`. */
export const withUrl = ({ html, raw }: CssUrl, url: string): string => url + html.slice(raw.length);

/**
 * Like `withUrl`, for CSS inside a page. It also appends a CSS comment with the author's URL, so
 * that a later run can find that URL again.
 */
export const withUrlInPage = (span: CssUrl, url: string): string =>
  `${withUrl(span, url)}${KEPT_COMMENT}${span.raw}${checkOf(url)}*/`;
