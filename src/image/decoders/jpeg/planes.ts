/** Turns the coefficients of a file into pixels, a row at a time. */
import type { Pixels } from "../../pixels.ts";
import type { Detail, RowSampler } from "./band.ts";
import * as band from "./band.ts";
import type { Grid } from "./coefficients.ts";
import { hotLoop } from "./hot.ts";
import { idctSampler } from "./idct.ts";
import { greyRow, rgbRow } from "./rgb.ts";
import { rowSampler } from "./samples.ts";
import type { Frame } from "./segments.ts";

const { sampleAt, setSample } = band;

/** Computes one colour component's samples on demand, and keeps the two latest rows of blocks. */
class Plane {
  readonly end: number;
  readonly isPaired: boolean;
  private readonly halvings: number;
  private readonly down: number;
  private readonly rowLength: number;
  private readonly sample: RowSampler;
  private readonly held = [-1, -1];

  constructor(
    private readonly start: number,
    private readonly grid: Grid,
    detail: Detail,
    scale: number,
  ) {
    this.isPaired = detail.isHalved[0];
    this.halvings = detail.isHalved[1] ? 1 : 0;
    this.down = detail.down;
    this.rowLength = (grid.blocksAcross * detail.across) | 0;
    this.end = (start + 2 * this.down * this.rowLength) | 0;
    this.sample = (scale > 3 ? idctSampler : rowSampler)(grid, detail);
  }

  /** Returns the index in the band (see band.ts) of the samples for pixel row `y`. */
  rowAt(y: number): number {
    const { grid, down, rowLength } = this;
    const row = y >> this.halvings;
    const blockRow = (row / down) | 0;
    const at = (this.start + (blockRow & 1) * down * rowLength) | 0;
    if (this.held[blockRow & 1] !== blockRow) {
      this.held[blockRow & 1] = blockRow;
      this.sample((grid.start + blockRow * grid.blocksAcross * grid.keep) | 0, at);
    }
    return (at + (row - blockRow * down) * rowLength) | 0;
  }
}

export type Allocate = (bytes: number) => Buffer;

export function assemble(
  frame: Frame,
  grids: Grid[],
  scale: number,
  details: Detail[],
  allocate: Allocate,
): Pixels {
  const [exactWidth, exactHeight] = [(frame.width * scale) / 8, (frame.height * scale) / 8];
  const [width, height] = [Math.round(exactWidth) | 0, Math.round(exactHeight) | 0];
  const channels = grids.length === 1 ? 1 : 3;
  const pixels: Pixels = {
    data: allocate(width * height * channels),
    width,
    height,
    channels,
  };

  // Place the planes after the first `width` entries of the shared sample array (see band.ts).
  // `shiftRow` writes its result to those entries.
  let start = width;
  const planes = grids.map((grid, index) => {
    const plane = new Plane(start, grid, details[index], scale);
    start = plane.end;
    return plane;
  });
  const drift = (exact: number, rounded: number): number =>
    Math.round((exact / rounded - 1) * DRIFT_UNIT) | 0;
  fillRows(pixels, planes, drift(exactWidth, width), drift(exactHeight, height));
  return pixels;
}

const fillRows = hotLoop(
  (pixels: Pixels, planes: Plane[], driftAcross: number, driftDown: number): void => {
    const { data, width, height, channels } = pixels;
    const luma = planes[0];
    for (let y = 0; y < height; y++) {
      let row = luma.rowAt(y);
      if ((driftAcross | driftDown) !== 0) {
        const above = luma.rowAt(Math.max(y - 1, 0));
        const below = luma.rowAt(Math.min(y + 1, height - 1));
        shiftRow(width, row, above, below, driftAcross, (driftDown * (2 * y + 1)) >> 1);
        row = 0;
      }
      const line =
        channels === 3
          ? rgbRow(width, row, planes[1].rowAt(y), planes[2].rowAt(y), planes[1].isPaired)
          : greyRow(width, row);
      data.set(line, y * width * channels);
    }
  },
);

/**
 * The slope at a sample is estimated as this factor times the difference between the sample's two
 * neighbours.
 */
const SLOPE_GAIN = 0.6;
const DRIFT_UNIT = SLOPE_GAIN * 2 ** 24;

/**
 * Corrects one row of samples for the rounding of the reduced size to whole pixels. The rounding
 * stretches the picture by up to half a sample at its far edges, which blurs nothing but misplaces
 * fine detail. So each sample's value at its correct position is estimated from the horizontal and
 * vertical slopes there. The result is written at the start of the shared sample array (see
 * band.ts).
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
