/**
 * Groups a parsed page's references to files by kind, and records a reason on each reference that
 * must not be changed.
 */
import { splitName } from "../basics/paths.ts";
import { formatByName, isPictureName } from "../plan/input-formats.ts";
import type { CssUrl } from "./css.ts";
import type { ParsedPage, ParsedTag } from "./parse.ts";
import { allowsNewCss, allowsNewScript } from "./policy.ts";
import type { BuiltSite } from "./site.ts";
import type { FileReference, Span } from "./span.ts";

export interface PageTag extends ParsedTag, FileReference {
  /** How wide the author says the picture is shown: the tag's own `sizes`, or else `--sizes`. */
  sizes?: string;
}

export interface PageScan {
  images: PageTag[];
  /** The `<link>` tags that preload a picture. */
  preloads: PageTag[];
  /** The `<link>` tags that load or preload a style sheet. */
  sheetLinks: PageTag[];
  cssUrls: CssUrl[];
  /** Where the script that thumbs adds is, or would go. */
  scriptPlace: Span;
  /**
   * Whether the page needs the script that thumbs adds. That is so if the page may be rewritten and
   * has scripts of its own, since any of them may change a picture's `src`.
   */
  needsScript: boolean;
}

/**
 * Whether a file may be a raster picture, judging by its name. A name with no extension returns
 * true.
 */
export function mayBeRaster(path: string): boolean {
  const { name, extension } = splitName(path);
  return extension ? isPictureName(path) && formatByName(path)?.name !== "svg" : name !== "";
}

function reasonToLeave({ attributes, parents, reference, source }: PageTag): string | undefined {
  if (parents.includes("template")) return "in a <template>";
  const hasSrcset = Object.keys(attributes).some((name) => name.endsWith("srcset"));
  if (parents.includes("picture") || hasSrcset || attributes.sizes === "")
    return "has its own srcset or <picture>";
  if ("usemap" in attributes || "ismap" in attributes) return "an image map";
  if (/^\s*(data:|#|$)/i.test(reference)) return "no file";
  if (source === undefined) return "outside the site, or --base-url is wrong";
  return mayBeRaster(source) ? undefined : "not a raster picture";
}

function reasonToLeavePage(
  { hasServerCode, hasScript, isAmp }: ParsedPage,
  encoding: string,
  policies: string[],
): string | undefined {
  // A page with server code is not edited, because what looks like a tag there may be part of a
  // string.
  if (hasServerCode) return "the page has PHP or other server code";
  if (encoding === "ISO-2022-JP") return "the page is in ISO-2022-JP";
  if (hasScript && isAmp) return "an AMP page may not load the script that thumbs adds";
  if (hasScript && !policies.every(allowsNewScript))
    return "the page's Content-Security-Policy would block the script that thumbs adds; allow 'self' in its script-src";
  return undefined;
}

const isLink = ({ name, attributes }: ParsedTag, rel: RegExp): boolean =>
  name === "link" && rel.test(attributes.rel ?? "");
const isPreloadOf = (tag: ParsedTag, kind: string): boolean =>
  isLink(tag, /\bpreload\b/i) && tag.attributes.as?.toLowerCase() === kind;

export function scanPage(
  page: string,
  parsed: ParsedPage,
  { site, encoding, sizes }: { site: BuiltSite; encoding: string; sizes?: string },
): PageScan {
  const { tags } = parsed;
  const url = site.urlOf(page).href;
  const baseTag = tags.find(({ name, attributes }) => name === "base" && "href" in attributes);
  const base = URL.parse(baseTag?.attributes.href ?? "", url)?.href ?? url;
  const policies = tags
    .filter(({ attributes }) => /^content-security-policy$/i.test(attributes["http-equiv"] ?? ""))
    .map(({ attributes }) => attributes.content ?? "");
  const ofPage = reasonToLeavePage(parsed, encoding, policies);
  const ofCss = policies.every(allowsNewCss)
    ? ofPage
    : "the page's Content-Security-Policy would block changed CSS";

  function located<T>(span: T, reference: string, reason?: string) {
    return { ...span, page, base, reference, reason, source: site.pathOf(reference, base) };
  }
  function pageTag(tag: ParsedTag, reason?: string): PageTag {
    const { name, attributes } = tag;
    const isOff = attributes["data-thumbs"]?.toLowerCase() === "off";
    const reference = attributes[name === "img" ? "src" : "href"] ?? "";
    return located(tag, reference, isOff ? "marked off" : reason);
  }
  function pictureTag(parsedTag: ParsedTag): PageTag {
    const tag = pageTag(parsedTag, ofPage);
    tag.reason ??= reasonToLeave(tag);
    return { ...tag, sizes: tag.attributes.sizes ?? sizes };
  }

  // Return a deep copy. The strings here are slices of the page's text, and a slice would keep the
  // whole page in memory.
  return structuredClone({
    images: tags.filter(({ name }) => name === "img").map(pictureTag),
    preloads: tags.filter((tag) => isPreloadOf(tag, "image")).map(pictureTag),
    sheetLinks: tags
      .filter((tag) => !isPreloadOf(tag, "image"))
      .filter((tag) => isLink(tag, /\bstylesheet\b/i) || isPreloadOf(tag, "style"))
      .map((tag) => pageTag(tag, ofCss)),
    cssUrls: parsed.cssUrls.map((one) => located(one, one.reference, ofCss)),
    scriptPlace: { ...parsed.scriptPlace, html: "", base },
    needsScript: parsed.hasScript && !ofPage,
  });
}
