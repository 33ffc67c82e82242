/** Fits pictures into rows that fill the page's width. It touches no element. */
import type { GalleryData, GalleryPicture } from "../data.ts";
import { dayOf, dayText, folderOf, largestOf } from "./picture.ts";

/** Heights in CSS pixels, which style.css fills. */
const HEADING_HEIGHT = 60;
const LABEL_HEIGHT = 52;

/** A strip or a tower keeps a tile that can be seen and can hold its name. */
const MIN_RATIO = 0.56;
const MAX_RATIO = 4;

interface Band {
  top: number;
  height: number;
}

export interface Heading extends Band {
  title: string;
  count: number;
}

/** The pictures from `start` up to `end`. */
export interface Row extends Band {
  start: number;
  end: number;
  pictureHeight: number;
}

export interface Space {
  width: number;
  gap: number;
  /** Rows come as near to this as their pictures' shapes allow. */
  idealHeight: number;
}

export const isRow = (band: Heading | Row): band is Row => "start" in band;

export function ratioOf(picture: GalleryPicture): number {
  const [, width, height] = largestOf(picture);
  return Math.min(MAX_RATIO, Math.max(MIN_RATIO, width / height));
}

/** Small thumbnails get low rows, so that they stay sharp. A phone gets two or three to a row. */
export function spaceFor(width: number, pictures: GalleryPicture[]): Space {
  const sample = pictures.filter((_, index) => index % Math.ceil(pictures.length / 100) === 0);
  const heights = sample.map(({ renditions }) => renditions[0][2]).sort((a, b) => a - b);
  const usual = Math.min(230, Math.max(160, heights[heights.length >> 1] ?? 0));
  return { width, gap: width < 600 ? 6 : 10, idealHeight: Math.min(usual, width / 2.8) };
}

const GROUPS = {
  folder: { keyOf: folderOf, titleOf: (folder: string) => folder },
  day: {
    keyOf: dayOf,
    titleOf: (day: string) => (day ? dayText(day) : "No date"),
  },
};

/** Takes pictures for as long as that brings the row's height nearer to the ideal. */
function fillRow(pictures: GalleryPicture[], start: number, limit: number, space: Space) {
  const { width, gap, idealHeight } = space;
  let [end, ratios, height] = [start, 0, Number.POSITIVE_INFINITY];
  while (end < limit && height > idealHeight) {
    ratios += ratioOf(pictures[end]);
    const lower = (width - gap * (end - start)) / ratios;
    if (lower < idealHeight && height / idealHeight < idealHeight / lower) break;
    height = lower;
    end++;
  }
  // A group's last few are not blown up to fill their row.
  const isShort = end === limit && height > idealHeight * 1.25;
  return { start, end, pictureHeight: isShort ? idealHeight : height };
}

export function layOut(
  pictures: GalleryPicture[],
  groups: GalleryData["groups"],
  space: Space,
): (Heading | Row)[] {
  const { keyOf, titleOf } = GROUPS[groups];
  const bands: (Heading | Row)[] = [];
  let top = 0;
  for (let start = 0, limit = 0; start < pictures.length; ) {
    const key = keyOf(pictures[start]);
    while (limit < pictures.length && keyOf(pictures[limit]) === key) limit++;
    const title = titleOf(key);
    if (title) {
      bands.push({ top, height: HEADING_HEIGHT, title, count: limit - start });
      top += HEADING_HEIGHT;
    }
    while (start < limit) {
      const { end, pictureHeight } = fillRow(pictures, start, limit, space);
      const height = Math.round(pictureHeight) + LABEL_HEIGHT;
      bands.push({ top, height, start, end, pictureHeight });
      top += height;
      start = end;
    }
  }
  return bands;
}
