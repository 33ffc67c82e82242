/**
 * Reads the `meta` box of a HEIF or AVIF file (ISO/IEC 23008-12). That box lists the file's items,
 * which are its pictures, tiles and blocks of metadata, with their properties and locations.
 */
import { ThumbsError } from "../../basics/errors.ts";
import type { Colour } from "../colour/step.ts";
import { type Box, boxesIn, Fields, findBox, findBoxInFile, type RangeReader } from "./boxes.ts";

export interface Extent {
  offset: number;
  length: number;
}

export interface Item {
  id: number;
  /** The kind of item, such as `hvc1`, `av01`, `grid`, `Exif` or `mime`. */
  type: string;
  /** The MIME type of the item's data, if `type` is `mime`. */
  contentType?: string;
  /**
   * The item's properties, such as its crop and rotation, in the order in which they are applied.
   */
  properties: Box[];
  /**
   * The items that this one refers to, by type of reference. `dimg` leads from a grid to its tiles,
   * and `thmb` from a preview to its photo.
   */
  references: Map<string, Item[]>;
  /**
   * The byte ranges of the item's data. They are within `inline` if that is set, or else within the
   * file.
   */
  extents: Extent[];
  inline?: Buffer;
}

export interface Items {
  primary: Item;
  all: Item[];
}

/** A colour space, as the numbers that ITU-T H.273 gives to its primaries, curve and matrix. */
export interface Nclx {
  primaries: number;
  transfer: number;
  matrix: number;
  isFullRange: boolean;
}

const MAX_META_BYTES = 16 << 20;
const VERSION_AND_FLAGS = 4;

export const damagedHeader = (what: string): ThumbsError =>
  new ThumbsError("CORRUPT", `its header is damaged: ${what}`);

/**
 * Reads a file's items from its `meta` box. Returns undefined for a file without a primary item
 * (its main picture), such as a bare image sequence.
 */
export async function readItems(file: RangeReader): Promise<Items | undefined> {
  const meta = await findBoxInFile(file, "meta");
  if (!meta) return undefined;
  if (meta.end > file.size)
    throw new ThumbsError("TRUNCATED", "the file is truncated: it ends within its header");
  if (meta.end - meta.start > MAX_META_BYTES) throw damagedHeader("its list of items is too long");
  const boxes = (await file.read(meta.start, meta.end - meta.start)).subarray(VERSION_AND_FLAGS);

  const pitm = findBox(boxes, "pitm");
  if (!pitm) return undefined;
  const items = listItems(findBox(boxes, "iinf"));
  addExtents(items, findBox(boxes, "iloc"), findBox(boxes, "idat"), file.size);
  addProperties(items, findBox(boxes, "iprp"));
  addReferences(items, findBox(boxes, "iref"));
  const { version, fields } = fullBox(pitm);
  const primary = items.get(fields.uint(version === 0 ? 2 : 4));
  if (!primary) throw damagedHeader("it lacks its main picture");
  return { primary, all: [...items.values()] };
}

export const propertyOf = (item: Item, type: string): Buffer | undefined =>
  item.properties.find((property) => property.type === type)?.body;

/**
 * Returns the data of the item's first `colr` property that has one of these kinds. An item can
 * have two such properties: an ICC profile (`prof` or `rICC`), and numeric colour codes (`nclx`).
 */
function colr(item: Item, ...kinds: string[]): Buffer | undefined {
  return item.properties
    .find(({ type, body }) => type === "colr" && kinds.includes(body.toString("latin1", 0, 4)))
    ?.body.subarray(4);
}

/**
 * Returns the items in which to look for a colour space: the item itself and, if it is a grid, its
 * first tile. Some programs state the colour of a grid only on its tiles.
 */
const withFirstTile = (item: Item): Item[] => [
  item,
  ...(item.references.get("dimg")?.slice(0, 1) ?? []),
];

export function nclxOf(item: Item): Nclx | undefined {
  const body = withFirstTile(item)
    .map((one) => colr(one, "nclx"))
    .find(Boolean);
  if (!body) return undefined;
  const fields = new Fields(body);
  const [primaries, transfer, matrix] = [fields.uint(2), fields.uint(2), fields.uint(2)];
  return { primaries, transfer, matrix, isFullRange: fields.uint(1) >= 0x80 };
}

