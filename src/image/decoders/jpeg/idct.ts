/**
 * Turns a block's lowest n × n frequencies into n × n samples, for n of 4, 5 or 6 (an inverse DCT).
 *
 * Sample i of n is the sum over k of c[k] cos((2i + 1)kπ / 2n). The cosines of sample 0 are already
 * in the weights, so each factor below is another sample's cosine divided by that of sample 0.
 */
import type { Detail, RowSampler } from "./band.ts";
import * as band from "./band.ts";
import type { Grid } from "./coefficients.ts";
import * as coefficients from "./coefficients.ts";
import { hotLoop } from "./hot.ts";

const { sampleAt, setSample, weightOf, WEIGHT_BITS } = band;
const { coefficientAt, zigzagIndex } = coefficients;

const FACTOR_BITS = 9;
const SQRT2_LESS_1 = 212;
const GOLDEN_LESS_1 = 316;
const SQRT3_LESS_1 = 375;
const times = (value: number, factor: number): number => Math.imul(value, factor) >> FACTOR_BITS;

/**
 * Computes a one-dimensional inverse DCT of 4 points. `points5` and `points6` do the same for 5 and
 * 6 points. The samples are written `gap` apart from index `at`, each shifted right by `shift`
 * bits.
 */
const points4 = (
  at: number,
  gap: number,
  shift: number,
  c0: number,
  c1: number,
  c2: number,
  c3: number,
): void => {
  const even0 = c0 + c2;
  const even1 = c0 - c2;
  const odd0 = c1 + c3;
  const odd1 = times(c1 - c3, SQRT2_LESS_1) - c3 - c3;
  setSample(at, (even0 + odd0) >> shift);
  setSample(at + gap, (even1 + odd1) >> shift);
  setSample(at + gap + gap, (even1 - odd1) >> shift);
  setSample(at + gap + gap + gap, (even0 - odd0) >> shift);
};

const points5 = (
  at: number,
  gap: number,
  shift: number,
  c0: number,
  c1: number,
  c2: number,
  c3: number,
  c4: number,
): void => {
  const bend0 = c2 + c4;
  const bend1 = times(c2 - c4, GOLDEN_LESS_1) - bend0 - c4;
  const odd0 = c1 + c3;
  const odd1 = times(c1 - c3, GOLDEN_LESS_1) - c3;
  const middle = at + gap + gap;
  setSample(at, (c0 + bend0 + odd0) >> shift);
  setSample(at + gap, (c0 + bend1 + odd1) >> shift);
  setSample(middle, (c0 - ((bend0 + bend1) << 1)) >> shift);
  setSample(middle + gap, (c0 + bend1 - odd1) >> shift);
  setSample(middle + gap + gap, (c0 + bend0 - odd0) >> shift);
};

const points6 = (
  at: number,
  gap: number,
  shift: number,
  c0: number,
  c1: number,
  c2: number,
  c3: number,
  c4: number,
  c5: number,
): void => {
  const even0 = c0 + c4 + c2;
  const even1 = c0 - c4 - c4;
  const even2 = c0 + c4 - c2;
  const shared = times(c1 - c5, SQRT3_LESS_1) - c5 - c5;
  const odd0 = c1 + c5 + c3;
  const odd1 = shared - c3;
  const odd2 = c1 + c5 - c3 - shared;
  const middle = at + gap + gap + gap;
  setSample(at, (even0 + odd0) >> shift);
  setSample(at + gap, (even1 + odd1) >> shift);
  setSample(at + gap + gap, (even2 + odd2) >> shift);
  setSample(middle, (even2 - odd2) >> shift);
  setSample(middle + gap, (even1 - odd1) >> shift);
  setSample(middle + gap + gap, (even0 - odd0) >> shift);
};

/**
 * Describes the coefficients of a block that share one horizontal frequency. `places` holds their
 * zigzag positions, and `weights` holds the factor that each is multiplied by.
 */
interface Column {
  places: Int32Array;
  weights: Int32Array;
}

export function idctSampler(grid: Grid, { across: points, used }: Detail): RowSampler {
  const cosine = (k: number): number => (k ? Math.cos((k * Math.PI) / (2 * points)) : Math.SQRT1_2);
  const columns: Column[] = [];
  for (let u = 0; u < points; u++) {
    const column = { places: new Int32Array(6), weights: new Int32Array(6) };
    for (let v = 0; v < points; v++) {
      const k = zigzagIndex(u, v);
      if (!used.includes(k)) continue;
      column.places[v] = k;
      column.weights[v] = weightOf(grid.quant[k], cosine(u), cosine(v));
    }
    columns.push(column);
  }
  const rowLength = grid.blocksAcross * points;
  return (from, to) => {
    for (let u = 0; u < points; u++) {
      transformDown(from, grid.keep, to + u, rowLength, points, columns[u]);
    }
    transformAcross(to, to + points * rowLength, points);
  };
}

const weighted = (at: number, weight: number): number => Math.imul(coefficientAt(at), weight);

/** Transforms one column of coefficients in every block of a row of blocks. */
const transformDown = hotLoop(
  (
    from: number,
    keep: number,
    to: number,
    rowLength: number,
    size: number,
    { places, weights }: Column,
  ): void => {
    const k0 = places[0],
      k1 = places[1],
      k2 = places[2],
      k3 = places[3],
      k4 = places[4],
      k5 = places[5];
    const w0 = weights[0],
      w1 = weights[1],
      w2 = weights[2],
      w3 = weights[3],
      w4 = weights[4],
      w5 = weights[5];
    const step = keep | 0;
    const gap = rowLength | 0;
    const points = size | 0;
    const end = (to + gap) | 0;
    for (
      let at = from | 0, out = to | 0;
      out < end;
      at = (at + step) | 0, out = (out + points) | 0
    ) {
      const c0 = weighted(at + k0, w0);
      const c1 = weighted(at + k1, w1);
      const c2 = weighted(at + k2, w2);
      const c3 = weighted(at + k3, w3);
      if (points === 4) points4(out, gap, 0, c0, c1, c2, c3);
      else if (points === 5) points5(out, gap, 0, c0, c1, c2, c3, weighted(at + k4, w4));
      else points6(out, gap, 0, c0, c1, c2, c3, weighted(at + k4, w4), weighted(at + k5, w5));
    }
  },
);

/**
 * Transforms each row of the values that `transformDown` wrote, in place. This completes the
 * two-dimensional transform.
 */
const transformAcross = hotLoop((from: number, to: number, size: number): void => {
  const points = size | 0;
  const end = to | 0;
  for (let at = from | 0; at < end; at = (at + points) | 0) {
    const c0 = sampleAt(at);
    const c1 = sampleAt(at + 1);
    const c2 = sampleAt(at + 2);
    const c3 = sampleAt(at + 3);
    if (points === 4) points4(at, 1, WEIGHT_BITS, c0, c1, c2, c3);
    else if (points === 5) points5(at, 1, WEIGHT_BITS, c0, c1, c2, c3, sampleAt(at + 4));
    else points6(at, 1, WEIGHT_BITS, c0, c1, c2, c3, sampleAt(at + 4), sampleAt(at + 5));
  }
});
