/** Computes how pictures fit into rows that fill the page's width. It does not touch the DOM. */
import type { GalleryData, GalleryPicture } from "../data.ts";
import { dayOf, dayText, folderOf, largestOf } from "./picture.ts";

/** The heights, in CSS pixels, of a group's heading and of the text under a tile. */
const HEADING_HEIGHT = 60;
const LABEL_HEIGHT = 52;

/**
 * The limits on a tile's aspect ratio (width divided by height), so that a very tall or very wide
 * picture still gets a usable tile.
 */
const MIN_RATIO = 0.56;
const MAX_RATIO = 4;

interface GridBand {
  top: number;
  height: number;
}

export interface Heading extends GridBand {
  title: string;
  count: number;
}

/** One row of tiles: the pictures from index `start` up to, but not including, `end`. */
export interface TileRow extends GridBand {
  start: number;
  end: number;
  pictureHeight: number;
}

export interface RowSpace {
  width: number;
  gap: number;
  /** The picture height that each row aims for. */
  idealHeight: number;
}

export const isRow = (band: Heading | TileRow): band is TileRow => "start" in band;

export function ratioOf(picture: GalleryPicture): number {
  const [, width, height] = largestOf(picture);
  return Math.min(MAX_RATIO, Math.max(MIN_RATIO, width / height));
}

/**
 * Chooses the gap and the row height for a page width. Rows are less tall if the thumbnails are
 * small, so that the thumbnails are not enlarged. On a phone, the height is chosen to fit two or
 * three pictures in a row.
 */
export function spaceFor(width: number, pictures: GalleryPicture[]): RowSpace {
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

/**
 * Builds one row from the picture at `start`, and returns the row's range and height. A row is
 * scaled to the page's width, so each added picture makes it less tall. Pictures are added as long
 * as that brings the height nearer to `idealHeight`.
 */
function fillRow(pictures: GalleryPicture[], start: number, limit: number, space: RowSpace) {
  const { width, gap, idealHeight } = space;
  let [end, ratios, height] = [start, 0, Number.POSITIVE_INFINITY];
  while (end < limit && height > idealHeight) {
    ratios += ratioOf(pictures[end]);
    const lower = (width - gap * (end - start)) / ratios;
    if (lower < idealHeight && height / idealHeight < idealHeight / lower) break;
    height = lower;
    end++;
  }
  // A group's last row may have too few pictures. It is left short, and not enlarged to fill the
  // width.
  const isShort = end === limit && height > idealHeight * 1.25;
  return { start, end, pictureHeight: isShort ? idealHeight : height };
}

export function layOut(
  pictures: GalleryPicture[],
  groups: GalleryData["groups"],
  space: RowSpace,
): (Heading | TileRow)[] {
  const { keyOf, titleOf } = GROUPS[groups];
  const bands: (Heading | TileRow)[] = [];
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
