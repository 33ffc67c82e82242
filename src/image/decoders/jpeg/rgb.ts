/** Converts rows of YCbCr or grey samples to 8-bit pixels. */
import * as band from "./band.ts";
import { hotLoop } from "./hot.ts";

const { sampleAt, FRACTION_BITS } = band;

/**
 * The four factors below are JFIF's YCbCr to RGB factors, in 14-bit fixed point. `SHIFT` is the
 * number of fractional bits that a sample has after it is multiplied by one of them.
 */
const SHIFT = 14 + FRACTION_BITS;
const CR_TO_RED = 22970;
const CB_TO_GREEN = 5638;
const CR_TO_GREEN = 11700;
const CB_TO_BLUE = 29032;
/** Adds back the 128 that JPEG subtracts from each sample, and half a level for rounding. */
const BIAS = (128 << SHIFT) + (1 << (SHIFT - 1));

/** Large enough for the widest row at 6/8 scale, with room to write the last pixel as 4 bytes. */
const lineBytes = new Uint8Array((1 << 18) + 3);
const line = new DataView(lineBytes.buffer);

const clamp = (value: number): number =>
  (value & ~(value >> 31) & 255) | (((255 - value) >> 31) & 255);

const putPixel = (
  at: number,
  luma: number,
  toRed: number,
  toGreen: number,
  toBlue: number,
): void => {
  const y = sampleAt(luma) << 14;
  const red = (y + toRed) >> SHIFT;
  const green = (y + toGreen) >> SHIFT;
  const blue = (y + toBlue) >> SHIFT;
  const fits = (red | green | blue) >> 8 === 0;
  line.setInt32(
    at,
    fits
      ? red | (green << 8) | (blue << 16)
      : clamp(red) | (clamp(green) << 8) | (clamp(blue) << 16),
    true,
  );
};

/**
 * Converts one row of samples to RGB. The result is overwritten by the next call. With `paired`,
 * two neighbouring pixels share one chroma sample.
 */
export const rgbRow = hotLoop(
  (width: number, luma: number, cb: number, cr: number, paired: boolean): Uint8Array => {
    const end = (width * 3) | 0;
    const toCr = (cr - cb) | 0;
    const twice = paired ? 1 : 0;
    for (let at = 0, y = luma | 0, c = cb | 0; at < end; c = (c + 1) | 0) {
      const blueness = sampleAt(c);
      const redness = sampleAt((c + toCr) | 0);
      const toRed = (BIAS + Math.imul(redness, CR_TO_RED)) | 0;
      const toGreen =
        (BIAS - Math.imul(blueness, CB_TO_GREEN) - Math.imul(redness, CR_TO_GREEN)) | 0;
      const toBlue = (BIAS + Math.imul(blueness, CB_TO_BLUE)) | 0;
      putPixel(at, y, toRed, toGreen, toBlue);
      at = (at + 3) | 0;
      y = (y + 1) | 0;
      if (twice === 0) continue;
      putPixel(at, y, toRed, toGreen, toBlue);
      at = (at + 3) | 0;
      y = (y + 1) | 0;
    }
    return lineBytes.subarray(0, end);
  },
);

export function greyRow(width: number, luma: number): Uint8Array {
  for (let x = 0; x < width; x++) {
    line.setUint8(x, clamp(((sampleAt(luma + x) << 14) + BIAS) >> SHIFT));
  }
  return lineBytes.subarray(0, width);
}
