/**
 * Converts luma and chroma planes to RGB with the matrices of ITU-T H.273. The result keeps the
 * source's primaries and transfer curve.
 */
import { unsupported } from "../damage.ts";
import type { PlaneSamples, Signal } from "./frame.ts";

/** One row each for R, G and B, holding the weights of the three planes. */
type YuvMatrix = number[][];

function fromLumaWeights(red: number, blue: number): YuvMatrix {
  const green = 1 - red - blue;
  return [
    [1, 0, 2 * (1 - red)],
    [1, (-2 * blue * (1 - blue)) / green, (-2 * red * (1 - red)) / green],
    [1, 2 * (1 - blue), 0],
  ];
}

const IDENTITY = 0;
const BT601 = fromLumaWeights(0.299, 0.114);
// biome-ignore format: a table
const MATRICES: Record<number, YuvMatrix | undefined> = {
  [IDENTITY]: [[0, 0, 1], [1, 0, 0], [0, 1, 0]], // the planes are G, B and R
  1: fromLumaWeights(0.2126, 0.0722), // BT.709
  2: BT601, // unspecified
  4: fromLumaWeights(0.3, 0.11), // FCC
  5: BT601,
  6: BT601,
  7: fromLumaWeights(0.212, 0.087), // SMPTE 240
  8: [[1, -1, 1], [1, 1, 0], [1, -1, -1]], // YCgCo
  9: fromLumaWeights(0.2627, 0.0593), // BT.2020
};
/** The matrix number that means "derive the weights from the colour primaries". */
const FROM_PRIMARIES = 12;
const BY_PRIMARIES: Record<number, YuvMatrix | undefined> = {
  1: MATRICES[1],
  9: MATRICES[9],
  12: fromLumaWeights(0.229, 0.0793), // Display P3
};

function matrixOf({ matrix, primaries }: Signal): YuvMatrix {
  const found = matrix === FROM_PRIMARIES ? BY_PRIMARIES[primaries] : MATRICES[matrix];
  if (found) return found;
  throw unsupported(`colour matrix ${matrix} of ITU-T H.273`);
}

/**
 * Returns a plane's zero level (black, or neutral for chroma) and the span of its nominal range.
 */
function rangeOf(isChroma: boolean, isFullRange: boolean, depth: number): [number, number] {
  const unit = depth > 8 ? 256 : 1;
  const whole = depth > 8 ? 65536 - 2 ** (16 - depth) : 255;
  if (isChroma) return [128 * unit, isFullRange ? whole : 224 * unit];
  return isFullRange ? [0, whole] : [16 * unit, 219 * unit];
}

/** The interleaved pixels that a conversion writes into. */
export interface PixelTarget {
  data: Uint8ClampedArray | Uint16Array;
  channels: number;
}

const maxOf = ({ data }: PixelTarget): number => (data instanceof Uint16Array ? 65535 : 255);

/** Writes a grey or alpha plane into one channel of `target`, stretched to the full range. */
export function writeChannel(
  plane: PlaneSamples,
  depth: number,
  isFullRange: boolean,
  target: PixelTarget,
  channel: number,
): void {
  const { data, channels } = target;
  const [zero, span] = rangeOf(false, isFullRange, depth);
  const max = maxOf(target);
  for (let from = 0, to = channel; from < plane.length; from++, to += channels) {
    data[to] = Math.min(max, Math.max(0, Math.round(((plane[from] - zero) * max) / span)));
  }
}

/** Converts three planes of equal size to RGB, in the first three channels of `target`. */
export function writeRgb(
  planes: PlaneSamples[],
  depth: number,
  signal: Signal,
  target: PixelTarget,
): void {
  const ranges = [0, 1, 2].map((plane) =>
    rangeOf(plane > 0 && signal.matrix !== IDENTITY, signal.isFullRange, depth),
  );
  const rows = matrixOf(signal).map((row) => {
    const weights = row.map((weight, plane) => (weight * maxOf(target)) / ranges[plane][1]);
    const offset = weights.reduce((sum, weight, plane) => sum - weight * ranges[plane][0], 0.5);
    return [...weights, offset];
  });
  if (target.data instanceof Uint16Array) multiplyDeep(planes, rows.flat(), target);
  else multiply(planes, rows.flat(), target);
}

function multiplyDeep(
  [luma, blue, red]: PlaneSamples[],
  weights: number[],
  target: PixelTarget,
): void {
  const { data, channels } = target;
  for (let channel = 0; channel < 3; channel++) {
    const [forLuma, forBlue, forRed, offset] = weights.slice(4 * channel);
    for (let from = 0, to = channel; from < luma.length; from++, to += channels) {
      const value = (forLuma * luma[from] + forBlue * blue[from] + forRed * red[from] + offset) | 0;
      data[to] = Math.max(0, Math.min(value, 65535));
    }
  }
}

/** Applies the colour matrix to 8-bit planes, in fixed-point arithmetic for speed. */
function multiply([luma, blue, red]: PlaneSamples[], weights: number[], target: PixelTarget): void {
  const { data, channels } = target;
  const fixed = Int32Array.from(weights, (weight) => Math.round(weight * 65536));
  const [ry, rb, rr, r0, gy, gb, gr, g0, by, bb, br, b0] = fixed;
  const { imul } = Math;
  for (let from = 0, to = 0; from < luma.length; from++, to += channels) {
    const y = luma[from];
    const cb = blue[from];
    const cr = red[from];
    data[to] = (imul(ry, y) + imul(rb, cb) + imul(rr, cr) + r0) >> 16;
    data[to + 1] = (imul(gy, y) + imul(gb, cb) + imul(gr, cr) + g0) >> 16;
    data[to + 2] = (imul(by, y) + imul(bb, cb) + imul(br, cr) + b0) >> 16;
  }
}
