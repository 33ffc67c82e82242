/** Splits a HEIF item's data into HEVC packets (NAL units), and checks them for damage. */

import { Fields } from "../../containers/boxes.ts";
import { corrupt, unsupported } from "../damage.ts";
import type { FramePlane } from "../planes/frame.ts";
import type { Sequence } from "./sps.ts";

/** A compressed picture that can be decoded by itself: a tile, or a whole photo or preview. */
export interface CodedFrame {
  /** The picture's NAL units: its parameter sets, then its slices. */
  units: Buffer[];
  /** The unit in `units` that is the sequence parameter set. */
  sps: Buffer;
  slices: number;
}

/** A decoder's task: compressed frames of one format, and the callback that takes the results. */
export interface Stream {
  format: Sequence;
  frames: CodedFrame[];
  /**
   * Receives each decoded frame. The planes are valid only during the call. A frame can arrive
   * twice: if ffmpeg fails partway, the embedded decoder starts again from the first frame.
   */
  onFrame(planes: FramePlane[], index: number): void;
  /** Whether to skip HEVC's two smoothing filters (deblocking and sample adaptive offset). */
  skipsFilters: boolean;
  /** The time limit for decoding all the frames, in seconds. */
  timeout: number;
}

/**
 * NAL unit types. Those from `FIRST_INTRA` to `LAST_INTRA` are slices of a picture that depends on
 * no other picture. `VPS`, `SPS` and `PPS` are the video, sequence and picture parameter sets.
 */
const [FIRST_INTRA, LAST_INTRA, VPS, SPS, PPS] = [16, 21, 32, 33, 34];
/**
 * The offset of the `hvcC` byte that gives the size of each unit's length prefix. The box's lists
 * of parameter sets follow that byte.
 */
const LENGTH_SIZE_AT = 21;
const TWO_ZEROS = Buffer.alloc(2);

const typeOf = (unit: Buffer): number => unit[0] >> 1;
const isBaseLayer = (unit: Buffer): boolean => (unit[0] & 1) === 0 && unit[1] >> 3 === 0;

/**
 * Whether a unit has zeros left by a failed copy. In valid HEVC, two zero bytes are always followed
 * by a byte of 3 or more.
 */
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

/**
 * Returns a picture's parameter sets and slices. All other units are dropped, because one of the
 * two HEVC decoders might act on a unit that the other ignores.
 */
export function codedFrame(hvcC: Buffer, data: Buffer): CodedFrame {
  const units = split(hvcC, data).filter((unit) => isBaseLayer(unit) && typeOf(unit) <= PPS);
  const slices = units.filter((unit) => typeOf(unit) < VPS);
  const sps = units.findLast((unit) => typeOf(unit) === SPS);
  const isOnePicture = slices.every((slice, index) => slice[2] >= 0x80 === (index === 0));
  if (!sps || slices.length === 0 || !isOnePicture || slices.some(hasHole)) throw corrupt("HEVC");
  if (slices.some((slice) => typeOf(slice) < FIRST_INTRA || typeOf(slice) > LAST_INTRA))
    throw unsupported("an HEVC picture that is predicted from another");
  // Keep only the last sequence parameter set, and put it before the slices. The caller reads the
  // picture's size from that set, so the decoder must use the same set.
  const ofType = (type: number): Buffer[] => units.filter((unit) => typeOf(unit) === type);
  return { sps, slices: slices.length, units: [...ofType(VPS), sps, ...ofType(PPS), ...slices] };
}
