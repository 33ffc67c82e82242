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
 * The scales, in eighths. A scale is used only if the output is at least `minShrink` times smaller
 * than the picture. The decoded picture is then larger than the output, so the final resize hides
 * the block edges. Without that margin, quality would drop by about 6 dB.
 */
const SCALES: { scale: Eighths; minShrink: number; minShrinkIfSmall: number }[] = [
  { scale: 1, minShrink: 10, minShrinkIfSmall: 10 },
  { scale: 2, minShrink: 5, minShrinkIfSmall: 5 },
  { scale: 3, minShrink: 4, minShrinkIfSmall: 5 },
  { scale: 4, minShrink: 2.15, minShrinkIfSmall: 2.8 },
  { scale: 5, minShrink: 1.9, minShrinkIfSmall: 2.1 },
  { scale: 6, minShrink: 1.6, minShrinkIfSmall: 1.7 },
];
/**
 * A picture with fewer pixels than this uses the stricter `minShrinkIfSmall`. Such a picture has
 * usually been shrunk before, so it is sharper.
 */
const MAX_SMALL_PIXELS = 5e6;
/** Up to this scale, in eighths, only the first six coefficients of each block are used. */
const MAX_COARSE_SCALE = 3;
/**
 * The shortest side, in pixels, that a reduced picture may have. In a smaller picture, the partly
 * filled blocks at the edges would be too large a share of the whole.
 */
const MIN_REDUCED_SIDE = 32;
/**
 * The largest quantisation step that a luma coefficient may end up with. This decoder skips a
 * progressive file's AC refinement scans, and each low bit that is lost that way doubles the
 * coefficient's step. If a step would exceed this limit, sharp decodes the file instead.
 */
const MAX_DETAIL_STEP = 24;

export function isReadable({ components, coding }: Frame, adobeTransform = 1): boolean {
  const [luma, cb, cr] = components;
  if (coding === "other") return false;
  if (components.length !== 3) return components.length === 1;
  const isYCbCr = adobeTransform === 1 && String.fromCharCode(luma.id, cb.id, cr.id) !== "RGB";
  const isChromaAlike = cb.h === cr.h && cb.v === cr.v;
  return isYCbCr && isChromaAlike && luma.h <= 2 && luma.v <= 2 && cb.h <= luma.h && cb.v <= luma.v;
}

/**
 * Returns the smallest scale that is good enough, or undefined if the file has to be left to sharp.
 */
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
    // If the reduced size is not a whole number, planes.ts corrects for the rounding, which blurs
    // fine detail a little. So require a larger shrink factor for such a size.
    const rounding = Math.max(...sides.map((side) => Math.abs(side - Math.round(side))));
    return frame.coding === "sequential" && shrink >= minShrink + (6 * rounding) / scale;
  })?.scale;
}

/**
 * Returns the zigzag index of each frequency (u, v) where u and v are both below `side`, and u + v
 * is at most `maxSum`.
 */
function lowFrequencies(side: number, maxSum: number): number[] {
  const used: number[] = [];
  for (let u = 0; u < side; u++) {
    for (let v = 0; v < side && u + v <= maxSum; v++) used.push(zigzagIndex(u, v));
  }
  return used;
}

function details({ components }: Frame, scale: Eighths): Detail[] {
  return components.map(({ h, v }, index): Detail => {
    // A block of subsampled chroma covers twice as many pixels. From scale 3/8 up, two pixels share
    // each of its samples.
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
 * Reads the file once, and returns for each scale either the picture or the reason why there is
 * none. A picture does not depend on which other scales were asked for.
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
    // The coefficients for the largest scale may not have fitted in memory. A smaller scale needs
    // fewer, so retry each scale by itself.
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
