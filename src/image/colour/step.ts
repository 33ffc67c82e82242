/** The one step that turns any decoder's values into sRGB. */
import type { Decoded } from "../decoders/picture.ts";
import type { Pixels } from "../pixels.ts";
import type { Sharp } from "../sharp.ts";
import { pixelsInput } from "./icc.ts";

/** What a decoder says its RGB or grey values are. */
export type Colour =
  | { kind: "icc"; profile: Buffer }
  /** Code points of ITU-T H.273. */
  | { kind: "cicp"; primaries: number; transfer: number }
  /** The x and y of red, green, blue and white, and the exponent that makes values linear. */
  | { kind: "primaries"; chromaticities?: number[]; gamma?: number };

export const iccColour = (profile: Buffer | undefined): Colour | undefined =>
  profile && { kind: "icc", profile };

/** Pixels are converted in place, so once. */
const converted = new WeakMap<Pixels, Promise<() => Sharp>>();

/** Gives the picture upright, resized and in sRGB. `resize` comes first where that changes nothing. */
export async function resizedInSrgb(
  decoded: Decoded,
  resize: (image: Sharp) => Sharp,
): Promise<Sharp> {
  if ("image" in decoded) return resize(decoded.image);
  const { pixels, orientation, colour } = decoded;
  const profile = colour?.kind === "icc" ? colour.profile : undefined;
  const input = converted.get(pixels) ?? pixelsInput(pixels, orientation, profile);
  converted.set(pixels, input);
  return resize((await input)());
}
