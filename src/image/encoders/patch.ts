/** Compares a frame with what an animation already shows, and keeps only the difference. */
import type { Pixels } from "../pixels.ts";
import type { Region } from "../sharp.ts";
import { distance, OPAQUE, rgbaOf } from "./colours.ts";

/**
 * The rectangle that one frame paints over the previous frame. Where the patch is fully
 * transparent, the previous frame shows through.
 */
export interface Patch extends Region {
  colours: Int32Array;
  /**
   * If true, the patch replaces the pixels under it instead of being blended over them. Its
   * transparent pixels then make the picture transparent.
   */
  replaces: boolean;
}

export const pixelsOfPatch = ({ colours, width, height }: Patch): Pixels<Buffer> => ({
  ...{ width, height, channels: 4 },
  data: rgbaOf(colours),
});

/** Builds an animated file. A frame that changes nothing has no patch. */
export interface PatchWriter {
  add(patch: Patch | undefined, milliseconds: number): Promise<void>;
  finish(): Buffer;
}

/**
 * The picture that a viewer sees after all the patches so far, and the settings for comparing a new
 * frame with that picture.
 */
export interface Screen {
  shown: Int32Array;
  width: number;
  /**
   * The side of a tile in pixels. A tile is a square that is stored whole if any of its pixels
   * changed. A region to compare must start at a tile's corner.
   */
  tile: number;
  /** The levels by which a pixel may differ and still count as unchanged. */
  tolerance: number;
}

/**
 * Compares a region's new `colours`, whose rows are `stride` apart, with the screen. Returns a
 * patch of the tiles that changed, and updates the screen to match.
 */
export function patchOf(
  colours: Int32Array,
  stride: number,
  region: Region,
  { shown, width: screenWidth, tile, tolerance }: Screen,
): Patch | undefined {
  const columns = Math.ceil(region.width / tile);
  const isChanged = new Uint8Array(columns * Math.ceil(region.height / tile));
  /**
   * Returns three views of row `y` of the region, starting at column `x`: the new colours, the
   * colours on the screen, and the flags that mark changed tiles.
   */
  const rowAt = (x: number, y: number): [Int32Array, Int32Array, Uint8Array] => [
    colours.subarray(y * stride + x, y * stride + region.width),
    shown.subarray((region.top + y) * screenWidth + region.left + x),
    isChanged.subarray(Math.floor(y / tile) * columns + x / tile),
  ];
  let [left, top, right, bottom] = [region.width, region.height, 0, 0];
  for (let y = 0; y < region.height; y++) {
    const row = rowAt(0, y);
    if (!markChanges(...row, tile, tolerance)) continue;
    left = Math.min(left, tile * row[2].indexOf(1));
    right = Math.max(right, tile * (row[2].lastIndexOf(1, columns - 1) + 1));
    top = Math.min(top, y - (y % tile));
    bottom = y - (y % tile) + tile;
  }
  if (right === 0) return undefined;

  const width = Math.min(right, region.width) - left;
  const height = Math.min(bottom, region.height) - top;
  const patch = new Int32Array(width * height);
  const patchRow = (y: number): Int32Array => patch.subarray(y * width, (y + 1) * width);
  let replaces = false;
  for (let y = 0; y < height && !replaces; y++)
    replaces = !copyChanges(...rowAt(left, top + y), tile, tolerance, patchRow(y));
  for (let y = 0; y < height && replaces; y++) {
    const [row, shownRow] = rowAt(left, top + y);
    patchRow(y).set(row.subarray(0, width));
    shownRow.set(patchRow(y));
  }
  const place = { left: region.left + left, top: region.top + top, width, height };
  return { ...place, colours: patch, replaces };
}

/**
 * Whether a new colour is close enough to the shown colour to count as unchanged. A translucent
 * pixel gets eight times the tolerance, because a change in it is less visible. Such a change is
 * also costly, since it forces every pixel in the patch's rectangle to be stored.
 */
const isClose = (colour: number, shown: number, tolerance: number): boolean =>
  distance(colour, shown) <= (colour >>> 24 === 255 ? 1 : 8) * tolerance;

/** Marks the changed tiles of one row, and returns whether there were any. */
function markChanges(
  row: Int32Array,
  shown: Int32Array,
  tiles: Uint8Array,
  tile: number,
  tolerance: number,
): boolean {
  let hasChanges = false;
  for (let x = 0; x < row.length; x++) {
    if (row[x] === shown[x] || isClose(row[x], shown[x], tolerance)) continue;
    tiles[(x / tile) | 0] = 1;
    hasChanges = true;
  }
  return hasChanges;
}

/**
 * Copies the changed tiles of one row into `patch` and `shown`. Returns false if a changed pixel is
 * not opaque, because painting it over the old pixel would mix the two colours.
 */
function copyChanges(
  row: Int32Array,
  shown: Int32Array,
  tiles: Uint8Array,
  tile: number,
  tolerance: number,
  patch: Int32Array,
): boolean {
  for (let x = 0; x < patch.length; x++) {
    const isChanged = tiles[(x / tile) | 0] === 1;
    if (isChanged && row[x] >>> 24 === 255) patch[x] = shown[x] = row[x];
    else if (isChanged && !isClose(row[x], shown[x], tolerance)) return false;
    // Make an unchanged pixel transparent, but keep its RGB values. If they were zero, a lossy
    // encoder would see an edge against black.
    else patch[x] = row[x] & ~OPAQUE;
  }
  return true;
}
