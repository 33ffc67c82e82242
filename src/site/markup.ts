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

/**
 * Returns the outputs that a tag's `srcset` lists. Without `sizes`, a browser cannot choose among
 * several widths, so such a tag gets only the widest output of each format.
 */
const offeredTo = ({ sizes }: PageTag, { candidates }: SitePicture): Output[] =>
  sizes ? candidates : widestOf(candidates);

/**
 * Returns the value to write in the `sizes` attribute. That is the author's value, capped at the
 * original picture's width. If the author gave no value, it is exactly the original's width. A
 * browser treats `sizes` as the picture's natural width, so any other value could change the page's
 * layout.
 */
const sizesOf = ({ sizes }: PageTag, { width }: SitePicture): string =>
  sizes ? cappedSizes(sizes, width) : `${width}px`;

function withUrls(outputs: Output[], tag: PageTag, site: BuiltSite): (Output & { url: string })[] {
  const urlOf = site.referencesLike(tag.reference, tag.base);
  return outputs.map((one) => ({ ...one, url: urlOf(one.path) }));
}

/**
 * Returns a tag's current text, including whatever an earlier run added. Older releases did not
 * write the `SRC_MARK` attribute, which records the tag's `src`, so it is added to a tag that they
 * rewrote.
 */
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

/**
 * Returns the new text of a `<link>` that preloads a picture. The link must offer the same files as
 * the page's `<img>` or background, or the browser would fetch two files.
 */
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
  // `href` is not changed, because React looks the link up by its `href`, and adds a second link if
  // it finds none.
  return withAttributes(link, {
    imagesrcset,
    imagesizes: sizesOf(image, picture),
    type: other && `image/${format}`,
  });
}

/**
 * Returns the new text of each `<img>` and preload link in a page. A tag that has a `reason` to be
 * left alone goes back to what its author wrote. A tag whose picture failed to convert keeps what
 * an earlier run added.
 */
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
