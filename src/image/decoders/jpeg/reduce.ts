/** Decodes a JPEG at 1/8, 2/8 or 3/8 scale from the low coefficients of its blocks. */
import type { Pixels } from "../../pixels.ts";
import { greyRow, rgbRow } from "./rgb.ts";
import { type Detail, rowSampler } from "./samples.ts";
import { type Grid, readCoefficients } from "./scans.ts";
import type { Frame, Segments } from "./segments.ts";

export type Eighths = 1 | 2 | 3;

/**
 * How much a picture must be shrunk for each scale to serve. Each leaves the resize a quarter or
 * more to spare: any closer and block edges alias, which costs detailed photos about 6 dB.
 */
const MIN_SHRINK: [Eighths, number][] = [
  [1, 10],
  [2, 5],
  [3, 4],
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
  return MIN_SHRINK.find(([, least]) => shrink >= least)?.[0];
}

function details({ components }: Frame, scale: Eighths): Detail[] {
  return components.map(({ h, v }, index) => {
    // A block of subsampled chroma covers twice the pixels. At 3/8, pairs of them share a sample.
    const across = scale === 3 ? 3 : (scale * components[0].h) / h;
    const down = scale === 3 ? 3 : (scale * components[0].v) / v;
    const twists = scale > 1 && (index === 0 || across + down > 4);
    const wanted = [true, across > 1, down > 1, down > 2, twists, across > 2];
    return { across, down, used: [0, 1, 2, 3, 4, 5].filter((k) => wanted[k]) };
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
    plan[0].used.some(isCoarse) ? undefined : assemble(frame, grids, scales[index], plan),
  );
}

function assemble(frame: Frame, grids: Grid[], scale: Eighths, plan: Detail[]): Pixels {
  // Rounded, not raised: a part-filled last block would otherwise stretch the picture.
  const width = Math.round((frame.width * scale) / 8) | 0;
  const height = Math.round((frame.height * scale) / 8) | 0;
  const channels = grids.length === 1 ? 1 : 3;
  const data = Buffer.allocUnsafeSlow(width * height * channels);

  const { components } = frame;
  const mcuRows = components[0].v * scale;
  let bandLength = 0;
  const planes = grids.map((grid, index) => {
    const { across, down } = plan[index];
    const { v } = components[index];
    const rowLength = grid.blocksAcross * across;
    const start = bandLength;
    bandLength += rowLength * down * v;
    const sample = rowSampler(grid, plan[index]);
    return {
      rowAt: (row: number): number =>
        (start + Math.floor((row * down * v) / mcuRows) * rowLength) | 0,
      load(mcuRow: number): void {
        for (let row = 0; row < v; row++) {
          const from = grid.start + (mcuRow * v + row) * grid.blocksAcross * grid.keep;
          sample(from | 0, (start + row * down * rowLength) | 0);
        }
      },
    };
  });
  const [luma, cb, cr] = planes;
  const paired = scale === 3 && channels === 3 && components[1].h < components[0].h;

  for (let y = 0; y < height; y++) {
    const row = y % mcuRows;
    if (row === 0) for (const plane of planes) plane.load(y / mcuRows);
    const pixels = cb
      ? rgbRow(width, luma.rowAt(row), cb.rowAt(row), cr.rowAt(row), paired)
      : greyRow(width, luma.rowAt(row));
    data.set(pixels, y * width * channels);
  }
  return { data, width, height, channels };
}
