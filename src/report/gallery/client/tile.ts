import type { GalleryData, GalleryPicture } from "../data.ts";
import { element } from "./dom.ts";
import { detailLabel, nameLabel } from "./labels.ts";
import { ratioOf } from "./layout.ts";
import { hashOf, kindText, largestOf, srcsetOf, takenText } from "./picture.ts";

/** A file more than this many times as wide as the screen can show is not worth its bytes. */
const MAX_EXCESS = 2;

/** A browser always rounds up: given 256 and 1600, it would fetch 1600 for a tile of 260. */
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
  // A browser starts to fetch as soon as it has a source, so that is set last.
  const image = element("img", {
    alt: "",
    loading: "lazy",
    sizes: sizesFor(picture, width),
    srcset: srcsetOf(picture),
    src: renditions[0][0],
  });
  // An icon is not blown up to fill its tile.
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
