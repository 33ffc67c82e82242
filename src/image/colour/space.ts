/**
 * Describes RGB colour spaces, each as a curve for every channel and a matrix to sRGB's primaries.
 */

/** Maps a stored value between 0 and 1 to linear light. */
export type Curve = (value: number) => number;
/** A 3×3 matrix, row by row. */
export type Matrix = number[];

export interface RgbSpace {
  curves: Curve[];
  toSrgb: Matrix;
  /**
   * Set only for an HDR space. With `pq`, the curves return nits. With `hlg`, they return the
   * relative light of the photographed scene, from 0 to 1.
   */
  hdr?: "pq" | "hlg";
}

const D65 = [0.3127, 0.329];
const ILLUMINANT_C = [0.31, 0.316];
/** The white point that all ICC profiles use, as XYZ. */
const D50 = [0.9642, 1, 0.8249];
const BRADFORD = [0.8951, 0.2664, -0.1614, -0.7502, 1.7135, 0.0367, 0.0389, -0.0685, 1.0296];
export const IDENTITY = [1, 0, 0, 0, 1, 0, 0, 0, 1];

/** The chromaticities of sRGB and HDTV: the x and y of red, green, blue and white. */
export const BT709 = [0.64, 0.33, 0.3, 0.6, 0.15, 0.06, ...D65];
const BT601_525 = [0.63, 0.34, 0.31, 0.595, 0.155, 0.07, ...D65];
const P3 = [0.68, 0.32, 0.265, 0.69, 0.15, 0.06];

/**
 * Chromaticities by their code in ITU-T H.273, table 2. Any other code is taken as BT.709, which
 * has sRGB's primaries.
 */
const PRIMARIES: Record<number, number[]> = {
  4: [0.67, 0.33, 0.21, 0.71, 0.14, 0.08, ...ILLUMINANT_C],
  5: [0.64, 0.33, 0.29, 0.6, 0.15, 0.06, ...D65],
  6: BT601_525,
  7: BT601_525,
  8: [0.681, 0.319, 0.243, 0.692, 0.145, 0.049, ...ILLUMINANT_C],
  9: [0.708, 0.292, 0.17, 0.797, 0.131, 0.046, ...D65],
  10: [1, 0, 0, 1, 0, 0, 1 / 3, 1 / 3],
  11: [...P3, 0.314, 0.351],
  12: [...P3, ...D65],
  22: [0.63, 0.34, 0.295, 0.605, 0.155, 0.077, ...D65],
};

export const power =
  (gamma: number): Curve =>
  (value) =>
    value ** gamma;
const srgbCurve: Curve = (value) =>
  value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4;
export const srgbValue = (light: number): number =>
  light <= 0.0031308 ? 12.92 * light : 1.055 * light ** (1 / 2.4) - 0.055;

/** The constants of the HDR transfer curves, PQ and HLG, come from ITU-R BT.2100. */
const [M1, M2, C1, C2, C3] = [2610 / 16384, 2523 / 32, 107 / 128, 2413 / 128, 2392 / 128];
export const pqCurve: Curve = (value) => {
  const root = value ** (1 / M2);
  return 10000 * (Math.max(root - C1, 0) / (C2 - C3 * root)) ** (1 / M1);
};
export const pqValue = (nits: number): number => {
  const root = (nits / 10000) ** M1;
  return ((C1 + C2 * root) / (1 + C3 * root)) ** M2;
};
const hlgCurve: Curve = (value) =>
  value <= 0.5 ? value ** 2 / 3 : (Math.exp((value - 0.55991073) / 0.17883277) + 0.28466892) / 12;

const logarithmic =
  (decades: number): Curve =>
  (value) =>
    value && 10 ** (decades * (value - 1));

/**
 * Transfer curves by their code in ITU-T H.273, table 3. A code that is not listed here gets sRGB's
 * curve. The unlisted codes stand either for sRGB's curve or for a video camera's curve, which
 * browsers also treat as sRGB's.
 */
const TRANSFERS: Record<number, Curve> = {
  4: power(2.2),
  5: power(2.8),
  8: power(1),
  9: logarithmic(2),
  10: logarithmic(2.5),
  16: pqCurve,
  17: (value) => (52.37 / 48) * value ** 2.6,
  18: hlgCurve,
};
const HDR_TRANSFERS: Record<number, RgbSpace["hdr"]> = { 16: "pq", 18: "hlg" };

export const apply = (m: Matrix, [x, y, z]: number[]): number[] =>
  [0, 3, 6].map((row) => m[row] * x + m[row + 1] * y + m[row + 2] * z);
