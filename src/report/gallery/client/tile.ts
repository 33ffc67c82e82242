import type { GalleryData, GalleryPicture } from "../data.ts";
import { element } from "./dom.ts";
import { detailLabel, nameLabel } from "./labels.ts";
import { ratioOf } from "./layout.ts";
import { hashOf, kindText, largestOf, srcsetOf, takenText } from "./picture.ts";

/**
 * The largest wanted ratio of an image file's width to its tile's width, in device pixels. A tile
 * avoids loading a file that is wider than that.
 */
const MAX_EXCESS = 2;

/**
 * Returns the `sizes` attribute for a tile. From a `srcset`, a browser picks the smallest file that
 * is at least as wide as `sizes`. That file could be 1600 px wide for a tile of 260 px. To prevent
 * that, `sizes` is capped at the width of the widest file that `MAX_EXCESS` allows.
 */
function sizesFor({ renditions }: GalleryPicture, width: number): string {
  const [, widest] =
    renditions.findLast(([, own]) => own <= width * devicePixelRatio * MAX_EXCESS) ?? renditions[0];
  return `${Math.floor(Math.min(width, widest / devicePixelRatio))}px`;
}

export function tile(
  picture: GalleryPicture,
  height: number,
  groups: GalleryData["groups"],
): HTMLAnchorElement {
  const { caption, colour, isVideo, mayBeTransparent, renditions, source } = picture;
  const width = ratioOf(picture) * height;
  // `src` is set last, because the browser starts to fetch as soon as it has one.
  const image = element("img", {
    alt: "",
    loading: "lazy",
    sizes: sizesFor(picture, width),
    srcset: srcsetOf(picture),
    src: renditions[0][0],
  });
  // Enlarge a small picture, such as an icon, to at most twice its size.
  const [, mostWidth, mostHeight] = largestOf(picture);
  image.style.maxWidth = `${mostWidth * 2}px`;
  image.style.maxHeight = `${mostHeight * 2}px`;

  const frame = element("div", { className: "frame" }, image);
  frame.style.height = `${Math.round(height)}px`;
  frame.style.backgroundColor = colour ?? "";
  image.onload = () => {
    frame.style.backgroundColor = "";
    frame.classList.toggle("checked", mayBeTransparent === true);
  };
  const kind = kindText(picture);
  if (kind) frame.append(element("span", { className: isVideo ? "kind clip" : "kind" }, kind));

  const taken = takenText(picture);
  const link = element(
    "a",
    { href: hashOf(picture), title: [source, caption, taken].filter(Boolean).join("\n") },
    frame,
    nameLabel(picture, width),
    detailLabel(picture, width, groups),
  );
  link.style.width = `${width}px`;
  return link;
}
