/** Splits an item's data into HEVC's NAL units, and checks what can be checked without decoding. */

import { Fields } from "../../containers/boxes.ts";
import { corrupt, unsupported } from "../damage.ts";
import type { Plane } from "../planes/frame.ts";
import type { Sequence } from "./sps.ts";

/** One picture that needs no other: a tile, or a whole photo or preview. */
export interface CodedFrame {
  /** Its parameter sets and slices. */
  units: Buffer[];
  /** The sequence parameter set among them. */
  sps: Buffer;
  slices: number;
}

/** Frames of one format, and what to do with them. */
export interface Stream {
  format: Sequence;
  frames: CodedFrame[];
  /** The planes are valid only during the call. A frame may come a second time. */
  onFrame(planes: Plane[], index: number): void;
  /** Whether to leave out deblocking and sample adaptive offsets. */
  skipsFilters: boolean;
  /** Seconds. */
  timeout: number;
}

const [FIRST_INTRA, LAST_INTRA, VPS, SPS, PPS] = [16, 21, 32, 33, 34];
/** Where `hvcC` says how long the length before each unit is. Its lists of units follow. */
const LENGTH_SIZE_AT = 21;
const TWO_ZEROS = Buffer.alloc(2);

const typeOf = (unit: Buffer): number => unit[0] >> 1;
const isBaseLayer = (unit: Buffer): boolean => (unit[0] & 1) === 0 && unit[1] >> 3 === 0;

/** An encoder follows two zeros with 3 or more, so anything less is a hole left by a failed copy. */
function hasHole(unit: Buffer): boolean {
  for (let at = unit.indexOf(TWO_ZEROS); at >= 0; at = unit.indexOf(TWO_ZEROS, at + 2)) {
    if (!(unit[at + 2] >= 3)) return true;
  }
  return false;
}

function split(hvcC: Buffer, data: Buffer): Buffer[] {
  const units: Buffer[] = [];
  const configuration = new Fields(hvcC);
  configuration.bytes(LENGTH_SIZE_AT);
  const lengthSize = 1 + (configuration.uint(1) & 3);
  for (let lists = configuration.uint(1); lists > 0; lists--) {
    configuration.uint(1); // their type
    for (let left = configuration.uint(2); left > 0; left--)
      units.push(configuration.bytes(configuration.uint(2)));
  }
  for (const fields = new Fields(data); fields.left > lengthSize; ) {
    const length = fields.uint(lengthSize);
    if (length < 2 || length > fields.left) throw corrupt("HEVC");
    units.push(fields.bytes(length));
  }
  return units;
}

/** Leaves out what does not decide the samples, so that no decoder acts on what another ignores. */
export function codedFrame(hvcC: Buffer, data: Buffer): CodedFrame {
  const units = split(hvcC, data).filter((unit) => isBaseLayer(unit) && typeOf(unit) <= PPS);
  const slices = units.filter((unit) => typeOf(unit) < VPS);
  const sps = units.findLast((unit) => typeOf(unit) === SPS);
  const isOnePicture = slices.every((slice, index) => slice[2] >= 0x80 === (index === 0));
  if (!sps || slices.length === 0 || !isOnePicture || slices.some(hasHole)) throw corrupt("HEVC");
  if (slices.some((slice) => typeOf(slice) < FIRST_INTRA || typeOf(slice) > LAST_INTRA))
    throw unsupported("an HEVC picture that is predicted from another");
  // With one sequence, and it before the slices, a frame is sure to be of the size that we expect.
  const ofType = (type: number): Buffer[] => units.filter((unit) => typeOf(unit) === type);
  return { sps, slices: slices.length, units: [...ofType(VPS), sps, ...ofType(PPS), ...slices] };
}
