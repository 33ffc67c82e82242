/** Fits the light of an HDR picture into sRGB's range. */
import { pqCurve, pqValue } from "./space.ts";

/**
 * The peak brightness, in nits, of the reference HDR display in ITU-R BT.2100 and BT.2408. That
 * display shows diffuse white, such as white paper, at 203 nits.
 */
const PEAK_NITS = 1000;
/**
 * The brightness, in nits, that becomes sRGB's white. Diffuse white, such as white paper, then
 * lands at level 212 of 255. That leaves room for the detail in skies and highlights, and makes a
 * photo about as bright as browsers show it.
 */
const WHITE_NITS = 300;
const STEPS = 2048;

/**
 * Returns a look-up table of `gain` for amounts of light from 0 to `limit`. The index grows with
 * the square root of the light, so the shadows get more entries.
 */
const tabulate = (limit: number, gain: (light: number) => number): Float32Array =>
  Float32Array.from({ length: STEPS + 1 }, (_, step) => gain(limit * ((step + 0.5) / STEPS) ** 2));
const stepOf = (share: number): number => (Math.sqrt(share) * STEPS) | 0;

/**
 * Compresses highlights by the curve of ITU-R BT.2390. Light below a knee is unchanged, and a
 * spline brings the peak down to WHITE_NITS.
 */
function rollOff(nits: number): number {
  const [peak, white, value] = [PEAK_NITS, WHITE_NITS, Math.min(nits, PEAK_NITS)].map(pqValue);
  const knee = 1.5 * white - 0.5 * peak;
  if (value <= knee) return nits;
  const t = (value - knee) / (peak - knee);
  const eased = t * t * (3 - 2 * t);
  return pqCurve(knee + eased * (white - knee) + t * (1 - t) ** 2 * (peak - knee));
}

let rollOffGains: Float32Array | undefined;
let hlgGains: Float32Array | undefined;

/**
 * Returns the factor by which to multiply a pixel's linear red, green and blue. Using one factor
 * keeps its hue and saturation.
 */
export type ToneGain = (red: number, green: number, blue: number) => number;

export function toneMap(hdr: "pq" | "hlg"): ToneGain {
  rollOffGains ??= tabulate(PEAK_NITS, (nits) => rollOff(nits) / nits / WHITE_NITS);
  const gains = rollOffGains;
  const fromNits = (brightest: number): number =>
    brightest >= PEAK_NITS ? 1 / brightest : gains[stepOf(brightest / PEAK_NITS)];
  if (hdr === "pq") return (red, green, blue) => fromNits(Math.max(red, green, blue));

  // HLG stores the light of the photographed scene, and a display raises that luminance to the
  // power of 1.2. This table holds the factors that do the same, and so turn the scene's light into
  // nits.
  hlgGains ??= tabulate(1, (luminance) => PEAK_NITS * luminance ** 0.2);
  const display = hlgGains;
  return (red, green, blue) => {
    const toNits = display[stepOf(Math.min(1, 0.2126 * red + 0.7152 * green + 0.0722 * blue))];
    return toNits * fromNits(toNits * Math.max(red, green, blue));
  };
}
