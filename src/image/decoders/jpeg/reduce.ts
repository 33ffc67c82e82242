/** Decodes a JPEG at 1/8 to 6/8 scale from the low coefficients of its blocks. */
import type { Pixels } from "../../pixels.ts";
import type { Detail } from "./band.ts";
import { zigzagIndex } from "./coefficients.ts";
import { type Allocate, assemble } from "./planes.ts";
import type { Fault } from "./scan.ts";
import { readCoefficients } from "./scans.ts";
import type { Frame, JpegSegments } from "./segments.ts";

export type Eighths = 1 | 2 | 3 | 4 | 5 | 6;

/**
 * How much a picture must be shrunk for each scale to serve. Each leaves the resize some room: any
 * closer and block edges alias, which costs detailed photos about 6 dB.
 */
const SCALES: { scale: Eighths; minShrink: number; minShrinkIfSmall: number }[] = [
  { scale: 1, minShrink: 10, minShrinkIfSmall: 10 },
  { scale: 2, minShrink: 5, minShrinkIfSmall: 5 },
  { scale: 3, minShrink: 4, minShrinkIfSmall: 5 },
  { scale: 4, minShrink: 2.15, minShrinkIfSmall: 2.8 },
  { scale: 5, minShrink: 1.9, minShrinkIfSmall: 2.1 },
  { scale: 6, minShrink: 1.6, minShrinkIfSmall: 1.7 },
];
/** A smaller picture has usually been shrunk before, and has detail down to single pixels. */
const MAX_SMALL_PIXELS = 5e6;
/** Up to this scale a block gives only its first six coefficients. */
const MAX_COARSE_SCALE = 3;
/** With fewer samples, the part-filled blocks at the edge are too large a share of the picture. */
const MIN_REDUCED_SIDE = 32;
/** The coarsest step, after a progressive file's unread refinements, that luma detail may have. */
const MAX_DETAIL_STEP = 24;

export function isReadable({ components, coding }: Frame, adobeTransform = 1): boolean {
  const [luma, cb, cr] = components;
  if (coding === "other") return false;
  if (components.length !== 3) return components.length === 1;
  const isYCbCr = adobeTransform === 1 && String.fromCharCode(luma.id, cb.id, cr.id) !== "RGB";
  const isChromaAlike = cb.h === cr.h && cb.v === cr.v;
  return isYCbCr && isChromaAlike && luma.h <= 2 && luma.v <= 2 && cb.h <= luma.h && cb.v <= luma.v;
}

/** The smallest scale that serves, if this is a kind of JPEG that the decoder reads. */
export function reducedScale(header: JpegSegments, shrink: number): Eighths | undefined {
  const { frame } = header;
  if (!frame || !isReadable(frame, header.adobeTransform)) return undefined;
  const isSmall = frame.width * frame.height < MAX_SMALL_PIXELS;
  return SCALES.find((row) => {
    const { scale } = row;
    const minShrink = isSmall ? row.minShrinkIfSmall : row.minShrink;
    const sides = [(frame.width * scale) / 8, (frame.height * scale) / 8];
    if (Math.min(...sides) < MIN_REDUCED_SIDE) return false;
    if (scale <= MAX_COARSE_SCALE) return shrink >= minShrink;
    // Making up for a rounded size blurs the finest detail, so that needs more room.
    const rounding = Math.max(...sides.map((side) => Math.abs(side - Math.round(side))));
    return frame.coding === "sequential" && shrink >= minShrink + (6 * rounding) / scale;
  })?.scale;
}

/** The square of lowest frequencies, less its far corner. */
function lowFrequencies(side: number, maxSum: number): number[] {
  const used: number[] = [];
  for (let u = 0; u < side; u++) {
    for (let v = 0; v < side && u + v <= maxSum; v++) used.push(zigzagIndex(u, v));
  }
  return used;
}

function details({ components }: Frame, scale: Eighths): Detail[] {
  return components.map(({ h, v }, index): Detail => {
    // A block of subsampled chroma covers twice the pixels. From 3/8, pairs of them share a sample.
    const [wide, tall] = [h < components[0].h ? 2 : 1, v < components[0].v ? 2 : 1];
    const isHalved: Detail["isHalved"] = [scale >= 3 && wide > 1, scale >= 3 && tall > 1];
    const across = isHalved[0] ? scale : scale * wide;
    const down = isHalved[1] ? scale : scale * tall;
    if (scale > MAX_COARSE_SCALE) {
      const maxSum = index === 0 ? scale + 1 : scale + wide + tall - 4;
      return { across, down, isHalved, used: lowFrequencies(scale, maxSum) };
    }
    const twists = scale > 1 && (index === 0 || across + down > 4);
    const wanted = [true, across > 1, down > 1, down > 2, twists, across > 2];
    return { across, down, isHalved, used: [0, 1, 2, 3, 4, 5].filter((k) => wanted[k]) };
  });
}

/**
 * One picture for each scale, from one pass over the file, or why the decoder gives none.
 * A picture does not depend on which other scales were asked for.
 */
export function decodeReduced(
  bytes: Buffer,
  frame: Frame,
  scales: Eighths[],
  allocate: Allocate = Buffer.allocUnsafeSlow,
): (Pixels | Fault)[] {
  const plans = scales.map((scale) => details(frame, scale));
  const keep = frame.components.map(
    (_, index) => 1 + Math.max(...plans.flatMap((plan) => plan[index].used)),
  );
  const grids = readCoefficients(bytes, keep);
  if (typeof grids === "string") {
    // The smaller scales may still have room for their coefficients.
    const isWorthRetrying = grids === "unknown" && scales.length > 1;
    return scales.flatMap((one) =>
      isWorthRetrying ? decodeReduced(bytes, frame, [one], allocate) : grids,
    );
  }
  const [{ quant, missingBits }] = grids;
  const isCoarse = (k: number): boolean =>
    missingBits[k] > 0 && quant[k] << missingBits[k] > MAX_DETAIL_STEP;
  return plans.map((plan, index) =>
    plan[0].used.some(isCoarse) ? "unknown" : assemble(frame, grids, scales[index], plan, allocate),
  );
}
