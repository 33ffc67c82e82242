/**
 * Reads the gains that correct a lens's dark corners. A DNG stores them as processing steps called
 * opcodes (DNG 1.7, chapter 7), which LibRaw ignores.
 */
import type { Dimensions } from "../../../plan/geometry.ts";
import { type Directory, TAG } from "../../containers/tiff.ts";
import { corrupt } from "../damage.ts";

/** Returns the gain at a point. `x` and `y` run from 0 to 1 over the sensor's width and height. */
type GainAt = (x: number, y: number) => number;
/** Returns the gains for the camera's red, green and blue at a point of the sensor. */
export type Shading = (x: number, y: number) => number[];

/**
 * Identifies the sensor values that a gain applies to. Before demosaicing, `row` and `column`
 * select a position in the repeating pattern of the sensor's colour filter. After demosaicing,
 * `plane` selects red, green or blue.
 */
interface Site {
  row: number;
  column: number;
  plane: number;
}

/** The tags of the two lists of opcodes: one applies before demosaicing, and the other after it. */
const OPCODE_LISTS = { mosaic: 0xc741, planes: 0xc74e };
const [FIX_VIGNETTE_RADIAL, GAIN_MAP] = [3, 9];
const [OPCODE_HEADER_BYTES, RADIAL_BYTES, MAP_HEADER_BYTES] = [16, 56, 76];
/**
 * The most opcodes that are read from one list. Any further opcodes are ignored. For comparison,
 * phones write four gain maps, one for each pixel of a 2×2 Bayer cell.
 */
const MAX_OPCODES = 16;

const damaged = (): Error => corrupt("DNG", "lens shading");
const clamp = (value: number, most: number): number => Math.max(0, Math.min(value, most));

/**
 * Reads a GainMap opcode, which is a grid of gains. Returns undefined if it does not apply to
 * `site`.
 */
function gainMap(data: Buffer, site: Site, sensor: Dimensions): GainAt | undefined {
  if (data.length < MAP_HEADER_BYTES) throw damaged();
  const [top, left, bottom, right, plane, planes, rowPitch, columnPitch, rows, columns] =
    Array.from({ length: 10 }, (_, index) => data.readUInt32BE(4 * index));
  const [stepY, stepX, startY, startX] = [40, 48, 56, 64].map((at) => data.readDoubleBE(at));
  const mapPlanes = data.readUInt32BE(72);
  const count = rows * columns * mapPlanes;
  if (count === 0 || MAP_HEADER_BYTES + 4 * count > data.length) throw damaged();
  const isForSite =
    (site.row - top) % rowPitch === 0 &&
    (site.column - left) % columnPitch === 0 &&
    site.plane >= plane &&
    site.plane < plane + planes;
  if (!isForSite) return undefined;

  const first = MAP_HEADER_BYTES + 4 * Math.min(site.plane - plane, mapPlanes - 1);
  const point = (row: number, column: number): number =>
    data.readFloatBE(first + 4 * mapPlanes * (row * columns + column));
  const between = (place: number, last: number, at: (index: number) => number): number => {
    const before = Math.floor(place);
    return at(before) + (at(Math.min(before + 1, last)) - at(before)) * (place - before);
  };
  return (x, y) => {
    const [across, down] = [x * sensor.width, y * sensor.height];
    const isOutside =
      down < top - rowPitch ||
      down > bottom + rowPitch ||
      across < left - columnPitch ||
      across > right + columnPitch;
    if (isOutside) return 1;
    const [row, column] = [
      clamp((y - startY) / stepY || 0, rows - 1),
      clamp((x - startX) / stepX || 0, columns - 1),
    ];
    return between(row, rows - 1, (one) =>
      between(column, columns - 1, (other) => point(one, other)),
    );
  };
}

/**
 * Reads a FixVignetteRadial opcode. Its gain is a polynomial in the squared distance from a centre,
 * where the distance to the farthest corner counts as 1.
 */
function radialGain(data: Buffer, { width, height }: Dimensions): GainAt {
  if (data.length < RADIAL_BYTES) throw damaged();
  const terms = Array.from({ length: 7 }, (_, index) => data.readDoubleBE(8 * index));
  const [centreX, centreY] = terms.splice(5);
  const squared: GainAt = (x, y) => ((x - centreX) * width) ** 2 + ((y - centreY) * height) ** 2;
  const farthest = squared(Math.round(1 - centreX), Math.round(1 - centreY));
  return (x, y) => {
    const radius = squared(x, y) / farthest;
    return 1 + terms.reduceRight((sum, term) => (sum + term) * radius, 0);
  };
}

/**
 * Returns the gains in a list of opcodes. The list is always big-endian: first a count, and then
 * for each opcode an id, a version, flags, a length and the data.
 */
function gainsIn(list: Buffer | undefined, site: Site, sensor: Dimensions): GainAt[] {
  const gains: (GainAt | undefined)[] = [];
  let left = list && list.length >= 4 ? Math.min(list.readUInt32BE(), MAX_OPCODES) : 0;
  for (let at = 4; list && left > 0 && at + OPCODE_HEADER_BYTES <= list.length; left--) {
    const [id, start] = [list.readUInt32BE(at), at + OPCODE_HEADER_BYTES];
    at = start + list.readUInt32BE(start - 4);
    if (id === GAIN_MAP) gains.push(gainMap(list.subarray(start, at), site, sensor));
    if (id === FIX_VIGNETTE_RADIAL) gains.push(radialGain(list.subarray(start, at), sensor));
  }
  return gains.filter((gain) => gain !== undefined);
}

/** Returns the lens shading correction of a DNG's sensor directory, or undefined if it has none. */
export function shadingOf(directory: Directory, sensor: Dimensions): Shading | undefined {
  const [ofMosaic, ofPlanes] = Object.values(OPCODE_LISTS).map((tag) => directory.bytes(tag));
  const pattern = directory.numbers(TAG.cfaPattern, 36);
  const [, columns = 2] = directory.numbers(TAG.cfaSize, 2);
  // For each of red, green and blue, collect the gains for every position of that colour in the
  // sensor's colour filter pattern.
  const colours = [0, 1, 2].map((colour) => {
    const plane = { row: 0, column: 0, plane: colour };
    const sites = pattern.flatMap((one, at) =>
      one === colour ? { row: Math.floor(at / columns), column: at % columns, plane: 0 } : [],
    );
    const later = gainsIn(ofPlanes, plane, sensor);
    return (sites.length > 0 ? sites : [plane]).map((site) => [
      ...gainsIn(ofMosaic, site, sensor),
      ...later,
    ]);
  });
  if (colours.flat(2).length === 0) return undefined;
  return (x, y) =>
    colours.map((sites) => {
      const atSites = sites.map((gains) =>
        gains.reduce((product, gain) => product * gain(x, y), 1),
      );
      if (!atSites.every((gain) => gain >= 0 && Number.isFinite(gain))) throw damaged();
      return atSites.reduce((sum, gain) => sum + gain) / sites.length;
    });
}
