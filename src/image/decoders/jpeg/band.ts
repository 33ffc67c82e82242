/**
 * The band is a working array that holds the few rows of decoded samples that are being converted
 * to pixels. It is one fixed array, because V8 compiles faster code for a constant array.
 */

/** Samples carry this many fractional bits, so that only the final RGB values are rounded. */
export const FRACTION_BITS = 3;
/**
 * The number of fractional bits that a weight (see `weightOf`) has on top of a sample's
 * `FRACTION_BITS`.
 */
export const WEIGHT_BITS = 8;

/**
 * The array is sized for the widest JPEG (65,535 pixels) at the largest scale (6/8). It has room
 * for two rows of blocks of each of the three colour components, plus one spare row of samples.
 */
const band = new Int32Array(1 << 21);

export const sampleAt = (index: number): number => band[index | 0];

export const setSample = (index: number, value: number): void => {
  band[index | 0] = value;
};

/**
 * Returns the fixed-point factor by which a coefficient contributes to a sample in the inverse DCT.
 * `step` is its quantisation step, and `x` and `y` are its horizontal and vertical cosines.
 */
export const weightOf = (step: number, x: number, y: number): number =>
  Math.round(step * x * y * 2 ** (WEIGHT_BITS + FRACTION_BITS - 2)) | 0;

/** How many samples each block of one colour component gives, across and down. */
export interface Detail {
  across: number;
  down: number;
  /** The zigzag positions of the coefficients that the samples are computed from. */
  used: number[];
  /** Whether each sample covers two pixels in that direction, as subsampled chroma does. */
  isHalved: [across: boolean, down: boolean];
}

/**
 * Converts one row of blocks to samples. It reads from index `from` of the coefficient array (see
 * coefficients.ts), and writes from index `to` of the band.
 */
export type RowSampler = (from: number, to: number) => void;
