/**
 * Builds the two lines of text under a tile. The text is measured and shortened to fit the tile's
 * width.
 */
import type { GalleryData, GalleryPicture } from "../data.ts";
import { element } from "./dom.ts";
import { nameOf, sizeText, takenTexts } from "./picture.ts";

/** A shortened name keeps this many letters at its end, enough for a number and an extension. */
const KEPT_END = 10;

const graphemes = new Intl.Segmenter();

/** Returns a function that measures a text's width in the font that this CSS variable holds. */
function measurer(font: string): (text: string) => number {
  const context = element("canvas", {}).getContext("2d") as CanvasRenderingContext2D;
  context.font = getComputedStyle(document.documentElement).getPropertyValue(font);
  return (text) => Math.ceil(context.measureText(text).width);
}

const [nameWidth, detailWidth] = [measurer("--name-font"), measurer("--detail-font")];

/**
 * Returns a tile's name, shortened in the middle to fit, since names usually differ at the end. The
 * cut letters stay in the page at font size 0, for screen readers and the browser's search.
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

/**
 * Returns the line under a tile's name. It shows the caption if there is one. Otherwise it shows
 * the capture time, in the longest format that fits. With neither, it shows the picture's size.
 * When pictures are grouped by day, the date is left out, since the heading already shows it.
 */
export function detailLabel(
  picture: GalleryPicture,
  width: number,
  groups: GalleryData["groups"],
): HTMLElement {
  const texts = takenTexts(picture, groups === "day" ? "time" : "date and time");
  const taken = texts.find((text) => detailWidth(text) <= width) ?? texts.at(-1);
  return element("small", { dir: "auto" }, picture.caption ?? taken ?? sizeText(picture));
}
