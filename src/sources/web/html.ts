/** Finds the pictures and links in a crawled page. */
import { isUtf8 } from "node:buffer";
import { setImmediate } from "node:timers/promises";
import { percentEncodeAfterEncoding } from "@exodus/bytes/whatwg.js";
import { decodeBuffer, getEncoding } from "encoding-sniffer";
import { Parser } from "htmlparser2";
import { ThumbsError } from "../../basics/errors.ts";
import { isPictureName } from "../../plan/input-formats.ts";
import { candidatesOf } from "./srcset.ts";

export interface PageLinks {
  images: URL[];
  links: URL[];
  /** The target of a `<meta http-equiv="refresh">`. It is also listed in `images` or `links`. */
  refresh?: URL;
}

export interface FetchedPage {
  url: URL;
  bytes: Buffer;
  contentType?: string;
}

/**
 * The deepest nesting of elements that a page may have. A deeper page is refused, because the
 * parser slows down with depth. Browsers stop nesting at 512.
 */
const MAX_NESTING = 2000;
/** The parser pauses after this many characters, so that timeouts and Ctrl-C can take effect. */
const YIELD_EVERY = 32_768;

/**
 * The `srcset`-style attributes that may hold a picture's URL. They are tried first, in this order,
 * and then `LAZY_ATTRIBUTES`. `src` is tried last, since lazy loaders put a placeholder there.
 */
const SET_ATTRIBUTES = ["data-srcset", "data-lazy-srcset", "srcset"];
const LAZY_ATTRIBUTES = ["data-src", "data-lazy-src", "data-original", "data-lazy"];
const IMAGE_META = ["og:image", "og:image:url", "og:image:secure_url", "twitter:image"];

/** Matches the content of a `<meta>` refresh, such as `0; url="next.html"`. */
const REFRESH = /^\s*[\d.]+[\s;,]+(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*))/is;

function largest(srcset = ""): string | undefined {
  const candidates = candidatesOf(srcset)
    .map(({ url, descriptors }) => ({
      url,
      size: Number(/(?:^|\s)([\d.]+)[wx]/i.exec(descriptors)?.[1] ?? 1),
    }))
    .filter(({ url }) => !url.startsWith("data:"));
  return candidates.sort((a, b) => b.size - a.size)[0]?.url;
}

function bestImage(attributes: Record<string, string>): string | undefined {
  const choices = [
    ...SET_ATTRIBUTES.map((name) => largest(attributes[name])),
    ...[...LAZY_ATTRIBUTES, "src"].map((name) => attributes[name]),
  ];
  return choices.find((choice) => choice?.trim() && !choice.trim().startsWith("data:"));
}

/**
 * Percent-encodes the non-ASCII characters of a link's query in the page's own encoding, as
 * browsers do. The path is left alone, since it is always encoded as UTF-8.
 */
function withQueryIn(encoding: string, reference: string): string {
  if (/^(utf-|replacement)/i.test(encoding)) return reference;
  return reference.replace(/^([^?#]*\?)([^#]*)/, (_, path: string, query: string) => {
    const encode = (text: string): string => percentEncodeAfterEncoding(encoding, text, "");
    return path + query.replace(/\P{ASCII}+/gu, encode);
  });
}

/** Returns the pictures that a page shows or links to, and the other pages that it links to. */
export async function scanPage(page: FetchedPage, checkTime = (): void => {}): Promise<PageLinks> {
  const images: (string | undefined)[] = [];
  const links: (string | undefined)[] = [];
  let base: string | undefined;
  let refresh: string | undefined;
  let depth = 0;
  const parser = new Parser({
    onopentag(tag, attributes) {
      if (++depth > MAX_NESTING)
        throw new ThumbsError("TOO_LARGE", `its elements are nested over ${MAX_NESTING} deep`);
      const { href, src, content = "", property, name, type = "" } = attributes;
      if (tag === "base") base ??= href;
      else if (tag === "a" || tag === "area") links.push(href);
      else if (tag === "iframe" || tag === "frame") links.push(src);
      // A <source> that has `src` belongs to a <video> or <audio>, and is not a picture.
      else if (tag === "img" || (tag === "source" && !src && !/^(video|audio)/.test(type)))
        images.push(bestImage(attributes));
      else if (tag === "meta" && IMAGE_META.includes((property ?? name)?.toLowerCase()))
        images.push(content);
      else if (tag === "meta" && attributes["http-equiv"]?.toLowerCase() === "refresh")
        refresh ??= REFRESH.exec(content)?.slice(1).join("");
    },
    onclosetag: () => depth--,
  });
  const hints = {
    transportLayerEncodingLabel: /charset\s*=\s*["']?([\w:.-]+)/i.exec(page.contentType ?? "")?.[1],
    defaultEncoding: isUtf8(page.bytes) ? "utf-8" : "windows-1252",
  };
  const html = decodeBuffer(page.bytes, hints);
  for (let start = 0; start < html.length; start += YIELD_EVERY) {
    if (start > 0) await setImmediate().then(checkTime);
    parser.write(html.slice(start, start + YIELD_EVERY));
  }
  parser.end();

  const encoding = getEncoding(page.bytes, hints);
  const from = (URL.parse(base ?? "", page.url.href) ?? page.url).href;
  const resolve = (references: (string | undefined)[]): URL[] =>
    [...new Set(references)]
      .flatMap(
        (reference) => (reference && URL.parse(withQueryIn(encoding, reference), from)) || [],
      )
      .filter(({ protocol }) => protocol === "http:" || protocol === "https:");
  const linked = resolve([...links, refresh]);
  return {
    images: [...resolve(images), ...linked.filter(({ pathname }) => isPictureName(pathname))],
    links: linked.filter(({ pathname }) => !isPictureName(pathname)),
    refresh: resolve([refresh])[0],
  };
}
