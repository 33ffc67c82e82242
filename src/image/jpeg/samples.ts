/**
 * A small inverse DCT. In zigzag order the first six coefficients of a block are
 *
 *     0 mean       1 slope across    2 slope down
 *     3 bend down  4 twist           5 bend across
 *
 * and their cosines are sampled at the centres of an n × n grid.
 */
import type { Grid } from "./scans.ts";

/** Samples carry this many fractional bits, so that only the final RGB values are rounded. */
export const FRACTION_BITS = 3;
const WEIGHT_BITS = 8;

/** One row of MCUs: three components, of at most 8,194 blocks across and 2 down, at 4 × 4 each. */
const band = new Int16Array(3 * 8194 * 2 * 16);
export const sampleAt = (index: number): number => band[index];
const put = (index: number, weighted: number): void => {
  band[index] = weighted >> WEIGHT_BITS;
};

/** Turns the row of blocks stored at `from` into `n` rows of samples at `to`, `n` to a block. */
export type RowSampler = (values: Int16Array, from: number, to: number) => void;

/** `used` lists the coefficients to use; `grid` may hold more, for a larger picture of the same pass. */
export function rowSampler(grid: Grid, n: number, used: number[]): RowSampler {
  const weight = (k: number, across: number, down: number): number =>
    used.includes(k)
      ? Math.round(grid.quant[k] * across * down * 2 ** (WEIGHT_BITS + FRACTION_BITS - 2)) | 0
      : 0;
  const flat = Math.SQRT1_2;
  const slope = (at: number): number => Math.cos(((2 * at + 1) * Math.PI) / (2 * n));
  const bend = (at: number): number => Math.cos(((2 * at + 1) * Math.PI) / n);
  // Six weights for each sample of the grid's top left quarter; the other quarters mirror it.
  const weights: number[] = [];
  for (let y = 0; y < n / 2; y++) {
    for (let x = 0; x < n / 2; x++) {
      weights.push(weight(0, flat, flat), weight(1, slope(x), flat), weight(2, flat, slope(y)));
      weights.push(
        weight(3, flat, bend(y)),
        weight(4, slope(x), slope(y)),
        weight(5, bend(x), flat),
      );
    }
  }
  const { blocksAcross, keep } = grid;
  return (values, from, to) => {
    if (n === 1) return sampleMeans(values, from, keep, blocksAcross, to, weights[0]);
    for (let y = 0, at = 0; y < n / 2; y++) {
      for (let x = 0; x < n / 2; x++, at += 6) {
        const top = to + y * blocksAcross * n + x;
        const down = (n - 1 - 2 * y) * blocksAcross * n;
        sampleMirrored(values, from, grid, n, top, n - 1 - 2 * x, down, weights, at);
      }
    }
  };
}

function sampleMeans(
  values: Int16Array,
  from: number,
  keep: number,
  blocks: number,
  to: number,
  weight: number,
): void {
  for (let block = 0; block < blocks; block++) {
    put((to + block) | 0, Math.imul(values[(from + Math.imul(block, keep)) | 0], weight));
  }
}

/** Writes one sample of each block, and its mirror images `right` and `down` from it. */
function sampleMirrored(
  values: Int16Array,
  from: number,
  grid: Grid,
  n: number,
  to: number,
  right: number,
  down: number,
  weights: number[],
  first: number,
): void {
  const w0 = weights[first] | 0;
  const w1 = weights[first + 1] | 0;
  const w2 = weights[first + 2] | 0;
  const w3 = weights[first + 3] | 0;
  const w4 = weights[first + 4] | 0;
  const w5 = weights[first + 5] | 0;
  const keep = grid.keep | 0;
  const end = (from + grid.blocksAcross * keep) | 0;
  for (let at = from | 0, out = to | 0; at < end; at = (at + keep) | 0, out = (out + n) | 0) {
    let even = Math.imul(values[at], w0);
    const across = Math.imul(values[(at + 1) | 0], w1);
    const vertical = Math.imul(values[(at + 2) | 0], w2);
    const twist = w4 === 0 ? 0 : Math.imul(values[(at + 4) | 0], w4);
    if ((w3 | w5) !== 0) {
      even = (even + Math.imul(values[(at + 3) | 0], w3) + Math.imul(values[(at + 5) | 0], w5)) | 0;
    }
    put(out, (even + vertical + across + twist) | 0);
    put((out + right) | 0, (even + vertical - across - twist) | 0);
    put((out + down) | 0, (even - vertical + across - twist) | 0);
    put((out + down + right) | 0, (even - vertical - across + twist) | 0);
  }
}
