/** Opens a HEIC file. It decodes the main photo, or with `--decode preview` an embedded preview. */
import { isDeepStrictEqual } from "node:util";
import type { Dimensions } from "../../../plan/geometry.ts";
import type { RangeReader } from "../../containers/boxes.ts";
import { type Item, type Items, propertyOf, readItems } from "../../containers/heif-items.ts";
import { truncated, unsupported } from "../damage.ts";
import type { Decoded, Opener, Picture, Request } from "../picture.ts";
import { scaledSize } from "../planes/shrink.ts";
import { type Context, costOf, decodeRendition, type Rendition } from "./decode.ts";
import { storedSize } from "./geometry.ts";
import { openRareKind, openSequence } from "./rare.ts";
import { codedItems, isHevc, isPresent, readItem, tilingOf } from "./tiles.ts";

/** Matches the `auxC` property of an item that is an alpha mask. */
const ALPHA = /^.{4}urn:mpeg:(hevc:2015:auxid:1|mpegB:cicp:systems:auxiliary:alpha)(\0|$)/s;
/** Byte offsets in the `hvcC` box: of the chroma format, and of the luma bit depth minus 8. */
const [CHROMA_AT, DEPTH_AT] = [16, 17];
/**
 * How far a preview's aspect ratio may differ from the photo's, as a fraction. Some difference is
 * normal, because a preview's sides are rounded.
 */
const SHAPE_TOLERANCE = 0.01;

export const open: Opener = async (file, options) => {
  const items = await readItems(file);
  if (!items) return openSequence(file, options);
  if (!codedItems(items.primary).every((item) => isPresent(item, file))) throw truncated();
  if (!isHevc(items.primary)) return openRareKind(items.primary, file, options);

  const { job } = options;
  const photo = await renditionOf(items.primary, items, file);
  const wantsPreview = job.recipes.some(({ decode }) => decode === "preview");
  const previews = wantsPreview ? await previewsOf(photo, items, file) : [];
  const hvcC = propertyOf(photo.tiles[0].item, "hvcC") ?? Buffer.alloc(0);
  const context: Context = {
    file,
    photo,
    timeout: job.timeout,
    advise(advice) {
      picture.advice ??= advice;
    },
  };

  const decode = async (requests: Request[], usable: Rendition[]): Promise<Decoded[]> => {
    const decoded: Decoded[] = [];
    for (const [rendition, own] of passesFor(requests, photo, usable)) {
      const results = await decodeRendition(rendition, own, context).catch((error) => {
        if (rendition === photo || error.code === "TIMEOUT") throw error;
        return decode(own, []);
      });
      for (const [index, request] of own.entries())
        decoded[requests.indexOf(request)] = results[index];
    }
    return decoded;
  };

  const picture: Picture = {
    width: photo.width,
    height: photo.height,
    frames: 1,
    hasAlpha: photo.alpha !== undefined,
    isGrey: (hvcC[CHROMA_AT] & 3) === 0,
    ...(await metadataOf(items, file)),
    cost(requests) {
      const depth = 8 + (hvcC[DEPTH_AT] & 7);
      const costs = passesFor(requests, photo, previews).map(([one, own]) =>
        costOf(one, photo, own, depth),
      );
      return costs.reduce(
        (a, b) => ({
          memory: a.memory + b.memory,
          seconds: a.seconds + b.seconds,
        }),
        { memory: 0, seconds: 0 },
      );
    },
    decode: (requests) => decode(requests, previews),
  };
  return picture;
};

/**
 * Returns the items that point to `target` with a reference of type `kind`. For example, kind
 * `thmb` gives its previews.
 */
const attached = ({ all }: Items, kind: string, target: Item): Item[] =>
  all.filter(({ references }) => references.get(kind)?.includes(target));

/** Maps each item that has transparency to the item that holds its alpha mask. */
function masksIn({ all }: Items): Map<Item, Item> {
  const masks = all.filter((item) =>
    ALPHA.test(propertyOf(item, "auxC")?.toString("latin1") ?? ""),
  );
  return new Map(
    masks
      .reverse()
      .flatMap((mask) => mask.references.get("auxl")?.map((item) => [item, mask] as const) ?? []),
  );
}

