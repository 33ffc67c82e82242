/** Finds the highest quality whose file fits in so many bytes, in few encodings. */
import type { Format } from "../../plan/formats.ts";

/**
 * A photo's bits a pixel, by quality. Only the shape counts, to aim each try. JPEG's step at 90 is
 * 4:4:4, and for PNG and GIF the quality is that of a palette.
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
/** In AVIF two qualities often give one file, and in a palette ten do. */
const STEP: Record<Format, number> = { jpeg: 1, webp: 1, avif: 2, png: 10, gif: 10 };
/** The next quality up is still tried if it is expected to miss by less than this share. */
const DOUBT = 0.006;
/** After so many tries the curve is taken not to suit the picture, and the range is halved. */
const MAX_AIMED_TRIES = 5;

interface Try {
  quality: number;
  file: Buffer;
}

interface Search {
  format: Format;
  /** Bytes. */
  room: number;
  lowest: number;
  highest: number;
  /** A file of the highest quality that is known to be too large. */
  first?: Buffer;
  encode(quality: number): Promise<Buffer>;
}

/** Where nothing fits, it gives the file of the lowest quality. */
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

/** The typical curve, stretched to pass through the two tries that came nearest. */
function predictor(format: Format, tries: Try[], room: number): (quality: number) => number {
  const miss = ({ file }: Try): number => Math.abs(Math.log(file.length / room));
  const [near, next] = tries.toReversed().sort((a, b) => miss(a) - miss(b));
  const rise = (quality: number): number =>
    logBits(format, quality) - logBits(format, near.quality);
  const slope = next ? Math.log(next.file.length / near.file.length) / rise(next.quality) : 1;
  // Two close qualities can give the same file, or sizes in the wrong order.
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
