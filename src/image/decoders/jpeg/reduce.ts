/** Decodes a JPEG at 1/8 to 6/8 scale from the low coefficients of its blocks. */
import type { Pixels } from "../../pixels.ts";
import type { Detail } from "./band.ts";
import { zigzagIndex } from "./coefficients.ts";
import { toPixels } from "./planes.ts";
import { readCoefficients } from "./scans.ts";
import type { Frame, Segments } from "./segments.ts";

export type Eighths = 1 | 2 | 3 | 4 | 5 | 6;

/**
 * How much a picture must be shrunk for each scale to serve. Each leaves the resize a quarter or
 * more to spare: any closer and block edges alias, which costs detailed photos about 6 dB.
 */
const MIN_SHRINK: [Eighths, number][] = [
  [1, 10],
  [2, 5],
  [3, 4],
  [4, 2.25],
  [5, 2],
  [6, 1.6],
];
/** Under this, rounding the reduced size would stretch the picture visibly. */
const MIN_SIDE = 256;
/** The coarsest step, after a progressive file's unread refinements, that luma detail may have. */
const COARSEST_DETAIL = 24;

/** The smallest scale that serves, if this is a kind of JPEG that the decoder reads. */
export function reducedScale(header: Segments, shrink: number): Eighths | undefined {
  const { frame, adobeTransform } = header;
  if (!frame || frame.coding === "other") return undefined;
  const [luma, cb, cr] = frame.components;
  const isYCbCr =
    frame.components.length === 3 &&
    (adobeTransform ?? 1) === 1 &&
    String.fromCharCode(luma.id, cb.id, cr.id) !== "RGB";
  const isUsualSampling = (): boolean =>
    cb.h === cr.h &&
    cb.v === cr.v &&
    luma.h <= 2 &&
    luma.v <= 2 &&
    cb.h <= luma.h &&
    cb.v <= luma.v;
  if (cb && !(isYCbCr && isUsualSampling())) return undefined;
  if (Math.min(frame.width, frame.height) < MIN_SIDE) return undefined;
  const scale = MIN_SHRINK.find(([, least]) => shrink >= least)?.[0];
  return scale && (scale <= 3 || frame.coding === "sequential") ? scale : undefined;
}

function lowFrequencies(side: number, highestSum: number): number[] {
  const used: number[] = [];
  for (let u = 0; u < side; u++) {
    for (let v = 0; v < side && u + v <= highestSum; v++) used.push(zigzagIndex(u, v));
  }
  return used;
}

function details({ components }: Frame, scale: Eighths): Detail[] {
  return components.map(({ h, v }, index) => {
    const isHalved: Detail["isHalved"] = [
      scale >= 3 && h < components[0].h,
      scale >= 3 && v < components[0].v,
    ];
    if (scale > 3) {
      const top = index === 0 ? 1 : isHalved.filter(Boolean).length - 2;
      return { across: scale, down: scale, used: lowFrequencies(scale, scale + top), isHalved };
    }
    // A block of subsampled chroma covers twice the pixels. At 3/8, pairs of them share a sample.
    const across = scale === 3 ? 3 : (scale * components[0].h) / h;
    const down = scale === 3 ? 3 : (scale * components[0].v) / v;
    const twists = scale > 1 && (index === 0 || across + down > 4);
    const wanted = [true, across > 1, down > 1, down > 2, twists, across > 2];
    return { across, down, used: [0, 1, 2, 3, 4, 5].filter((k) => wanted[k]), isHalved };
  });
}

/**
 * One picture for each scale, from one pass over the file; undefined where the decoder declines.
 * A picture does not depend on which other scales were asked for.
 */
export function decodeReduced(
  bytes: Buffer,
  frame: Frame,
  scales: Eighths[],
): (Pixels | undefined)[] {
  const plans = scales.map((scale) => details(frame, scale));
  const keep = frame.components.map(
    (_, index) => 1 + Math.max(...plans.flatMap((plan) => plan[index].used)),
  );
  const grids = readCoefficients(bytes, keep);
  if (typeof grids === "string") {
    // The fault may lie in a scan that only the larger scales read.
    return scales.length > 1
      ? scales.flatMap((one) => decodeReduced(bytes, frame, [one]))
      : [undefined];
  }
  const [{ quant, missingBits }] = grids;
  const isCoarse = (k: number): boolean =>
    missingBits[k] > 0 && quant[k] << missingBits[k] > COARSEST_DETAIL;
  return plans.map((plan, index) =>
    plan[0].used.some(isCoarse) ? undefined : toPixels(frame, grids, scales[index], plan),
  );
}
