/** Turns the coefficients of a file into pixels, a row at a time. */
import type { Pixels } from "../../pixels.ts";
import type { Detail } from "./band.ts";
import * as band from "./band.ts";
import type { Grid } from "./coefficients.ts";
import { hotLoop } from "./hot.ts";
import { idctSampler } from "./idct.ts";
import { greyRow, rgbRow } from "./rgb.ts";
import { rowSampler } from "./samples.ts";
import type { Frame } from "./segments.ts";

const { sampleAt, setSample } = band;

/** Gives where a row of one component's samples is in the band. It holds two rows of blocks. */
function planeAt(
  start: number,
  grid: Grid,
  detail: Detail,
  scale: number,
): (row: number) => number {
  const { across, down } = detail;
  const sample = scale > 3 ? idctSampler(grid, detail) : rowSampler(grid, detail);
  const rowLength = grid.blocksAcross * across;
  const held = [-1, -1];
  return (row) => {
    const blockRow = (row / down) | 0;
    const at = (start + (blockRow & 1) * down * rowLength) | 0;
    if (held[blockRow & 1] !== blockRow) {
      held[blockRow & 1] = blockRow;
      sample((grid.start + blockRow * grid.blocksAcross * grid.keep) | 0, at);
    }
    return (at + (row - blockRow * down) * rowLength) | 0;
  };
}

export function assemble(frame: Frame, grids: Grid[], scale: number, details: Detail[]): Pixels {
  const [exactWidth, exactHeight] = [(frame.width * scale) / 8, (frame.height * scale) / 8];
  const [width, height] = [Math.round(exactWidth) | 0, Math.round(exactHeight) | 0];
  const channels = grids.length === 1 ? 1 : 3;
  const data = Buffer.allocUnsafeSlow(width * height * channels);

  // The band starts with room for the row that `shiftRow` writes.
  let start = width;
  const [luma, cb, cr] = grids.map((grid, index) => {
    const { across, down } = details[index];
    const plane = planeAt(start, grid, details[index], scale);
    start += 2 * grid.blocksAcross * across * down;
    return plane;
  });
  const [isPaired, isHalvedDown] = details[details.length - 1].isHalved;
  const chromaShift = isHalvedDown ? 1 : 0;

  const driftAcross = Math.round((exactWidth / width - 1) * DRIFT_UNIT) | 0;
  const driftDown = (exactHeight / height - 1) * DRIFT_UNIT;
  for (let y = 0; y < height; y++) {
    let row = luma(y);
    if (driftAcross !== 0 || driftDown !== 0) {
      const [above, below] = [luma(Math.max(y - 1, 0)), luma(Math.min(y + 1, height - 1))];
      shiftRow(width, row, above, below, driftAcross, (driftDown * (y + 0.5)) | 0);
      row = 0;
    }
    const pixels = cb
      ? rgbRow(width, row, cb(y >> chromaShift), cr(y >> chromaShift), isPaired)
      : greyRow(width, row);
    data.set(pixels, y * width * channels);
  }
  return { data, width, height, channels };
}

/** The slope at a sample is taken as this much of the difference between its two neighbours. */
const SLOPE_GAIN = 0.6;
const DRIFT_UNIT = SLOPE_GAIN * 2 ** 24;

/**
 * Rounding the reduced size stretches the picture by up to half a sample at its far edges, which
 * blurs nothing but misplaces fine detail. This moves each sample of a row back along its slopes.
 */
const shiftRow = hotLoop(
  (width: number, row: number, above: number, below: number, drift: number, down: number): void => {
    const last = (width - 1) | 0;
    const [middle, top, bottom] = [row | 0, above | 0, below | 0];
    const step = drift | 0;
    const shiftDown = down >> 12;
    let left = sampleAt(middle);
    let centre = left;
    for (let x = 0, shift = step >> 1; x <= last; x = (x + 1) | 0, shift = (shift + step) | 0) {
      const right = x < last ? sampleAt(middle + x + 1) : centre;
      const across = Math.imul((right - left) | 0, shift >> 12);
      const rise = Math.imul((sampleAt(bottom + x) - sampleAt(top + x)) | 0, shiftDown);
      setSample(x, (centre + ((across + rise) >> 12)) | 0);
      left = centre;
      centre = right;
    }
  },
);