export const transpose = (m: Matrix): Matrix =>
  m.map((_, at) => m[3 * (at % 3) + Math.floor(at / 3)]);
export const multiply = (a: Matrix, b: Matrix): Matrix =>
  [0, 3, 6].flatMap((row) => apply(transpose(b), a.slice(row)));
const scaleColumns = (m: Matrix, by: number[]): Matrix => m.map((value, at) => value * by[at % 3]);

export function invert(m: Matrix): Matrix {
  const cell = (row: number, column: number): number => m[3 * (row % 3) + (column % 3)];
  const cofactors = m.map((_, at) => {
    const [row, column] = [Math.floor(at / 3) + 1, (at % 3) + 1];
    return (
      cell(row, column) * cell(row + 1, column + 1) - cell(row, column + 1) * cell(row + 1, column)
    );
  });
  const [determinant] = apply(m, cofactors);
  return transpose(cofactors).map((value) => value / determinant);
}

/**
 * Returns the matrix from linear RGB to XYZ, with the white point adapted to D50 by the Bradford
 * method.
 */
function toXyz(chromaticities: number[]): Matrix {
  const [red, green, blue, white] = [0, 2, 4, 6].map((at) => {
    const [x, y] = chromaticities.slice(at);
    return [x, y, 1 - x - y];
  });
  const whiteXyz = white.map((value) => value / white[1]);
  const primaries = transpose([...red, ...green, ...blue]);
  const native = scaleColumns(primaries, apply(invert(primaries), whiteXyz));
  const cones = apply(BRADFORD, whiteXyz);
  const gains = apply(BRADFORD, D50).map((value, at) => value / cones[at]);
  return multiply(multiply(scaleColumns(invert(BRADFORD), gains), BRADFORD), native);
}

const XYZ_TO_SRGB = invert(toXyz(BT709));
export const thenToSrgb = (rgbToXyz: Matrix): Matrix => multiply(XYZ_TO_SRGB, rgbToXyz);

export function spaceOfPrimaries(chromaticities = BT709, curve = srgbCurve): RgbSpace {
  const toSrgb = thenToSrgb(toXyz(chromaticities));
  return {
    curves: [curve, curve, curve],
    toSrgb: toSrgb.every(Number.isFinite) ? toSrgb : IDENTITY,
  };
}

export function spaceOfCicp(primaries: number, transfer: number, isLimitedRange = false): RgbSpace {
  const curve = TRANSFERS[transfer] ?? srgbCurve;
  const widened: Curve = (value) => curve(Math.max(0, Math.min((255 * value - 16) / 219, 1)));
  const space = spaceOfPrimaries(PRIMARIES[primaries], isLimitedRange ? widened : curve);
  return { ...space, hdr: HDR_TRANSFERS[transfer] };
}

const SRGB_TO_P3 = invert(spaceOfPrimaries(PRIMARIES[12]).toSrgb);

/**
 * Returns a space whose `toSrgb` matrix leads to Display P3 instead. P3 has sRGB's curve, so the
 * same converter serves both.
 */
export const towardsP3 = (space: RgbSpace): RgbSpace => ({
  ...space,
  toSrgb: multiply(SRGB_TO_P3, space.toSrgb),
});

/**
 * Whether a space's gamut is clearly wider than sRGB's. The wider the gamut, the more negative the
 * lowest entry of its `toSrgb` matrix. That entry is -0.06 for PAL and NTSC video, which should not
 * count as wide, and -0.22 for P3, which should.
 */
export const isWide = ({ toSrgb }: RgbSpace): boolean => Math.min(...toSrgb) < -0.1;

/** A linear space whose three channels are X, Y and Z, each divided by its value for D50 white. */
export const RELATIVE_XYZ: RgbSpace = {
  curves: Array(3).fill(power(1)),
  toSrgb: thenToSrgb(scaleColumns(IDENTITY, D50)),
};

/**
 * Whether a space is sRGB apart from rounding. Converting from such a space would only add more
 * rounding errors.
 */
export function isLikeSrgb({ curves, toSrgb }: RgbSpace): boolean {
  const levels = [2, 8, 16, 32, 64, 96, 128, 192, 255];
  const keeps = (curve: Curve): boolean =>
    levels.every((level) => Math.abs(255 * srgbValue(curve(level / 255)) - level) < 1);
  return toSrgb.every((value, at) => Math.abs(value - IDENTITY[at]) < 0.004) && curves.every(keeps);
}
