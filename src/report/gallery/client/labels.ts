/** The two lines under a tile, shortened to its width by measuring them. */
import type { GalleryData, GalleryPicture } from "../data.ts";
import { element } from "./dom.ts";
import { nameOf, sizeText, takenTexts } from "./picture.ts";

/** Enough for a frame number and an extension. */
const KEPT_END = 10;

const graphemes = new Intl.Segmenter();

/** Measures texts in the font that style.css gives under this name. */
function measurer(font: string): (text: string) => number {
  const context = element("canvas", {}).getContext("2d") as CanvasRenderingContext2D;
  context.font = getComputedStyle(document.documentElement).getPropertyValue(font);
  return (text) => Math.ceil(context.measureText(text).width);
}

const [nameWidth, detailWidth] = [measurer("--name-font"), measurer("--detail-font")];

/**
 * A long name loses whole letters from its middle, since its end tells it from its neighbours. They
 * stay in the page, at no size, for screen readers and the browser's search.
 */
export function nameLabel(picture: GalleryPicture, width: number): HTMLElement {
  const name = nameOf(picture);
  if (nameWidth(name) <= width) return element("b", { dir: "auto" }, name);
  const letters = Array.from(graphemes.segment(name), ({ segment }) => segment);
  for (let kept = Math.ceil((letters.length * width) / nameWidth(name)); ; kept--) {
    const from = Math.max(0, kept - KEPT_END);
    const to = letters.length - (kept - from);
    const [start, end] = [letters.slice(0, from).join(""), letters.slice(to).join("")];
    if (kept > 0 && nameWidth(`${start}…${end}`) > width) continue;
    const cut = element("span", { className: "cut" }, letters.slice(from, to).join(""));
    return element("b", { dir: "auto" }, start, cut, element("span", {}, end));
  }
}

/** The caption; or as much of the date as fits, and none of it under a heading that has it. */
export function detailLabel(
  picture: GalleryPicture,
  width: number,
  groups: GalleryData["groups"],
): HTMLElement {
  const texts = takenTexts(picture, groups === "day" ? "time" : "date and time");
  const taken = texts.find((text) => detailWidth(text) <= width) ?? texts.at(-1);
  return element("small", { dir: "auto" }, picture.caption ?? taken ?? sizeText(picture));
}
