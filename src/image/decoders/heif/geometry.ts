/**
 * Works out how a HEIF picture is shown, from its crop (`clap`), rotation (`irot`), mirroring
 * (`imir`) and pixel shape (`pasp`) properties.
 */
import { type Dimensions, upright } from "../../../plan/geometry.ts";
import { Fields } from "../../containers/boxes.ts";
import { damagedHeader, type Item, propertyOf } from "../../containers/heif-items.ts";
import type { Rectangle } from "../planes/frame.ts";
import { shapeOf } from "../shape.ts";

/** `width` and `height` are the picture's size as shown: upright, and with square pixels. */
export interface Geometry extends Dimensions {
  /** The visible part, in the coordinates of the stored picture. */
  crop: Rectangle;
  /** The EXIF orientation, from 1 to 8, that turns the stored picture upright. */
  orientation: number;
}

/**
 * Any orientation is a combination of three steps, kept as bits: mirror the stored x axis, mirror
 * the stored y axis, then swap the axes. ORIENTATIONS maps the bits to EXIF's numbers.
 */
const [MIRROR_X, MIRROR_Y, SWAP] = [1, 2, 4];
const ORIENTATIONS = [1, 2, 4, 3, 5, 8, 6, 7];

export function storedSize(item: Item): Dimensions {
  const fields = new Fields(propertyOf(item, "ispe") ?? Buffer.alloc(0));
  fields.uint(4); // version and flags
  return { width: fields.uint(4), height: fields.uint(4) };
}

/**
 * Reads a `clap` box, and returns the crop's start and length along x and then y. The box gives the
 * crop's offset from the picture's centre.
 */
function readAperture(clap: Buffer, shown: Dimensions): [start: number, length: number][] {
  const fields = new Fields(clap);
  const [width, height, x, y] = [0, 1, 2, 3].map(() => fields.int32() / fields.uint(4));
  const along = (whole: number, length: number, offset: number): [number, number] => {
    const start = Math.max(0, Math.floor((whole - length) / 2 + offset));
    return [start, Math.min(Math.round(length), whole - start)];
  };
  return [along(shown.width, width, x), along(shown.height, height, y)];
}

export function geometryOf(item: Item, stored: Dimensions): Geometry {
  let crop = { left: 0, top: 0, width: stored.width, height: stored.height };
  let turn = 0;
  const mirror = (isLeftRight: boolean): void => {
    turn ^= isLeftRight === !(turn & SWAP) ? MIRROR_X : MIRROR_Y;
  };
  for (const { type, body } of item.properties) {
    if (type === "imir") mirror((body[0] & 1) === 1);
    for (let quarter = 0; type === "irot" && quarter < (body[0] & 3); quarter++) {
      // A mirror and a swap make one quarter turn anticlockwise.
      mirror(true);
      turn ^= SWAP;
    }
    if (type !== "clap") continue;
    const aperture = readAperture(body, upright(crop, ORIENTATIONS[turn]));
    const [[x, width], [y, height]] = turn & SWAP ? aperture.reverse() : aperture;
    const left = crop.left + (turn & MIRROR_X ? crop.width - x - width : x);
    const top = crop.top + (turn & MIRROR_Y ? crop.height - y - height : y);
    crop = { left, top, width, height };
  }
  if (!(crop.width >= 1 && crop.height >= 1)) throw damagedHeader("the picture has no area");

  const pasp = propertyOf(item, "pasp");
  const pixelAspect = pasp?.length === 8 ? pasp.readUInt32BE(0) / pasp.readUInt32BE(4) : 1;
  const orientation = ORIENTATIONS[turn];
  return { ...shapeOf({ ...crop, orientation, pixelAspect }).size, crop, orientation };
}
