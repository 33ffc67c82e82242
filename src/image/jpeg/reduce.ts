/** Decodes a JPEG at 1/8, 2/8 or 3/8 scale from the low coefficients of its blocks. */
import type { Pixels } from "../pixels.ts";
import { writeGreyRow, writeRgbRow } from "./rgb.ts";
import { rowSampler } from "./samples.ts";
import { type Coefficients, readCoefficients } from "./scans.ts";
import type { Frame, Segments } from "./segments.ts";

export type Eighths = 1 | 2 | 3;

/**
 * How much a picture must be shrunk for each scale to serve. Each leaves the resize a quarter or
 * more to spare: any closer and block edges alias, which costs detailed photos about 6 dB.
 */
const LEAST_SHRINK: [Eighths, number][] = [
  [1, 10],
  [2, 5],
  [3, 4],
];
/** Under this, rounding the reduced size would stretch the picture visibly. */
const LEAST_SIDE = 256;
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
  if (Math.min(frame.width, frame.height) < LEAST_SIDE) return undefined;
  return LEAST_SHRINK.find(([, least]) => shrink >= least)?.[0];
}

/** How one component is sampled: `n` × `n` samples a block, from the `used` coefficients. */
interface Detail {
  n: number;
  used: number[];
}

function details({ components }: Frame, scale: Eighths): Detail[] {
  return components.map(({ h, v }, index) => {
    // Output pixels that one block covers. Subsampled chroma covers twice as many.
    const across = (scale * components[0].h) / h;
    const down = (scale * components[0].v) / v;
    const n = scale === 3 ? 3 : Math.max(across, down);
    const twist = scale > 1 && (index === 0 || n > 2);
    const wanted = [true, across > 1, down > 1, down > 2, twist, across > 2];
    return { n, used: [0, 1, 2, 3, 4, 5].filter((k) => wanted[k]) };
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
  const coefficients = readCoefficients(bytes, keep);
  if (typeof coefficients === "string") {
    // The fault may lie in a scan that only the larger scales read.
    return scales.length > 1
      ? scales.flatMap((one) => decodeReduced(bytes, frame, [one]))
      : [undefined];
  }
  const [{ quant, missingBits }] = coefficients.grids;
  const isCoarse = (k: number): boolean =>
    missingBits[k] > 0 && quant[k] << missingBits[k] > COARSEST_DETAIL;
  return plans.map((plan, index) =>
    plan[0].used.some(isCoarse) ? undefined : assemble(frame, coefficients, scales[index], plan),
  );
}

function assemble(
  frame: Frame,
  { values, grids }: Coefficients,
  scale: Eighths,
  plan: Detail[],
): Pixels {
  // Rounded, not raised: a part-filled last block would otherwise stretch the picture.
  const width = Math.round((frame.width * scale) / 8) | 0;
  const height = Math.round((frame.height * scale) / 8) | 0;
  const channels = grids.length === 1 ? 1 : 3;
  const data = Buffer.allocUnsafeSlow(width * height * channels + 1);
  const out = new DataView(data.buffer);

  const { h: mcuBlocksAcross, v: mcuBlocksDown } = frame.components[0];
  const mcuRows = mcuBlocksDown * scale;
  let bandLength = 0;
  const planes = grids.map((grid, index) => {
    const { n, used } = plan[index];
    const { h, v } = frame.components[index];
    const stride = (grid.blocksAcross * n) | 0;
    const start = bandLength;
    bandLength += stride * n * v;
    const step = ((2 * n * h) / (scale * mcuBlocksAcross)) | 0;
    const rowStart = (row: number): number =>
      (start + (((row * n * v) / mcuRows) | 0) * stride) | 0;
    return { grid, n, v, stride, start, step, rowStart, sample: rowSampler(grid, n, used) };
  });
  const [luma, cb, cr] = planes;

  for (let y = 0; y < height; y++) {
    const row = y % mcuRows;
    if (row === 0) {
      for (const { grid, n, v, stride, start, sample } of planes) {
        for (let down = 0; down < v; down++) {
          const from = grid.start + ((y / mcuRows) * v + down) * grid.blocksAcross * grid.keep;
          sample(values, from | 0, (start + down * n * stride) | 0);
        }
      }
    }
    const at = y * width * channels;
    if (!cb) writeGreyRow(out, at, width, luma.rowStart(row));
    else
      writeRgbRow(out, at, width, luma.rowStart(row), cb.rowStart(row), cr.rowStart(row), cb.step);
  }
  return { data: data.subarray(0, -1), width, height, channels };
}
