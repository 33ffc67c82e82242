/**
 * Chooses how to convert a decoder's pixels to sRGB or Display P3. Every format goes through this
 * step.
 */
import { shortHash } from "../../basics/hash.ts";
import { type Pixels, toDeepPixels, toPixels } from "../pixels.ts";
import type { Sharp } from "../sharp.ts";
import { type Converter, converterFor, labConverter } from "./convert.ts";
import { describes, spaceOfProfile } from "./icc.ts";
import { convertByLibvips } from "./libvips.ts";
import {
  isLikeSrgb,
  isWide,
  power,
  RELATIVE_XYZ,
  type RgbSpace,
  spaceOfCicp,
  spaceOfPrimaries,
  srgbValue,
  towardsP3,
} from "./space.ts";

/** The colour space of a decoder's RGB or grey values, as the source file states it. */
export type Colour =
  | { kind: "icc"; profile: Buffer }
  /** Primaries and a transfer curve, by their codes in ITU-T H.273. */
  | { kind: "cicp"; primaries: number; transfer: number; isLimitedRange?: boolean }
  /**
   * The channels are CIELAB under D50 and not RGB. L runs from 0 to 100, and a and b from -128 to
   * 127.
   */
  | { kind: "lab" }
  /**
   * `chromaticities` holds the x and y of red, green, blue and white. Raising a value to `gamma`
   * makes it linear.
   */
  | { kind: "primaries"; chromaticities?: number[]; gamma?: number };

export const ADOBE_RGB: Colour = {
  kind: "primaries",
  chromaticities: [0.64, 0.33, 0.21, 0.71, 0.15, 0.06, 0.3127, 0.329],
  gamma: 563 / 256,
};

export const iccColour = (profile: Buffer | undefined): Colour | undefined =>
  profile && { kind: "icc", profile };

export const DISPLAY_P3: Colour = { kind: "cicp", primaries: 12, transfer: 13 };

export interface Conversion {
  /** Whether the converted pixels are Display P3. Otherwise they are sRGB. */
  isP3?: boolean;
  /**
   * Whether the picture must be resized in 16 bits, because 8 bits of its colour space would show
   * bands.
   */
  needsDepth?: boolean;
  /**
   * Whether the source has a grey ICC profile, which `convert` has libvips apply. If true, the
   * pixels are read in 8 bits even from a 16-bit source.
   */
  takesGrey?: boolean;
  /** Undefined if the pixels need no conversion. */
  convert?(pixels: Pixels): Pixels<Buffer> | Promise<Pixels<Buffer>>;
}

const MAX_CONVERSIONS = 16;
const conversions = new Map<string, Conversion>();

function fromSpace(source: RgbSpace, mayBeP3: boolean): Conversion {
  const isP3 = mayBeP3 && isWide(source);
  const space = isP3 ? towardsP3(source) : source;
  if (isLikeSrgb(space)) return { isP3 };
  const hasCoarseShadows = srgbValue(space.curves[1](1 / 255)) > 4 / 255;
  const needsDepth = hasCoarseShadows || space.hdr !== undefined;
  return { isP3, needsDepth, convert: converterFor(space) };
}

function newConversion(colour: Colour, mayBeP3: boolean): Conversion {
  if (colour.kind === "lab") {
    const convert = labConverter(mayBeP3 ? towardsP3(RELATIVE_XYZ) : RELATIVE_XYZ);
    return { isP3: mayBeP3, needsDepth: true, convert };
  }
  if (colour.kind === "cicp") {
    const { primaries, transfer, isLimitedRange } = colour;
    return fromSpace(spaceOfCicp(primaries, transfer, isLimitedRange), mayBeP3);
  }
  if (colour.kind === "primaries") {
    const { chromaticities, gamma } = colour;
    return fromSpace(spaceOfPrimaries(chromaticities, gamma ? power(gamma) : undefined), mayBeP3);
  }
  const space = spaceOfProfile(colour.profile);
  if (space) return fromSpace(space, mayBeP3);
  const profile = Buffer.from(colour.profile);
  const takesGrey = describes(profile, true);
  return {
    isP3: mayBeP3,
    takesGrey,
    convert: (pixels) => convertByLibvips(takesGrey ? toGrey(pixels) : pixels, profile, mayBeP3),
  };
}

/**
 * Returns the conversion for a source's colour space. With `keepsWide`, a source whose gamut is
 * wider than sRGB's is converted to Display P3.
 */
export function conversionOf(
  colour: Colour | undefined,
  isGrey: boolean,
  keepsWide: boolean,
): Conversion {
  if (!colour || (colour.kind === "icc" && !describes(colour.profile, isGrey))) return {};
  const mayBeP3 = keepsWide && !isGrey;
  const key = `${mayBeP3} ${colour.kind === "icc" ? shortHash(colour.profile) : JSON.stringify(colour)}`;
  const known = conversions.get(key);
  if (known) return known;
  if (conversions.size === MAX_CONVERSIONS) conversions.clear();
  const conversion = newConversion(colour, mayBeP3);
  conversions.set(key, conversion);
  return conversion;
}

/**
 * Reads an image's pixels at the depth that its conversion needs. With no conversion, that is 8
 * bits.
 */
export function pixelsToConvert(
  image: Sharp,
  { needsDepth, takesGrey, convert }: Conversion,
  isDeep = false,
): Promise<Pixels> {
  if (needsDepth) image.pipelineColourspace("rgb16");
  return needsDepth || (isDeep && convert && !takesGrey) ? toDeepPixels(image) : toPixels(image);
}

let srgbToP3: Converter | undefined;

/**
 * Returns a copy of sRGB pixels, such as a logo's, converted so that they look the same in a
 * Display P3 picture.
 */
export function inP3(pixels: Pixels<Buffer>): Pixels<Buffer> {
  srgbToP3 ??= converterFor(towardsP3(spaceOfPrimaries()));
  return srgbToP3({ ...pixels, data: Buffer.from(pixels.data) });
}

/**
 * Reduces RGB or RGBA with equal channels to grey. sharp's own grey output would drop the alpha.
 */
function toGrey({ data, width, height, channels }: Pixels): Pixels {
  const kept = channels === 4 ? 2 : 1;
  const grey = Buffer.alloc(width * height * kept).map(
    (_, at) => data[kept === 1 ? 3 * at : 2 * at + (at & 1)],
  );
  return { data: grey as Buffer, width, height, channels: kept };
}
