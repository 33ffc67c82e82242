/**
 * Reads ICC profiles that consist of curves and a matrix, as nearly all do. Other profiles are left
 * to libvips. libvips could handle the simple profiles too, but it spends 3 to 6 ms on every image
 * to build a transform, and it ignores the profile of a 16-bit grey picture.
 */
import {
  type Curve,
  IDENTITY,
  power,
  type RgbSpace,
  spaceOfCicp,
  thenToSrgb,
  transpose,
} from "./space.ts";

const HEADER_BYTES = 128;
/** How many parameters each of the five types of parametric curve has. */
const PARAMETERS = [1, 3, 4, 5, 7];

const text = (bytes: Buffer, at: number): string => bytes.toString("latin1", at, at + 4);
const fixedPoint = (bytes: Buffer, start: number, length: number): number[] =>
  Array.from({ length }, (_, index) => bytes.readInt32BE(start + 4 * index) / 65536);

/**
 * Whether the profile is for the picture's colour model, grey or RGB. The caller must ignore a
 * profile for any other model.
 */
export const describes = (profile: Buffer, isGrey: boolean): boolean =>
  text(profile, 16) === (isGrey ? "GRAY" : "RGB ");

function tagsOf(profile: Buffer): Map<string, Buffer> {
  const tags = new Map<string, Buffer>();
  const end = HEADER_BYTES + 4 + 12 * profile.readUInt32BE(HEADER_BYTES);
  for (let at = HEADER_BYTES + 4; at < end; at += 12) {
    const start = profile.readUInt32BE(at + 4);
    tags.set(text(profile, at), profile.subarray(start, start + profile.readUInt32BE(at + 8)));
  }
  return tags;
}

function sampledCurve(tag: Buffer): Curve {
  const count = tag.readUInt32BE(8);
  if (count < 2) return power(count === 0 ? 1 : tag.readUInt16BE(12) / 256);
  if (tag.length < 12 + 2 * count) throw new RangeError("the curve is cut short");
  const sample = (index: number): number => tag.readUInt16BE(12 + 2 * index) / 65535;
  return (value) => {
    const place = value * (count - 1);
    const below = Math.min(Math.floor(place), count - 2);
    return sample(below) + (place - below) * (sample(below + 1) - sample(below));
  };
}

/**
 * Reads a parametricCurveType tag. The variables have the names that the ICC specification gives
 * them.
 */
function parametricCurve(tag: Buffer): Curve {
  const type = tag.readUInt16BE(8);
  if (type >= PARAMETERS.length) throw new RangeError("the curve is of no known type");
  const [g, a = 1, b = 0, c = 0, d = 0, e = 0, f = 0] = fixedPoint(tag, 12, PARAMETERS[type]);
  const raised: Curve = (value) => Math.max(0, a * value + b) ** g;
  if (type <= 2) return (value) => raised(value) + c;
  return (value) => (value >= d ? raised(value) + e : c * value + f);
}

function readSpace(profile: Buffer): RgbSpace | undefined {
  const tags = tagsOf(profile);
  const cicp = tags.get("cicp");
  const stated = cicp && spaceOfCicp(cicp[8], cicp[9]);
  // In an HDR profile only the cicp tag is exact. The other tags are a fallback for programs that
  // cannot tone-map.
  if (stated?.hdr) return stated;
  if (text(profile, 36) !== "acsp" || text(profile, 20) !== "XYZ " || tags.has("A2B0")) return;

  const tag = (name: string): Buffer => tags.get(name) ?? Buffer.alloc(0);
  const curve = (name: string): Curve =>
    text(tag(name), 0) === "para" ? parametricCurve(tag(name)) : sampledCurve(tag(name));
  if (describes(profile, true)) return { curves: Array(3).fill(curve("kTRC")), toSrgb: IDENTITY };
  const primaries = ["rXYZ", "gXYZ", "bXYZ"].flatMap((name) => fixedPoint(tag(name), 8, 3));
  return { curves: ["rTRC", "gTRC", "bTRC"].map(curve), toSrgb: thenToSrgb(transpose(primaries)) };
}

/**
 * Returns the profile's colour space, or undefined if the profile is damaged or is made of look-up
 * tables.
 */
export function spaceOfProfile(profile: Buffer): RgbSpace | undefined {
  try {
    // The profile is copied, because the curves are cached and the source's buffer is reused.
    return readSpace(Buffer.from(profile));
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}
