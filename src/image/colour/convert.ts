/**
 * Converts pixels to 8-bit sRGB. Each value is made linear, mixed by a matrix, tone-mapped if it is
 * HDR, and encoded with sRGB's curve.
 */
import type { Pixels } from "../pixels.ts";
import { type Curve, type Matrix, type RgbSpace, srgbValue } from "./space.ts";
import { toneMap } from "./tone-map.ts";

/**
 * Linear light is stored as an integer number of steps, from 0 for black to this value for white.
 * With this many steps, the rounding error stays under a fifth of an 8-bit sRGB level, even in the
 * shadows.
 */
const WHITE = 16383;
/**
 * The number of low bits that are dropped from a 16-bit value before its table look-up. That leaves
 * 14 bits, the same precision as the steps from 0 to `WHITE`.
 */
const DEEP_SHIFT = 2;

/**
 * The index of black in `levels`. There is room below black and above white for colours outside
 * sRGB's gamut.
 */
const BLACK = 24576;

// The two tables below are constants at module level, which lets V8 read them twice as fast.
/** The sRGB level for each step of light. */
const levels = new Uint8Array(65536);
/**
 * How much light each input level of red, green and blue adds to the output. An entry is two words:
 * the first packs the output's red and green, and the second holds its blue.
 */
const shares = new Int32Array(3 * 256 * 2);

/** Converts RGB or RGBA pixels. 8-bit pixels are changed in place. */
export type Converter = (pixels: Pixels) => Pixels<Buffer>;

export function converterFor(space: RgbSpace): Converter {
  if (levels[BLACK + WHITE] === 0) {
    for (let step = 0; step < WHITE; step++)
      levels[BLACK + step] = 255 * srgbValue(step / WHITE) + 0.5;
    levels.fill(255, BLACK + WHITE);
  }
  const light = tabulate(space.curves, 256);
  const ownShares = space.hdr ? undefined : sharesOf(light, space.toSrgb);
  let deepLight: Float32Array | undefined;
  return (pixels) => {
    const { data, channels } = pixels;
    if (data instanceof Uint16Array) {
      deepLight ??= tabulate(space.curves, 65536 >> DEEP_SHIFT);
      return convertInFloats(pixels, space, deepLight);
    }
    if (!ownShares) return convertInFloats(pixels, space, light);
    shares.set(ownShares);
    addShares(data, channels);
    return { ...pixels, data };
  };
}

/**
 * Samples each channel's curve at `size` points, and returns the three tables joined end to end.
 */
function tabulate(curves: Curve[], size: number): Float32Array {
  const table = new Float32Array(3 * size);
  for (let at = 0; at < table.length; at++)
    table[at] = curves[Math.floor(at / size)]((at % size) / (size - 1));
  return table;
}

/**
 * Builds the contents of the `shares` table for one colour space. Returns undefined if the gamut is
 * so wide that a pixel's summed light could be an index outside `levels`. Even ProPhoto RGB is not
 * that wide.
 */
function sharesOf(light: Float32Array, matrix: Matrix): Int32Array | undefined {
  const table = new Int32Array(shares.length);
  const share = (row: number, at: number): number =>
    Math.round(matrix[3 * row + (at >> 8)] * light[at] * WHITE) + (at < 256 ? BLACK : 0);
  for (let at = 0; at < light.length; at++) {
    table[2 * at] = share(0, at) + (share(1, at) << 16);
    table[2 * at + 1] = share(2, at);
  }
  const reach = (row: number, furthest: (...values: number[]) => number): number =>
    [0, 256, 512].reduce(
      (sum, start) => sum + furthest(share(row, start), share(row, start + 255)),
      0,
    );
  const fits = [0, 1, 2].every(
    (row) => reach(row, Math.min) >= 0 && reach(row, Math.max) < levels.length,
  );
  return fits ? table : undefined;
}

/**
 * Converts 8-bit SDR pixels with integer look-ups alone, which is three times as fast as
 * `convertInFloats`.
 */
function addShares(data: Buffer, channels: number): void {
  const view = new DataView(data.buffer, data.byteOffset, data.length);
  const end = data.length | 0;
  for (let at = 0; at < end; at = (at + channels) | 0) {
    const pair = view.getUint16(at, true);
    const r = (pair & 255) << 1;
    const g = 512 | ((pair >> 8) << 1);
    const b = 1024 | (view.getUint8((at + 2) | 0) << 1);
    const redGreen = (shares[r] + shares[g] + shares[b]) | 0;
    const blue = (shares[r | 1] + shares[g | 1] + shares[b | 1]) | 0;
    view.setUint16(at, levels[redGreen & 65535] | (levels[redGreen >>> 16] << 8), true);
    view.setUint8((at + 2) | 0, levels[blue & 65535]);
  }
}

const levelOf = (step: number): number =>
  levels[BLACK + Math.max(0, Math.min((step + 0.5) | 0, WHITE))];

function convertInFloats(
  pixels: Pixels,
  { toSrgb, hdr }: RgbSpace,
  light: Float32Array,
): Pixels<Buffer> {
  const { data, channels } = pixels;
  const isDeep = data instanceof Uint16Array;
  const shift = isDeep ? DEEP_SHIFT : 0;
  const size = light.length / 3;
  const gainOf = hdr && toneMap(hdr);
  const out = isDeep ? Buffer.allocUnsafe(data.length) : data;
  const [rr, rg, rb, gr, gg, gb, br, bg, bb] = Float64Array.from(toSrgb);

  for (let at = 0; at < data.length; at += channels) {
    const r = light[data[at] >> shift];
    const g = light[size + (data[at + 1] >> shift)];
    const b = light[2 * size + (data[at + 2] >> shift)];
    const red = rr * r + rg * g + rb * b;
    const green = gr * r + gg * g + gb * b;
    const blue = br * r + bg * g + bb * b;
    const scale = gainOf ? WHITE * gainOf(red, green, blue) : WHITE;
    out[at] = levelOf(red * scale);
    out[at + 1] = levelOf(green * scale);
    out[at + 2] = levelOf(blue * scale);
  }
  if (isDeep && channels === 4) for (let at = 3; at < data.length; at += 4) out[at] = data[at] >> 8;
  return { ...pixels, data: out };
}

/**
 * Returns a converter for 16-bit CIELAB pixels. It turns them into XYZ, which the colour space
 * `xyz` then takes to sRGB or Display P3.
 */
export function labConverter(xyz: RgbSpace): Converter {
  const fromXyz = converterFor(xyz);
  const share = (root: number): number => {
    const light = root > 6 / 29 ? root * root * root : (108 / 841) * (root - 4 / 29);
    return Math.max(0, Math.min(light, 1)) * 65535;
  };
  return (pixels) => {
    const { data, channels } = pixels;
    for (let at = 0; at < data.length; at += channels) {
      const root = (data[at] / 655.35 + 16) / 116;
      data[at] = share(root + (data[at + 1] / 257 - 128) / 500);
      data[at + 1] = share(root);
      data[at + 2] = share(root - (data[at + 2] / 257 - 128) / 200);
    }
    return fromXyz(pixels);
  };
}
