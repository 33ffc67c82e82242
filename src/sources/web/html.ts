import { Parser } from "htmlparser2";
import { parseSrcset } from "srcset";
import { isImageName } from "../../image/decoders/table.ts";

export interface Found {
  images: URL[];
  links: URL[];
}

/** Best first. Where a script loads the picture, `src` is only a stand-in. */
const SET_ATTRIBUTES = ["data-srcset", "data-lazy-srcset", "srcset"];
const LAZY_ATTRIBUTES = ["data-src", "data-lazy-src", "data-original", "data-lazy"];
const IMAGE_META = ["og:image", "og:image:url", "og:image:secure_url", "twitter:image"];

function largest(srcset: string | undefined): string | undefined {
  const size = ({ width, density }: { width?: number; density?: number }): number =>
    width ?? density ?? 1;
  const candidates = parseSrcset(srcset ?? "").filter(({ url }) => !url.startsWith("data:"));
  return candidates.toSorted((a, b) => size(b) - size(a))[0]?.url;
}

function bestImage(attributes: Record<string, string>): string | undefined {
  const choices = [
    ...SET_ATTRIBUTES.map((name) => largest(attributes[name])),
    ...[...LAZY_ATTRIBUTES, "src"].map((name) => attributes[name]),
  ];
  return choices.find((choice) => choice?.trim() && !choice.trim().startsWith("data:"));
}

/** The pictures that a page shows or links to, and the other pages it links to. */
export function scanPage(html: string, page: URL): Found {
  const images: (string | undefined)[] = [];
  const links: (string | undefined)[] = [];
  let base: string | undefined;
  const parser = new Parser({
    onopentag(tag, attributes) {
      const { href, src, content, property, name } = attributes;
      if (tag === "base") base ??= href;
      else if (tag === "a" || tag === "area") links.push(href);
      else if (tag === "iframe" || tag === "frame") links.push(src);
      // A <source> with `src` belongs to a video.
      else if (
        tag === "img" ||
        (tag === "source" && !src && !/^(video|audio)/.test(attributes.type ?? ""))
      ) {
        images.push(bestImage(attributes));
      } else if (tag === "meta" && IMAGE_META.includes((property ?? name)?.toLowerCase()))
        images.push(content);
    },
  });
  parser.end(html);

  const from = (URL.parse(base ?? "", page.href) ?? page).href;
  const resolve = (references: (string | undefined)[]): URL[] =>
    references
      .flatMap((reference) => (reference ? (URL.parse(reference, from) ?? []) : []))
      .filter(({ protocol }) => protocol === "http:" || protocol === "https:");
  const linked = resolve(links);
  return {
    images: [...resolve(images), ...linked.filter(({ pathname }) => isImageName(pathname))],
    links: linked.filter(({ pathname }) => !isImageName(pathname)),
  };
}
