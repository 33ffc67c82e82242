/**
 * Reads the size, sample format and colours of an HEVC picture from its sequence parameter set
 * (ITU-T H.265, 7.3.2.2). The fields in between are skipped.
 */
import { corrupt, unsupported } from "../damage.ts";
import type { FrameFormat, Signal } from "../planes/frame.ts";

export interface Sequence extends FrameFormat {
  /** The range and colours, if the stream states them. */
  signal?: Signal;
  /** Whether a decoder may hold a picture back until it has seen later ones. */
  reorders: boolean;
}

/** The longest side, in pixels, that any level of the HEVC standard allows. */
const MAX_SIDE = 16888;
const CHROMA = ["none", "420", "422", "444"] as const;
const UNSPECIFIED = 2;

const damaged = (): Error => corrupt("HEVC", "header");

class Bits {
  private position = 0;

  constructor(private readonly bytes: Buffer) {}

  flag(): boolean {
    if (this.position >= 8 * this.bytes.length) throw damaged();
    return ((this.bytes[this.position >> 3] << (this.position++ & 7)) & 0x80) > 0;
  }

  uint(count: number): number {
    let value = 0;
    while (count-- > 0) value = 2 * value + Number(this.flag());
    return value;
  }

  /**
   * Reads an unsigned Exp-Golomb number. This also serves to skip a signed number, because both
   * kinds are stored in the same way.
   */
  golomb(): number {
    let zeros = 0;
    while (!this.flag()) if (++zeros > 31) throw damaged();
    return 2 ** zeros - 1 + this.uint(zeros);
  }

  skipGolombs(count: number): void {
    while (count-- > 0) this.golomb();
  }
}

export function readSequence(nal: Buffer): Sequence {
  const unescaped = nal.toString("latin1", 2).replaceAll("\0\0\x03", "\0\0");
  const bits = new Bits(Buffer.from(unescaped, "latin1"));
  bits.uint(4); // video parameter set
  const subLayers = bits.uint(3);
  bits.flag(); // temporal nesting
  skipProfiles(bits, subLayers);
  bits.golomb(); // its own number

  const chroma = CHROMA[bits.golomb()];
  const hasSeparatePlanes = chroma === "444" && bits.flag();
  let [width, height] = [bits.golomb(), bits.golomb()];
  if (!chroma || width > MAX_SIDE || height > MAX_SIDE) throw damaged();
  if (bits.flag()) {
    width -= (bits.golomb() + bits.golomb()) * (chroma === "420" || chroma === "422" ? 2 : 1);
    height -= (bits.golomb() + bits.golomb()) * (chroma === "420" ? 2 : 1);
  }
  const [depth, chromaDepth] = [8 + bits.golomb(), 8 + bits.golomb()];
  if (width < 1 || height < 1 || depth > 16) throw damaged();
  if (hasSeparatePlanes || (chroma !== "none" && chromaDepth !== depth))
    throw unsupported("HEVC planes that are coded apart or differ in depth");

  const orderBits = 4 + bits.golomb();
  let reorders = false;
  for (let left = bits.flag() ? subLayers + 1 : 1; left > 0; left--) {
    bits.golomb(); // buffering
    reorders = bits.golomb() > 0;
    bits.golomb(); // latency
  }
  skipCodingTools(bits);
  skipReferences(bits, orderBits);
  bits.uint(2); // temporal motion vectors, strong intra smoothing
  const signal = bits.flag() ? readSignal(bits) : undefined;
  return { width, height, chroma, depth, reorders, signal };
}

function skipProfiles(bits: Bits, subLayers: number): void {
  const [PROFILE_BITS, LEVEL_BITS] = [88, 8];
  bits.uint(PROFILE_BITS + LEVEL_BITS);
  let following = subLayers > 0 ? 2 * (8 - subLayers) : 0;
  for (let layer = 0; layer < subLayers; layer++)
    following += (bits.flag() ? PROFILE_BITS : 0) + (bits.flag() ? LEVEL_BITS : 0);
  bits.uint(following);
}

function skipCodingTools(bits: Bits): void {
  bits.skipGolombs(6); // block sizes and depths
  const hasScalingLists = bits.flag() && bits.flag();
  for (let size = 0; hasScalingLists && size < 4; size++) {
    for (let matrix = 0; matrix < 6; matrix += size === 3 ? 3 : 1) {
      const coefficients = (size === 0 ? 16 : 64) + (size > 1 ? 1 : 0);
      bits.skipGolombs(bits.flag() ? coefficients : 1);
    }
  }
  bits.uint(2); // asymmetric partitions, sample adaptive offset
  const hasPcm = bits.flag();
  if (!hasPcm) return;
  bits.uint(8);
  bits.skipGolombs(2);
  bits.flag();
}

function skipReferences(bits: Bits, orderBits: number): void {
  const sets = bits.golomb();
  for (let set = 0, pictures = 0; set < sets; set++) {
    const isPredicted = set > 0 && bits.flag();
    if (isPredicted) {
      bits.flag();
      bits.golomb();
      let kept = 0;
      for (let picture = 0; picture <= pictures; picture++) if (bits.flag() || bits.flag()) kept++;
      pictures = kept;
    } else {
      pictures = bits.golomb() + bits.golomb();
      for (let picture = 0; picture < pictures; picture++) {
        bits.golomb();
        bits.flag();
      }
    }
  }
  const hasLongTerm = bits.flag();
  if (hasLongTerm) bits.uint(bits.golomb() * (orderBits + 1));
}

/** Reads the range and colours from the video usability information (H.265, E.2.1). */
function readSignal(bits: Bits): Signal | undefined {
  const hasCustomAspect = bits.flag() && bits.uint(8) === 255;
  if (hasCustomAspect) bits.uint(32);
  if (bits.flag()) bits.flag(); // overscan
  if (!bits.flag()) return undefined;
  bits.uint(3); // video format
  const isFullRange = bits.flag();
  const isDescribed = bits.flag();
  const code = (): number => (isDescribed ? bits.uint(8) : UNSPECIFIED);
  return { primaries: code(), transfer: code(), matrix: code(), isFullRange };
}
