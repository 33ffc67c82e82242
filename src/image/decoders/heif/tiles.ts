/** Reads the compressed data of a HEIF picture, which is one HEVC item or a grid of HEVC tiles. */
import type { Dimensions } from "../../../plan/geometry.ts";
import { Fields, type RangeReader } from "../../containers/boxes.ts";
import { damagedHeader, type Item, propertyOf } from "../../containers/heif-items.ts";
import { truncated, unsupported } from "../damage.ts";
import type { Rectangle } from "../planes/frame.ts";
import { type Geometry, geometryOf, storedSize } from "./geometry.ts";
import { readSequence, type Sequence } from "./sps.ts";
import { type CodedFrame, codedFrame } from "./units.ts";

/** A picture's geometry, and the tiles that it is made of. A picture with no grid is one tile. */
export interface Tiling extends Geometry {
  item: Item;
  /** The tiles that are at least partly inside the crop. All have the same size. */
  tiles: { item: Item; place: Rectangle }[];
}

export interface Coded {
  tiling: Tiling;
  format: Sequence;
  /** The compressed data of each tile in `tiling.tiles`. */
  frames: CodedFrame[];
}

/**
 * The most compressed bytes that real HEVC data can take for each pixel. Even losslessly coded
 * noise takes fewer.
 */
const MAX_BYTES_PER_PIXEL = 8;

/** Returns the items that hold a picture's pixels: a grid's tiles, or else the item itself. */
export const codedItems = (item: Item): Item[] => item.references.get("dimg") ?? [item];

export const isHevc = (item: Item): boolean =>
  item.type === "hvc1" ||
  (item.type === "grid" && codedItems(item).every(({ type }) => type === "hvc1"));

/**
 * Whether all of an item's data lies within the file. In a truncated file, some of the data may be
 * missing.
 */
export const isPresent = ({ extents, inline }: Item, file: RangeReader): boolean =>
  extents.every(({ offset, length }) => offset + length <= (inline?.length ?? file.size));

const lengthOf = (item: Item): number => item.extents.reduce((sum, { length }) => sum + length, 0);

export async function readItem(item: Item, file: RangeReader): Promise<Buffer> {
  if (!isPresent(item, file)) throw truncated();
  if (lengthOf(item) > file.size) throw damagedHeader("an item is longer than the file");
  const parts: Buffer[] = [];
  for (const { offset, length } of item.extents)
    parts.push(item.inline?.subarray(offset, offset + length) ?? (await file.read(offset, length)));
  return parts.length === 1 ? parts[0] : Buffer.concat(parts);
}

async function readGrid(item: Item, file: RangeReader): Promise<Dimensions & { columns: number }> {
  const fields = new Fields(await readItem(item, file));
  const sideBytes = fields.uint(2) & 1 ? 4 : 2;
  const [rows, columns] = [fields.uint(1) + 1, fields.uint(1) + 1];
  const [width, height] = [fields.uint(sideBytes), fields.uint(sideBytes)];
  const tiles = codedItems(item);
  if (tiles.length !== rows * columns) throw damagedHeader("tiles are missing");
  const tile = storedSize(tiles[0]);
  if (columns * tile.width < width || rows * tile.height < height)
    throw damagedHeader("the tiles do not cover the picture");
  return { width, height, columns };
}

export async function tilingOf(item: Item, file: RangeReader): Promise<Tiling> {
  const isGrid = item.type === "grid";
  const grid = isGrid ? await readGrid(item, file) : { ...storedSize(item), columns: 1 };
  const geometry = geometryOf(item, grid);
  const { crop } = geometry;
  const items = isGrid ? codedItems(item) : [item];
  const size = storedSize(items[0]);
  const tiles = items
    .map((tile, index) => {
      const left = (index % grid.columns) * size.width;
      const top = Math.floor(index / grid.columns) * size.height;
      return { item: tile, place: { ...size, left, top } };
    })
    .filter(
      ({ place }) => place.left < crop.left + crop.width && place.left + size.width > crop.left,
    )
    .filter(
      ({ place }) => place.top < crop.top + crop.height && place.top + size.height > crop.top,
    );
  return { ...geometry, item, tiles };
}

/** Counts the pixels that must be decoded, including the parts of tiles outside the crop. */
export const codedPixels = ({ tiles }: Tiling): number =>
  tiles.length * tiles[0].place.width * tiles[0].place.height;

export const codedBytes = ({ tiles }: Tiling): number =>
  tiles.reduce((sum, { item }) => sum + lengthOf(item), 0);

/**
 * Encoders pad a picture's sides to a whole number of blocks, which adds at most this many pixels.
 */
const MAX_PADDING = 64;

export async function readFrames(tiling: Tiling, file: RangeReader): Promise<Coded> {
  // Several tiles can point to the same bytes, so a small file could cause any amount of reading.
  // Reject a total that is larger than both the file and any real picture of this size.
  if (codedBytes(tiling) > Math.max(file.size, codedPixels(tiling) * MAX_BYTES_PER_PIXEL))
    throw damagedHeader("the tiles overlap");
  const frames: CodedFrame[] = [];
  for (const { item } of tiling.tiles) {
    const hvcC = propertyOf(item, "hvcC");
    if (!hvcC) throw damagedHeader("its HEVC parameters are missing");
    frames.push(codedFrame(hvcC, await readItem(item, file)));
  }
  const format = readSequence(frames[0].sps);
  const isAlike = ({ sps }: CodedFrame): boolean =>
    sps.equals(frames[0].sps) || JSON.stringify(readSequence(sps)) === JSON.stringify(format);
  if (!frames.every(isAlike)) throw unsupported("tiles that differ in format");
  const { place } = tiling.tiles[0];
  const padding = [format.width - place.width, format.height - place.height];
  if (padding.some((extra) => extra < 0 || extra > MAX_PADDING))
    throw damagedHeader("the coded picture is not of the stated size");
  return { tiling, format, frames };
}
