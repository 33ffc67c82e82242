/**
 * A small inverse DCT. In zigzag order the first six coefficients of a block are
 *
 *     0 mean       1 slope across    2 slope down
 *     3 bend down  4 twist           5 bend across
 *
 * and their cosines are sampled at the centres of a grid of up to 4 × 4.
 */
import type { Grid } from "./scans.ts";

/** Samples carry this many fractional bits, so that only the final RGB values are rounded. */
export const FRACTION_BITS = 3;
export const SAMPLE_BYTES = 4;
const WEIGHT_BITS = 8;
/** Of four samples on a slope, the inner two over the outer two: tan(π/8), in 1/128. */
const INNER_SLOPE = 53;

/** One row of MCUs: three components of at most 8,194 blocks, with 6 rows of 3 samples each. */
const band = new DataView(new ArrayBuffer(3 * 8194 * 6 * 3 * SAMPLE_BYTES));
export const sampleAt = (offset: number): number => band.getInt32(offset, true);
const put = (offset: number, weighted: number): void =>
  band.setInt32(offset | 0, weighted >> WEIGHT_BITS, true);

/** How one component is sampled: the samples to a block, and the coefficients they come from. */
export interface Detail {
  across: number;
  down: number;
  used: number[];
}

/** Turns the row of blocks stored at `from` into rows of samples, at the offset `to` in the band. */
export type RowSampler = (values: Int16Array, from: number, to: number) => void;

export function rowSampler(grid: Grid, { across, down, used }: Detail): RowSampler {
  // The grid may hold more coefficients than are used, for a larger picture of the same pass.
  const weight = (k: number, x: number, y: number): number =>
    used.includes(k)
      ? Math.round(grid.quant[k] * x * y * 2 ** (WEIGHT_BITS + FRACTION_BITS - 2)) | 0
      : 0;
  const flat = Math.SQRT1_2;
  const slope = (at: number, of: number): number => Math.cos(((2 * at + 1) * Math.PI) / (2 * of));
  const bend = (at: number, of: number): number => Math.cos(((2 * at + 1) * Math.PI) / of);
  // For each row of samples, the weights of its leftmost. The others follow by symmetry.
  const rows = Array.from({ length: down }, (_, y) =>
    Int32Array.of(
      weight(0, flat, flat),
      weight(1, slope(0, across), flat),
      weight(2, flat, slope(y, down)),
      weight(3, flat, bend(y, down)),
      weight(4, slope(0, across), slope(y, down)),
      weight(5, bend(0, across), flat),
    ),
  );
  const rowBytes = grid.blocksAcross * across * SAMPLE_BYTES;
  return (values, from, to) => {
    const end = from + grid.blocksAcross * grid.keep;
    for (let y = 0; y < down; y++) {
      if (used.length === 1) sampleMeans(values, from, end, grid.keep, to, rows[0][0]);
      else sampleRow(values, from, end, grid.keep, to + y * rowBytes, across, rows[y]);
    }
  };
}

function sampleMeans(
  values: Int16Array,
  from: number,
  end: number,
  keep: number,
  to: number,
  weight: number,
): void {
  const last = end | 0;
  const step = keep | 0;
  const mean = weight | 0;
  for (let at = from | 0, out = to | 0; at < last; at = (at + step) | 0, out = (out + 4) | 0) {
    put(out, Math.imul(values[at], mean));
  }
}

function sampleRow(
  values: Int16Array,
  from: number,
  end: number,
  keep: number,
  to: number,
  samples: number,
  weights: Int32Array,
): void {
  const w0 = weights[0];
  const w1 = weights[1];
  const w2 = weights[2];
  const w3 = weights[3];
  const w4 = weights[4];
  const w5 = weights[5];
  const last = end | 0;
  const step = keep | 0;
  const across = samples | 0;
  for (
    let at = from | 0, out = to | 0;
    at < last;
    at = (at + step) | 0, out = (out + 4 * across) | 0
  ) {
    let level = (Math.imul(values[at], w0) + Math.imul(values[(at + 2) | 0], w2)) | 0;
    let slope = Math.imul(values[(at + 1) | 0], w1);
    if (w3 !== 0) level = (level + Math.imul(values[(at + 3) | 0], w3)) | 0;
    if (w4 !== 0) slope = (slope + Math.imul(values[(at + 4) | 0], w4)) | 0;
    if (across === 2) {
      put(out, (level + slope) | 0);
      put(out + 4, (level - slope) | 0);
    } else if (across === 1) {
      put(out, level);
    } else {
      const bend = Math.imul(values[(at + 5) | 0], w5);
      put(out, (level + bend + slope) | 0);
      put(out + 4 * across - 4, (level + bend - slope) | 0);
      if (across === 3) {
        put(out + 4, (level - bend - bend) | 0);
      } else {
        const inner = Math.imul(slope >> 7, INNER_SLOPE);
        put(out + 4, (level - bend + inner) | 0);
        put(out + 8, (level - bend - inner) | 0);
      }
    }
  }
}
