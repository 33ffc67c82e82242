/** The one step that turns any decoder's values into sRGB, or into Display P3. */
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
  type Space,
  spaceOfCicp,
  spaceOfPrimaries,
  srgbValue,
  towardsP3,
} from "./space.ts";

/** What a decoder says its RGB or grey values are. */
export type Colour =
  | { kind: "icc"; profile: Buffer }
  /** Code points of ITU-T H.273. */
  | { kind: "cicp"; primaries: number; transfer: number; isLimitedRange?: boolean }
  /** CIELAB under D50, in place of RGB: L from 0 to 100, and a and b from -128 to 127. */
  | { kind: "lab" }
  /** The x and y of red, green, blue and white, and the exponent that makes values linear. */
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
  /** The values end in Display P3, and not in sRGB. */
  isP3?: boolean;
  /** Its steps are so coarse in 8 bits that resizing needs 16. */
  needsDepth?: boolean;
  /** It takes one grey channel, not three equal ones. */
  takesGrey?: boolean;
  /** Missing where the values are right as they are. */
  convert?(pixels: Pixels): Pixels<Buffer> | Promise<Pixels<Buffer>>;
}

const MAX_CONVERSIONS = 16;
const conversions = new Map<string, Conversion>();

function fromSpace(source: Space, mayBeP3: boolean): Conversion {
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

/** With `keepsWide`, a source that has colours beyond sRGB's goes to Display P3. */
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

/** Reads an image's pixels at the depth that its conversion needs. With no conversion, that is 8 bits. */
export function pixelsToConvert(
  image: Sharp,
  { needsDepth, takesGrey, convert }: Conversion,
  isDeep = false,
): Promise<Pixels> {
  if (needsDepth) image.pipelineColourspace("rgb16");
  return needsDepth || (isDeep && convert && !takesGrey) ? toDeepPixels(image) : toPixels(image);
}

let srgbToP3: Converter | undefined;

/** A copy of sRGB pixels, such as a logo's, that looks the same in a Display P3 picture. */
export function inP3(pixels: Pixels<Buffer>): Pixels<Buffer> {
  srgbToP3 ??= converterFor(towardsP3(spaceOfPrimaries()));
  return srgbToP3({ ...pixels, data: Buffer.from(pixels.data) });
}

/** sharp's raw output would drop the alpha of a grey picture. */
function toGrey({ data, width, height, channels }: Pixels): Pixels {
  const kept = channels === 4 ? 2 : 1;
  const grey = Buffer.alloc(width * height * kept).map(
    (_, at) => data[kept === 1 ? 3 * at : 2 * at + (at & 1)],
  );
  return { data: grey as Buffer, width, height, channels: kept };
}
