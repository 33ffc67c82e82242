/** The one step that turns any decoder's values into sRGB. */
import { shortHash } from "../../basics/hash.ts";
import { type Layout, upright } from "../../plan/geometry.ts";
import type { Decoded } from "../decoders/picture.ts";
import { type Pixels, rawInput, toDeepPixels, toPixels, uprightInput } from "../pixels.ts";
import type { Sharp } from "../sharp.ts";
import { converterFor } from "./convert.ts";
import { describes, spaceOfProfile } from "./icc.ts";
import { convertByLibvips } from "./libvips.ts";
import { isLikeSrgb, power, type Space, spaceOfCicp, spaceOfPrimaries } from "./space.ts";

/** What a decoder says its RGB or grey values are. */
export type Colour =
  | { kind: "icc"; profile: Buffer }
  /** Code points of ITU-T H.273. */
  | { kind: "cicp"; primaries: number; transfer: number }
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
  isHdr?: boolean;
  /** It takes one grey channel, not three equal ones. */
  takesGrey?: boolean;
  convert(pixels: Pixels): Pixels<Buffer> | Promise<Pixels<Buffer>>;
}

const MAX_CONVERSIONS = 16;
/** Holds nothing for a colour that is sRGB already. */
const conversions = new Map<string, Conversion | undefined>();

const fromSpace = (space: Space): Conversion | undefined =>
  isLikeSrgb(space) ? undefined : { isHdr: space.hdr !== undefined, convert: converterFor(space) };

function newConversion(colour: Colour): Conversion | undefined {
  if (colour.kind === "cicp") return fromSpace(spaceOfCicp(colour.primaries, colour.transfer));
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

function conversionOf(colour: Colour | undefined, isGrey: boolean): Conversion | undefined {
  if (!colour || (colour.kind === "icc" && !describes(colour.profile, isGrey))) return undefined;
  const key = colour.kind === "icc" ? shortHash(colour.profile) : JSON.stringify(colour);
  if (!conversions.has(key)) {
    if (conversions.size === MAX_CONVERSIONS) conversions.clear();
    conversions.set(key, newConversion(colour));
  }
  return conversions.get(key);
}

/** The scaling of each layout, without its crop or padding. */
const SCALING = { fill: "fill", cover: "outside", contain: "inside" } as const;

/**
 * Gives the picture upright, resized and in sRGB. A picture that needs converting or turning is
 * scaled first, which leaves `resize` only to crop it and to add the background, which is in sRGB.
 */
export async function resizedInSrgb(
  decoded: Decoded,
  resize: (image: Sharp) => Sharp,
  target?: { layout: Layout; isGrey: boolean },
): Promise<Sharp> {
  const { colour, orientation = 1, animation } = decoded;
  const isGrey = target?.isGrey ?? ("pixels" in decoded && decoded.pixels.channels < 3);
  const image = "image" in decoded ? decoded.image : rawInput(decoded.pixels);
  const conversion = conversionOf(colour, isGrey);
  if (!conversion && orientation === 1) return resize(image);

  if (target) {
    const { mode, shrink } = target.layout;
    const { width, height } = upright(target.layout, orientation);
    const withoutEnlargement = mode === "contain" && shrink === 1;
    image.resize(width, height, { fit: SCALING[mode], withoutEnlargement });
  }
  if (!conversion) return resize(await uprightInput(await toPixels(image), orientation, animation));

  const { isHdr, takesGrey, convert } = conversion;
  if (isHdr) image.pipelineColourspace("rgb16");
  const isDeep = "image" in decoded ? decoded.isDeep : decoded.pixels.data instanceof Uint16Array;
  const small = takesGrey
    ? await toGreyPixels(image)
    : await (isHdr || isDeep ? toDeepPixels(image) : toPixels(image));
  return resize(await uprightInput(await convert(small), orientation, animation));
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
