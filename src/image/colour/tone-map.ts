/** Fits the light of an HDR picture into sRGB's range. */
import { pqCurve, pqValue } from "./space.ts";

/** The reference display of ITU-R BT.2100 and BT.2408, on which diffuse white is 203 nits. */
const PEAK_NITS = 1000;
/**
 * The light that becomes sRGB's white. Diffuse white then lands at level 212, which leaves skies
 * and highlights room for their detail, and makes a photo about as bright as browsers show it.
 */
const WHITE_NITS = 300;
const STEPS = 2048;

/** Spaced by square root, which gives the shadows their share of the steps. */
const tabulate = (limit: number, gain: (light: number) => number): Float32Array =>
  Float32Array.from({ length: STEPS + 1 }, (_, step) => gain(limit * ((step + 0.5) / STEPS) ** 2));
const stepOf = (share: number): number => (Math.sqrt(share) * STEPS) | 0;

/** BT.2390's EETF: unchanged up to a knee, then a spline that takes the peak to white. */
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

/** One factor for all three linear sRGB channels of a pixel, so that hue and saturation stay. */
export type Gain = (red: number, green: number, blue: number) => number;

export function toneMap(hdr: "pq" | "hlg"): Gain {
  rollOffGains ??= tabulate(PEAK_NITS, (nits) => rollOff(nits) / nits / WHITE_NITS);
  const gains = rollOffGains;
  const fromNits = (brightest: number): number =>
    brightest >= PEAK_NITS ? 1 / brightest : gains[stepOf(brightest / PEAK_NITS)];
  if (hdr === "pq") return (red, green, blue) => fromNits(Math.max(red, green, blue));

  // HLG holds the scene's light, which the display raises by its system gamma of 1.2.
  hlgGains ??= tabulate(1, (luminance) => PEAK_NITS * luminance ** 0.2);
  const display = hlgGains;
  return (red, green, blue) => {
    const toNits = display[stepOf(Math.min(1, 0.2126 * red + 0.7152 * green + 0.0722 * blue))];
    return toNits * fromNits(toNits * Math.max(red, green, blue));
  };
}
