/** The text under a picture in the viewer: its caption, name, details and link to the original. */
import type { GalleryPicture } from "../data.ts";
import { element } from "./dom.ts";
import { folderOf, kindText, nameOf, sizeText, takenText } from "./picture.ts";

export function legendParts(picture: GalleryPicture): HTMLElement[] {
  const facts = [kindText(picture), folderOf(picture), takenText(picture), sizeText(picture)];
  const caption = element("p", { dir: "auto" }, picture.caption ?? "");
  // PhotoSwipe cancels wheel events, which would stop a long caption from scrolling. So do not let
  // them reach PhotoSwipe.
  caption.onwheel = (event) => event.stopPropagation();
  const link = picture.original
    ? [element("a", { href: picture.original, target: "_blank" }, "Open the original")]
    : [];
  return [
    caption,
    element("b", { dir: "auto" }, nameOf(picture)),
    element("small", {}, ...facts.flatMap((fact) => (fact ? element("bdi", {}, fact) : []))),
    ...link,
  ];
}

/**
 * Caches the measured heights of the legends, because PhotoSwipe asks for the height on every frame
 * of a pinch gesture.
 */
const heights = new Map<string, number>();

export function legendHeight(picture: GalleryPicture): number {
  const key = `${innerWidth} ${innerHeight} ${picture.source}`;
  if (!heights.has(key)) {
    const trial = element("div", { className: "legend" }, ...legendParts(picture));
    heights.set(key, document.body.appendChild(trial).offsetHeight);
    trial.remove();
  }
  return heights.get(key) as number;
}
