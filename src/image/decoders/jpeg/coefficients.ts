/**
 * The coefficients of the file that is being read. One fixed array serves every file, as V8 then
 * compiles an access to one bounds check, and only the pages that are touched take memory.
 * Index 0 is spare: it takes the writes that a reader makes to avoid a branch.
 */
export const MAX_COEFFICIENTS = (1 << 24) - 4096;

const values = new Int16Array(1 << 24);

/** The low coefficients of one component: `keep` for each block, row by row. */
export interface Grid {
  start: number;
  blocksAcross: number;
  keep: number;
  quant: number[];
  /** For each coefficient, the low bits that were not decoded. */
  missingBits: number[];
}

export const coefficientAt = (index: number): number => values[index | 0];

export const setCoefficient = (index: number, value: number): void => {
  values[index | 0] = value;
};

export const clearCoefficients = (count: number): void => void values.fill(0, 0, count);

/** Where the frequencies `u` across and `v` down come in zigzag order (T.81, figure A.6), if u + v < 8. */
export function zigzagIndex(u: number, v: number): number {
  const diagonal = u + v;
  return (diagonal * (diagonal + 1)) / 2 + (diagonal % 2 ? v : u);
}
