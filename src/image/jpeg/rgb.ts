import * as samples from "./samples.ts";

const { sampleAt, FRACTION_BITS } = samples;

/** JFIF's YCbCr to RGB factors, in 14-bit fixed point. */
const SHIFT = 14 + FRACTION_BITS;
const CR_TO_RED = 22970;
const CB_TO_GREEN = 5638;
const CR_TO_GREEN = 11700;
const CB_TO_BLUE = 29032;
/** Undoes JPEG's level shift, and rounds. */
const BIAS = (128 << SHIFT) + (1 << (SHIFT - 1));

const clamp = (value: number): number => Math.max(0, Math.min(255, value));

/**
 * Converts one row of samples. `chromaStep` is in half samples a pixel. Each pixel is one 4-byte
 * write, so `out` needs a byte to spare.
 */
export function writeRgbRow(
  out: DataView,
  at: number,
  width: number,
  luma: number,
  cb: number,
  cr: number,
  chromaStep: number,
): void {
  for (let x = 0; x < width; x = (x + 1) | 0) {
    const y = ((sampleAt((luma + x) | 0) << 14) + BIAS) | 0;
    const chroma = Math.imul(x, chromaStep) >> 1;
    const blueness = sampleAt((cb + chroma) | 0);
    const redness = sampleAt((cr + chroma) | 0);
    let red = (y + Math.imul(redness, CR_TO_RED)) >> SHIFT;
    let green = (y - Math.imul(blueness, CB_TO_GREEN) - Math.imul(redness, CR_TO_GREEN)) >> SHIFT;
    let blue = (y + Math.imul(blueness, CB_TO_BLUE)) >> SHIFT;
    if (((red | green | blue) & ~255) !== 0) {
      red = clamp(red);
      green = clamp(green);
      blue = clamp(blue);
    }
    out.setInt32((at + Math.imul(x, 3)) | 0, red | (green << 8) | (blue << 16), true);
  }
}

export function writeGreyRow(out: DataView, at: number, width: number, luma: number): void {
  for (let x = 0; x < width; x++) {
    out.setUint8(at + x, clamp(((sampleAt(luma + x) << 14) + BIAS) >> SHIFT));
  }
}
