/**
 * Finds the highest quality at which a file fits in a given number of bytes, using few encodings.
 */
import type { Format } from "../../plan/formats.ts";

/**
 * The bits per pixel of a typical photo at each quality. Only the shape of each curve matters: it
 * is used to guess which quality to try next. JPEG jumps at 90 because full-resolution colour
 * starts there. For PNG and GIF, the quality is that of the palette.
 */
const PALETTE = { 1: 3, 20: 3.6, 60: 4.6, 100: 5.6 };
// biome-ignore format: a row for each format
const TYPICAL_BITS: Record<Format, Record<number, number>> = {
  jpeg: { 1: 0.1, 10: 0.29, 20: 0.51, 30: 0.69, 50: 0.97, 60: 1.12, 70: 1.34, 80: 1.7, 87: 2.15, 89: 2.36, 90: 3.1, 92: 3.45, 95: 4.5, 98: 6.8, 100: 10.9 },
  webp: { 1: 0.19, 10: 0.35, 25: 0.54, 50: 0.82, 75: 1.12, 80: 1.35, 90: 2.15, 100: 4.07 },
  avif: { 1: 0.1, 20: 0.22, 50: 0.72, 65: 1.15, 80: 1.84, 90: 2.71, 99: 6, 100: 9.9 },
  png: PALETTE,
  gif: PALETTE,
};
/** The smallest change of quality worth trying. Closer values often give the same file. */
const STEP: Record<Format, number> = { jpeg: 1, webp: 1, avif: 2, png: 10, gif: 10 };
/**
 * A margin for wrong size predictions, as a share of the byte limit. After one quality has been
 * found to fit, a higher quality is tried only if its predicted size is within the limit plus this
 * margin.
 */
const DOUBT = 0.006;
/**
 * After this many guesses the typical curve is abandoned, and the search halves the remaining
 * range.
 */
const MAX_AIMED_TRIES = 5;

interface Try {
  quality: number;
  file: Buffer;
}

interface Search {
  format: Format;
  /** The most bytes that the file may take. */
  room: number;
  lowest: number;
  highest: number;
  /** The file at the highest quality, if it has already been encoded. */
  first?: Buffer;
  encode(quality: number): Promise<Buffer>;
}

/**
 * Returns the file at the highest quality that fits in `room` bytes. If no quality fits, returns
 * the file at the lowest quality.
 */
export async function highestThatFits(search: Search): Promise<Buffer> {
  const { format, room, lowest, highest, encode } = search;
  let over: Try = { quality: highest, file: search.first ?? (await encode(highest)) };
  if (over.file.length <= room) return over.file;
  let fitting: Try | undefined;
  const tries = [over];
  let untried = Array.from({ length: Math.ceil((highest - lowest) / STEP[format]) }, (_, steps) =>
    Math.max(lowest, highest - (steps + 1) * STEP[format]),
  );
  for (;;) {
    untried = untried.filter((one) => one < over.quality && one > (fitting?.quality ?? 0));
    if (untried.length === 0) return (fitting ?? over).file;

    const expected = predictor(format, tries, room);
    let quality = untried.find((one) => expected(one) <= room) ?? Math.min(...untried);
    if (fitting && expected(quality) > room * (1 + DOUBT)) return fitting.file;
    if (tries.length > MAX_AIMED_TRIES) quality = untried[untried.length >> 1];

    const tried = { quality, file: await encode(quality) };
    tries.push(tried);
    if (tried.file.length > room) over = tried;
    else fitting = tried;
  }
}

/**
 * Predicts the bytes at any quality, by fitting the typical curve to the two tries that came
 * closest to `room`.
 */
function predictor(format: Format, tries: Try[], room: number): (quality: number) => number {
  const miss = ({ file }: Try): number => Math.abs(Math.log(file.length / room));
  const [near, next] = tries.toReversed().sort((a, b) => miss(a) - miss(b));
  const rise = (quality: number): number =>
    logBits(format, quality) - logBits(format, near.quality);
  const slope = next ? Math.log(next.file.length / near.file.length) / rise(next.quality) : 1;
  // Keep the slope at 0.3 or more. The measured slope can be zero or negative, because two close
  // qualities can give equal sizes or sizes in the wrong order.
  return (quality) => near.file.length * Math.exp(Math.max(slope, 0.3) * rise(quality));
}

function logBits(format: Format, quality: number): number {
  const bits = TYPICAL_BITS[format];
  const known = Object.keys(bits).map(Number);
  const index = known.findIndex((one, at) => at > 0 && one >= quality);
  const [below, above] = [known[index - 1], known[index]];
  const share = (quality - below) / (above - below);
  return (1 - share) * Math.log(bits[below]) + share * Math.log(bits[above]);
}