/**
 * Returns an item's tiles, with the tiles of its alpha mask if it has one. A grid can have one mask
 * for the whole picture, or a separate mask for each tile.
 */
async function renditionOf(item: Item, items: Items, file: RangeReader): Promise<Rendition> {
  const masks = masksIn(items);
  const tiling = await tilingOf(item, file);
  const whole = masks.get(item);
  if (whole && !isHevc(whole)) throw unsupported("transparency that is not coded in HEVC");
  if (whole) return { ...tiling, alpha: await tilingOf(whole, file) };

  const tiles = tiling.tiles.flatMap(({ item: tile, place }) => {
    const mask = masks.get(tile);
    if (!mask) return [];
    if (mask.type !== "hvc1" || !isDeepStrictEqual(storedSize(mask), storedSize(tile)))
      throw unsupported("transparency that is not coded like its tile");
    return { item: mask, place };
  });
  return tiles.length > 0
    ? { ...tiling, alpha: { ...tiling, item: tiles[0].item, tiles } }
    : tiling;
}

/**
 * Returns the previews that have the photo's shape, orientation and transparency, smallest first. A
 * damaged preview is left out, since the photo itself can still be decoded.
 */
async function previewsOf(photo: Rendition, items: Items, file: RangeReader): Promise<Rendition[]> {
  const found: Rendition[] = [];
  for (const item of attached(items, "thmb", photo.item).filter(isHevc)) {
    const preview = await renditionOf(item, items, file).catch(() => undefined);
    if (!preview || preview.orientation !== photo.orientation || !preview.alpha !== !photo.alpha)
      continue;
    const stretch = preview.width / preview.height / (photo.width / photo.height);
    if (Math.abs(stretch - 1) <= SHAPE_TOLERANCE) found.push(preview);
  }
  return found.sort((a, b) => a.width - b.width);
}

/**
 * Groups the requests by what is decoded for them: the photo at full quality, a preview, or the
 * photo at a reduced size. A request's group does not depend on the other requests, so adding a
 * size changes no other output.
 */
function passesFor(
  requests: Request[],
  photo: Rendition,
  previews: Rendition[],
): [Rendition, Request[]][] {
  const full = requests.filter(({ decode }) => decode === "full");
  const passes: [Rendition, Request[]][] = [[photo, full]];
  let rest = requests.filter((request) => !full.includes(request));
  for (const preview of previews) {
    const served = rest.filter((request) => serves(preview, photo, request));
    passes.push([preview, served]);
    rest = rest.filter((request) => !served.includes(request));
  }
  passes.push([photo, rest]);
  return passes.filter(([, own]) => own.length > 0);
}

function serves(preview: Dimensions, photo: Dimensions, request: Request): boolean {
  const { width, height } = scaledSize(photo, request);
  return request.decode === "preview" && preview.width >= width && preview.height >= height;
}

async function metadataOf(items: Items, file: RangeReader): Promise<Pick<Picture, "exif" | "xmp">> {
  // Take only metadata that describes the main photo, since extra images such as HDR gain maps and
  // portrait mattes have XMP of their own. Also take metadata that is linked to no item, because
  // some programs store the photo's metadata that way.
  const own = items.all.filter(
    (item) =>
      (item.references.get("cdsc")?.includes(items.primary) ?? true) && isPresent(item, file),
  );
  const read = (item?: Item) => item && readItem(item, file);
  const exif = await read(own.find(({ type }) => type === "Exif"));
  const xmp = await read(own.find(({ contentType }) => contentType === "application/rdf+xml"));
  return {
    // The Exif item starts with four bytes that give the offset of its TIFF header.
    exif: exif && exif.length > 4 ? exif.subarray(4 + exif.readUInt32BE(0)) : undefined,
    xmp: xmp?.length ? xmp : undefined,
  };
}
