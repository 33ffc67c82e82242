/**
 * The most DCT coefficients that can be stored for one file. They are kept in one fixed array,
 * because V8 compiles faster code for a constant array. Only the pages of the array that are used
 * take memory. Index 0 holds no real coefficient: the scan readers write unwanted values there,
 * which is faster than a branch.
 */
export const MAX_COEFFICIENTS = (1 << 24) - 4096;

const values = new Int16Array(1 << 24);

/**
 * Says where one colour component's coefficients are in the shared array. Its blocks are stored row
 * by row from index `start`. Only the first `keep` coefficients of each block are stored.
 */
export interface Grid {
  start: number;
  blocksAcross: number;
  keep: number;
  quant: number[];
  /** For each zigzag position, the number of low bits of the coefficient that were not decoded. */
  missingBits: number[];
}

export const coefficientAt = (index: number): number => values[index | 0];

export const setCoefficient = (index: number, value: number): void => {
  values[index | 0] = value;
};

export const clearCoefficients = (count: number): void => void values.fill(0, 0, count);

/**
 * Returns the zigzag position (T.81, figure A.6) of horizontal frequency `u` and vertical frequency
 * `v`. It is valid only if u + v < 8.
 */
export function zigzagIndex(u: number, v: number): number {
  const diagonal = u + v;
  return (diagonal * (diagonal + 1)) / 2 + (diagonal % 2 ? v : u);
}
