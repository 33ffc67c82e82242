/** The few rows of samples that are being turned into pixels, in one fixed array. */

/** Samples carry this many fractional bits, so that only the final RGB values are rounded. */
export const FRACTION_BITS = 3;
/** The further fractional bits of a coefficient's weight. */
export const WEIGHT_BITS = 8;

/** Two rows of blocks of three components, at 65,535 pixels and 6/8 scale, and a row to spare. */
const band = new Int32Array(1 << 21);

export const sampleAt = (index: number): number => band[index | 0];

export const setSample = (index: number, value: number): void => {
  band[index | 0] = value;
};

/** What turns a coefficient into its share of a sample, where its two cosines are `x` and `y`. */
export const weightOf = (step: number, x: number, y: number): number =>
  Math.round(step * x * y * 2 ** (WEIGHT_BITS + FRACTION_BITS - 2)) | 0;

/** How one component is sampled: the samples to a block, and the coefficients they come from. */
export interface Detail {
  across: number;
  down: number;
  /** In zigzag order. */
  used: number[];
  /** Whether each sample serves two pixels. */
  isHalved: [across: boolean, down: boolean];
}

/** Turns the row of blocks stored at `from` into rows of samples, at `to` in the band. */
export type RowSampler = (from: number, to: number) => void;
