/**
 * The inverse DCT for scales up to 3/8. In zigzag order, a block's first six coefficients are
 *
 *     0 mean       1 slope across    2 slope down
 *     3 bend down  4 twist           5 bend across
 *
 * and their cosines are sampled at the centres of a grid of up to 4 × 4.
 */

import type { Detail, RowSampler } from "./band.ts";
import * as band from "./band.ts";
import type { Grid } from "./coefficients.ts";
import * as coefficients from "./coefficients.ts";
import { hotLoop } from "./hot.ts";

const { setSample, weightOf, WEIGHT_BITS } = band;
const { coefficientAt } = coefficients;

/**
 * tan(π/8) times 128. When a slope coefficient's cosine is sampled at four points, the two inner
 * values are tan(π/8) times the two outer values.
 */
const INNER_SLOPE = 53;

export function rowSampler(grid: Grid, { across, down, used }: Detail): RowSampler {
  // The grid can hold more coefficients than this scale uses, if the file was also read for a
  // larger scale. Give those coefficients a weight of 0.
  const weight = (k: number, x: number, y: number): number =>
    used.includes(k) ? weightOf(grid.quant[k], x, y) : 0;
  const flat = Math.SQRT1_2;
  const slope = (at: number, of: number): number => Math.cos(((2 * at + 1) * Math.PI) / (2 * of));
  const bend = (at: number, of: number): number => Math.cos(((2 * at + 1) * Math.PI) / of);
  // Compute the weights only for the leftmost sample of each row in a block's upper half. The
  // weights of the block's other samples follow by symmetry.
  const rows = Array.from({ length: Math.ceil(down / 2) }, (_, y) => ({
    mean: weight(0, flat, flat),
    slopeAcross: weight(1, slope(0, across), flat),
    slopeDown: weight(2, flat, slope(y, down)),
    bendDown: weight(3, flat, bend(y, down)),
    twist: weight(4, slope(0, across), slope(y, down)),
    bendAcross: weight(5, bend(0, across), flat),
  }));
  const rowLength = grid.blocksAcross * across;
  return (from, to) => {
    const end = from + grid.blocksAcross * grid.keep;
    if (used.length === 1) return sampleMeans(from, end, grid.keep, to, rows[0].mean);
    for (let y = 0; y < rows.length; y++) {
      const toMirror = (down - 1 - 2 * y) * rowLength;
      sampleRows(from, end, grid.keep, to + y * rowLength, toMirror, across, rows[y]);
    }
  };
}

const sampleMeans = hotLoop(
  (from: number, end: number, keep: number, to: number, weight: number): void => {
    const last = end | 0;
    const step = keep | 0;
    const mean = weight | 0;
    for (let at = from | 0, out = to | 0; at < last; at = (at + step) | 0, out = (out + 1) | 0) {
      setSample(out, Math.imul(coefficientAt(at), mean) >> WEIGHT_BITS);
    }
  },
);

type Weights = Record<
  "mean" | "slopeAcross" | "slopeDown" | "bendDown" | "twist" | "bendAcross",
  number
>;

const weighted = (at: number, weight: number): number => Math.imul(coefficientAt(at), weight);

/**
 * Computes two rows of samples across a row of blocks. One row is in the upper half of the blocks,
 * and is written at index `to`. The other is its mirror image in the lower half, and is written at
 * `to + toMirror`.
 */
const sampleRows = hotLoop(
  (
    from: number,
    end: number,
    keep: number,
    to: number,
    toMirror: number,
    samples: number,
    weights: Weights,
  ): void => {
    const { mean, slopeAcross, slopeDown, bendDown, twist, bendAcross } = weights;
    const last = end | 0;
    const step = keep | 0;
    const across = samples | 0;
    const mirror = toMirror | 0;
    for (
      let at = from | 0, out = to | 0;
      at < last;
      at = (at + step) | 0, out = (out + across) | 0
    ) {
      let level = weighted(at, mean);
      const slope = weighted(at + 1, slopeAcross);
      if (bendDown !== 0) level = (level + weighted(at + 3, bendDown)) | 0;
      const bend = across > 2 ? weighted(at + 5, bendAcross) : 0;
      let rise = 0;
      let turn = 0;
      if (mirror !== 0) {
        rise = weighted(at + 2, slopeDown);
        turn = weighted(at + 4, twist);
        putBlockRow((out + mirror) | 0, across, (level - rise) | 0, (slope - turn) | 0, bend);
      }
      putBlockRow(out, across, (level + rise) | 0, (slope + turn) | 0, bend);
    }
  },
);

const putBlockRow = (
  out: number,
  across: number,
  level: number,
  slope: number,
  bend: number,
): void => {
  setSample(out, (level + bend + slope) >> WEIGHT_BITS);
  setSample(out + across - 1, (level + bend - slope) >> WEIGHT_BITS);
  if (across === 3) setSample(out + 1, (level - bend - bend) >> WEIGHT_BITS);
  else if (across === 4) {
    const inner = Math.imul(slope >> 7, INNER_SLOPE);
    setSample(out + 1, (level - bend + inner) >> WEIGHT_BITS);
    setSample(out + 2, (level - bend - inner) >> WEIGHT_BITS);
  }
};
