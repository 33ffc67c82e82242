/** Writes the new text of a page's `<img>` tags, and of the links that preload pictures. */
import { groupBy } from "../basics/collections.ts";
import { attributesHtml } from "../report/markup.ts";
import { pictureParts, srcsetsOf } from "../report/picture.ts";
import type { Output } from "../report/results.ts";
import { type SitePicture, type SitePictures, widestOf } from "./candidates.ts";
import type { PageScan, PageTag } from "./scan.ts";
import type { BuiltSite } from "./site.ts";
import { cappedSizes } from "./sizes.ts";
import type { SpanEdit } from "./span.ts";
import { MARK, SRC_MARK, toAscii, withAttributes, withSources } from "./tag.ts";

/** A browser can choose among several widths only if it is told how wide the picture is shown. */
const offeredTo = ({ sizes }: PageTag, { candidates }: SitePicture): Output[] =>
  sizes ? candidates : widestOf(candidates);

/** `sizes` sets a picture's natural width, on which its box may depend in any number of ways. */
const sizesOf = ({ sizes }: PageTag, { width }: SitePicture): string =>
  sizes ? cappedSizes(sizes, width) : `${width}px`;

function withUrls(outputs: Output[], tag: PageTag, site: BuiltSite): (Output & { url: string })[] {
  const urlOf = site.referencesLike(tag.reference, tag.base);
  return outputs.map((one) => ({ ...one, url: urlOf(one.path) }));
}

/** Keeps a tag as an earlier run left it, but adds the `SRC_MARK` that older releases did not write. */
function asFound({ found, reference }: PageTag): string {
  const srcMark = toAscii(attributesHtml({ [SRC_MARK]: reference }));
  return found.includes(SRC_MARK) ? found : found.replace(` ${MARK}=`, (mark) => srcMark + mark);
}

function imageText(tag: PageTag, picture: SitePicture | undefined, site: BuiltSite): string {
  tag.reason ??= picture?.reason;
  if (tag.reason) return tag.html;
  if (!picture?.candidates.length) return asFound(tag);
  const outputs = offeredTo(tag, picture);
  if (outputs.every(({ path }) => path === tag.source)) {
    tag.reason = "no lighter file could be made";
    return tag.html;
  }
  const { srcset, sourcesHtml } = pictureParts(withUrls(outputs, tag, site));
  const sizes = sizesOf(tag, picture);
  const img = withAttributes(tag, { srcset, sizes, [SRC_MARK]: tag.reference });
  return withSources(img, sourcesHtml(sizes));
}

/** A preload must name the file that the page goes on to use, or the browser fetches two files. */
function preloadText(
  link: PageTag,
  images: PageTag[],
  picture: SitePicture | undefined,
  site: BuiltSite,
): string {
  if (link.reason) return link.html;
  if (images.length === 0 && picture?.background) {
    const [{ url }] = withUrls([picture.background], link, site);
    return withAttributes(link, { imagesrcset: url });
  }
  const image = images.find(({ reason }) => !reason);
  if (!image) return link.html;
  if (!picture?.candidates.length) return link.found;
  const outputs = withUrls(offeredTo(image, picture), link, site);
  const [[format, imagesrcset], other] = Object.entries(srcsetsOf(outputs));
  // `href` stays, because React looks the link up by it, and adds a second link if it finds none.
  return withAttributes(link, {
    imagesrcset,
    imagesizes: sizesOf(image, picture),
    type: other && `image/${format}`,
  });
}

/** A tag that is left alone loses what an earlier run added. One whose picture failed keeps that. */
export function pictureEdits(
  { images, preloads }: PageScan,
  pictures: SitePictures,
  site: BuiltSite,
): SpanEdit[] {
  const bySource = groupBy(images, ({ source }) => source);
  return [
    ...images.map((tag): SpanEdit => [tag, imageText(tag, pictures.get(tag.source), site)]),
    ...preloads.map(
      (link): SpanEdit => [
        link,
        preloadText(link, bySource.get(link.source) ?? [], pictures.get(link.source), site),
      ],
    ),
  ];
}
