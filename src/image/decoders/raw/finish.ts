/**
 * Finishes a picture that LibRaw has developed: applies the exposure, corrects a DNG's dark corners
 * (lens shading), and converts from BT.709's transfer curve to sRGB's.
 */
import type { Dimensions } from "../../../plan/geometry.ts";
import {
  type Curve,
  IDENTITY,
  invert,
  type Matrix,
  multiply,
  srgbValue,
} from "../../colour/space.ts";
import { type Directory, firstDirectory, TAG } from "../../containers/tiff.ts";
import type { Pixels } from "../../pixels.ts";
import type { Rectangle } from "../planes/frame.ts";
import { lightOf } from "./exposure.ts";
import { shadingOf } from "./shading.ts";
import { sensorsOf } from "./sniff.ts";

const DNG_TAG = { matrix1: 0xc621, matrix2: 0xc622, illuminant1: 0xc65a };
const D65 = 21;
const SRGB_TO_XYZ = [0.4124, 0.3576, 0.1805, 0.2126, 0.7152, 0.0722, 0.0193, 0.1192, 0.9505];
const STEPS = 1 << 14;
/**
 * The most blocks that a row of pixels is divided into. Lens shading changes slowly, so its gain is
 * computed only once for each block. With this many blocks, neighbouring blocks differ by less than
 * one 8-bit level.
 */
const MAX_BLOCKS = 512;

const LIGHT = Float32Array.from({ length: STEPS }, (_, step) => lightOf(step / (STEPS - 1)));

/**
 * Returns the matrix that converts sRGB back to the camera's own white-balanced colours. A DNG's
 * lens shading gains apply to those colours, and not to sRGB.
 */
function toCameraOf(first: Directory): Matrix {
  const isFirst = first.number(DNG_TAG.illuminant1) === D65 || !first.has(DNG_TAG.matrix2);
  const fromXyz = first.numbers(isFirst ? DNG_TAG.matrix1 : DNG_TAG.matrix2, 9);
  if (fromXyz.length < 9) return IDENTITY;
  const raw = multiply(fromXyz, SRGB_TO_XYZ);
  const sums = [0, 3, 6].map((row) => raw[row] + raw[row + 1] + raw[row + 2]);
  const balanced = raw.map((value, at) => value / sums[Math.floor(at / 3)]);
  return invert(balanced).every(Number.isFinite) ? balanced : IDENTITY;
}

/**
 * Applies the exposure curve and any lens shading correction, and returns 8-bit sRGB pixels. `crop`
 * is the area of the sensor that the input pixels cover. The input may already have been resized.
 */
export function finished(
  { data, width, height }: Pixels<Uint16Array>,
  file: Buffer,
  sensor: Dimensions,
  crop: Rectangle,
  expose: Curve,
): Pixels<Buffer> {
  const first = firstDirectory(file);
  const dng = first?.has(TAG.dngVersion) ? first : undefined;
  const levels = Uint8ClampedArray.from(
    { length: STEPS },
    (_, step) => 255 * srgbValue(expose(step / (STEPS - 1))),
  );
  const level = (light: number): number =>
    levels[Math.round((STEPS - 1) * Math.max(0, Math.min(light, 1)))];
  const result = { data: Buffer.allocUnsafe(data.length), width, height, channels: 3 } as const;
  const [main] = dng ? sensorsOf(dng) : [];
  const shading = main && shadingOf(main, sensor);
  if (!dng || !shading) {
    const direct = Uint8Array.from(LIGHT, level);
    for (let at = 0; at < data.length; at++) result.data[at] = direct[data[at] >> 2];
    return result;
  }

  const to = toCameraOf(dng);
  const back = invert(to);
  const block = Math.ceil(width / MAX_BLOCKS);
  let rowOfGains: number[][] = [];
  for (let y = 0, at = 0; y < height; y++) {
    if (y % block === 0) {
      const down = (crop.top + ((y + block / 2) * crop.height) / height) / sensor.height;
      rowOfGains = Array.from({ length: Math.ceil(width / block) }, (_, index) =>
        shading((crop.left + ((index + 0.5) * block * crop.width) / width) / sensor.width, down),
      );
    }
    for (let x = 0; x < width; x++, at += 3) {
      const gains = rowOfGains[Math.floor(x / block)];
      const r = LIGHT[data[at] >> 2];
      const g = LIGHT[data[at + 1] >> 2];
      const b = LIGHT[data[at + 2] >> 2];
      const red = Math.min(1, gains[0] * (to[0] * r + to[1] * g + to[2] * b));
      const green = Math.min(1, gains[1] * (to[3] * r + to[4] * g + to[5] * b));
      const blue = Math.min(1, gains[2] * (to[6] * r + to[7] * g + to[8] * b));
      for (let row = 0; row < 3; row++)
        result.data[at + row] = level(
          back[3 * row] * red + back[3 * row + 1] * green + back[3 * row + 2] * blue,
        );
    }
  }
  return result;
}
