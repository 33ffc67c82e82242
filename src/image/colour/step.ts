/** The one step that turns any decoder's values into sRGB. */
import { shortHash } from "../../basics/hash.ts";
import { type Pixels, toDeepPixels, toPixels } from "../pixels.ts";
import type { Sharp } from "../sharp.ts";
import { converterFor, labConverter } from "./convert.ts";
import { describes, spaceOfProfile } from "./icc.ts";
import { convertByLibvips } from "./libvips.ts";
import {
  isLikeSrgb,
  power,
  type Space,
  spaceOfCicp,
  spaceOfPrimaries,
  srgbValue,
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

interface Conversion {
  /** Its steps are so coarse in 8 bits that resizing needs 16. */
  needsDepth?: boolean;
  /** It takes one grey channel, not three equal ones. */
  takesGrey?: boolean;
  convert(pixels: Pixels): Pixels<Buffer> | Promise<Pixels<Buffer>>;
}

const MAX_CONVERSIONS = 16;
/** Holds nothing for a colour that is sRGB already. */
const conversions = new Map<string, Conversion | undefined>();

function fromSpace(space: Space): Conversion | undefined {
  if (isLikeSrgb(space)) return undefined;
  const hasCoarseShadows = srgbValue(space.curves[1](1 / 255)) > 4 / 255;
  return { needsDepth: hasCoarseShadows || space.hdr !== undefined, convert: converterFor(space) };
}

function newConversion(colour: Colour): Conversion | undefined {
  if (colour.kind === "lab") return { needsDepth: true, convert: labConverter() };
  if (colour.kind === "cicp")
    return fromSpace(spaceOfCicp(colour.primaries, colour.transfer, colour.isLimitedRange));
  if (colour.kind === "primaries") {
    const { chromaticities, gamma } = colour;
    return fromSpace(spaceOfPrimaries(chromaticities, gamma ? power(gamma) : undefined));
  }
  const space = spaceOfProfile(colour.profile);
  if (space) return fromSpace(space);
  const profile = Buffer.from(colour.profile);
  return {
    takesGrey: describes(profile, true),
    convert: (pixels) => convertByLibvips(pixels, profile),
  };
}

export function conversionOf(colour: Colour | undefined, isGrey: boolean): Conversion | undefined {
  if (!colour || (colour.kind === "icc" && !describes(colour.profile, isGrey))) return undefined;
  const key = colour.kind === "icc" ? shortHash(colour.profile) : JSON.stringify(colour);
  if (!conversions.has(key)) {
    if (conversions.size === MAX_CONVERSIONS) conversions.clear();
    conversions.set(key, newConversion(colour));
  }
  return conversions.get(key);
}

export async function converted(
  image: Sharp,
  { needsDepth, takesGrey, convert }: Conversion,
  isDeep = false,
): Promise<Pixels<Buffer>> {
  if (takesGrey) return convert(await toGreyPixels(image));
  if (needsDepth) image.pipelineColourspace("rgb16");
  return convert(await (needsDepth || isDeep ? toDeepPixels(image) : toPixels(image)));
}

/** sharp's raw output would drop the alpha of a grey picture. */
async function toGreyPixels(image: Sharp): Promise<Pixels> {
  const { data, width, height, channels } = await toPixels(image);
  const kept = channels === 4 ? 2 : 1;
  const grey = Buffer.alloc(width * height * kept).map(
    (_, at) => data[kept === 1 ? 3 * at : 2 * at + (at & 1)],
  );
  return { data: grey as Buffer, width, height, channels: kept };
}
