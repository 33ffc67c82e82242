/** Decides each tag's new text. */
import { pictureParts, shownSize, srcsetsOf } from "../report/picture.ts";
import type { Output } from "../report/results.ts";
import { type SitePicture, widestOf } from "./candidates.ts";
import type { PageTag } from "./scan.ts";
import type { Site } from "./site.ts";
import { givenSize, withAttributes, withSources } from "./tag.ts";

export type Pictures = Map<string | undefined, SitePicture>;

/** In CSS pixels. Icons, avatars and most logos have less. */
const LARGE_AREA = 300 * 150;

const offeredTo = ({ sizes }: PageTag, all: Output[] = []): Output[] =>
  sizes ? all : widestOf(all);

/** What could be the page's main picture. CSS may shrink a large logo, which is most often a PNG. */
function leadingTags(tags: PageTag[], pictures: Pictures): (PageTag | undefined)[] {
  const shown = tags.filter(({ name, parents }) => name === "img" && !parents.includes("noscript"));
  const large = shown.filter((tag) => {
    const natural = pictures.get(tag.source)?.natural;
    const size = natural && shownSize(natural, givenSize(tag));
    return size && size.width * size.height >= LARGE_AREA;
  });
  return [
    shown[0],
    large[0],
    large.find(({ parents }) => !parents.includes("header") && !parents.includes("nav")),
    large.find((tag) => givenSize(tag).width || pictures.get(tag.source)?.format !== "png"),
  ];
}

/** A tag that is left alone loses what an earlier run gave it. One whose picture failed keeps that. */
export function newTexts(tags: PageTag[], pictures: Pictures, site: Site): string[] {
  for (const tag of tags) {
    const offered = tag.name === "img" ? offeredTo(tag, pictures.get(tag.source)?.candidates) : [];
    if (offered.length > 0 && offered.every(({ path }) => path === tag.source))
      tag.reason ??= "no lighter file could be made";
  }
  const firstBySource = (name: string): Map<string | undefined, PageTag> => {
    const usable = tags.filter((tag) => tag.name === name && !tag.reason);
    return new Map(usable.reverse().map((tag) => [tag.source, tag]));
  };
  const [images, links] = [firstBySource("img"), firstBySource("link")];
  const leading = leadingTags(tags, pictures);

  return tags.map((tag) => {
    const image = tag.name === "img" ? tag : images.get(tag.source);
    if (!image) tag.reason ??= "it preloads no rewritten picture";
    if (tag.reason || !image) return tag.html;
    const picture = pictures.get(tag.source);
    if (!picture) return tag.found;
    const { natural, candidates } = picture;
    const urlOf = site.referencesLike(tag.reference, tag.base);
    const outputs = offeredTo(image, candidates).map((one) => ({ ...one, url: urlOf(one.path) }));
    // The original's width keeps the natural size, on which a box may depend in any number of ways.
    const sizes = image.sizes ?? `${natural.width}px`;

    if (tag.name === "link") {
      // `href` stays, since React adds the link again unless it finds it by that.
      const [[format, imagesrcset], other] = Object.entries(srcsetsOf(outputs));
      return withAttributes(tag, {
        imagesrcset,
        imagesizes: sizes,
        type: other && `image/${format}`,
      });
    }
    const { srcset, sourcesHtml } = pictureParts(outputs);
    const given = givenSize(tag);
    // No side follows from a percentage.
    const isInPixels = Object.entries(given).every(([side, px]) => px || !(side in tag.attributes));
    const size = tag.sizes && isInPixels ? shownSize(natural, given) : given;
    const isUrgent = /^high$/i.test(tag.attributes.fetchpriority ?? "") || links.has(tag.source);
    const loading = size.width && size.height && !isUrgent && !leading.includes(tag) && "lazy";
    return withSources(
      withAttributes(tag, { srcset, sizes, ...size, loading }),
      sourcesHtml(sizes),
    );
  });
}