/** Returns the item's colour space. If it has both an ICC profile and `nclx`, the profile wins. */
export function colourOf(item: Item): Colour | undefined {
  const profile = withFirstTile(item)
    .map((one) => colr(one, "prof", "rICC"))
    .find(Boolean);
  if (profile) return { kind: "icc", profile };
  const nclx = nclxOf(item);
  return nclx && { kind: "cicp", primaries: nclx.primaries, transfer: nclx.transfer };
}

function fullBox(body: Buffer): { version: number; flags: number; fields: Fields } {
  const fields = new Fields(body);
  return { version: fields.uint(1), flags: fields.uint(3), fields };
}

function listItems(iinf: Buffer | undefined): Map<number, Item> {
  const items = new Map<number, Item>();
  if (!iinf) return items;
  for (const { type: boxType, body } of boxesIn(iinf, VERSION_AND_FLAGS + (iinf[0] ? 4 : 2))) {
    if (boxType !== "infe" || body[0] < 2) continue;
    const { version, fields } = fullBox(body);
    const id = fields.uint(version === 2 ? 2 : 4);
    fields.uint(2); // Skip the protection index.
    const type = fields.fourLetters();
    fields.text(); // Skip the item's name.
    const contentType = type === "mime" ? fields.text() : undefined;
    items.set(id, { id, type, contentType, properties: [], references: new Map(), extents: [] });
  }
  return items;
}

function addExtents(
  items: Map<number, Item>,
  iloc: Buffer | undefined,
  idat: Buffer | undefined,
  fileSize: number,
): void {
  if (!iloc) return;
  const { version, fields } = fullBox(iloc);
  const sizes = fields.uint(2);
  const [offsetSize, lengthSize, baseSize] = [sizes >> 12, (sizes >> 8) & 15, (sizes >> 4) & 15];
  const indexSize = version > 0 ? sizes & 15 : 0;
  const idSize = version < 2 ? 2 : 4;
  for (let left = fields.uint(idSize); left > 0; left--) {
    const item = items.get(fields.uint(idSize));
    const method = version > 0 ? fields.uint(2) & 15 : 0;
    const isInOtherFile = fields.uint(2) !== 0;
    const base = fields.uint(baseSize);
    const count = fields.uint(2);
    if (count > 1 && offsetSize + lengthSize === 0)
      throw damagedHeader("an item has empty extents");
    const inline = method === 1 ? (idat ?? Buffer.alloc(0)) : undefined;
    const extents = Array.from({ length: count }, () => {
      fields.uint(indexSize);
      const offset = base + fields.uint(offsetSize);
      // A length of 0 means that the data runs to the end. But ExifTool also writes a length of 0
      // for metadata that it has deleted, so a metadata item with that length is taken as empty.
      const isMetadata = item?.type === "Exif" || item?.type === "mime";
      const rest = isMetadata ? 0 : Math.max(0, (inline?.length ?? fileSize) - offset);
      return { offset, length: fields.uint(lengthSize) || rest };
    });
    if (item && method < 2 && !isInOtherFile) Object.assign(item, { extents, inline });
  }
}

function addProperties(items: Map<number, Item>, iprp: Buffer | undefined): void {
  const ipco = findBox(iprp, "ipco");
  if (!iprp || !ipco) return;
  const properties = [...boxesIn(ipco)];
  for (const { type, body } of boxesIn(iprp)) {
    if (type !== "ipma") continue;
    const { version, flags, fields } = fullBox(body);
    for (let left = fields.uint(4); left > 0; left--) {
      const item = items.get(fields.uint(version === 0 ? 2 : 4));
      for (let count = fields.uint(1); count > 0; count--) {
        // The top bit marks an essential property. The other bits are its index, counted from 1.
        const index = flags & 1 ? fields.uint(2) & 0x7fff : fields.uint(1) & 0x7f;
        if (properties[index - 1]) item?.properties.push(properties[index - 1]);
      }
    }
  }
}

function addReferences(items: Map<number, Item>, iref: Buffer | undefined): void {
  if (!iref) return;
  const idSize = iref[0] === 0 ? 2 : 4;
  for (const { type, body } of boxesIn(iref, VERSION_AND_FLAGS)) {
    const fields = new Fields(body);
    const from = items.get(fields.uint(idSize));
    const targets = from?.references.get(type) ?? [];
    for (let count = fields.uint(2); count > 0; count--) {
      const target = items.get(fields.uint(idSize));
      if (target) targets.push(target);
    }
    from?.references.set(type, targets);
  }
}
