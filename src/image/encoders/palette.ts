/**
 * Chooses a palette by splitting: all colours start in one group, and the group with the largest
 * error is halved until the picture is close enough. sharp's quantiser takes longer, and cannot be
 * told to keep gradients smooth or to stop at a given error.
 */
import type { Recipe } from "../../plan/recipe.ts";
import { distance } from "./colours.ts";
import { histogramOf, SMOOTH_STEP } from "./histogram.ts";

/** A picture in which each pixel is an index into a palette. */
export interface Paletted {
  /**
   * The colours, as 32-bit RGBA words. If the picture has invisible pixels, the first entry is
   * their colour, which is 0.
   */
  palette: Int32Array;
  indices: Uint8Array;
}

/**
 * Returns the target accuracy for a quality setting, as a peak signal-to-noise ratio (PSNR) in
 * decibels. Colours are added to the palette until it reaches this target. The target is 49 dB at
 * quality 100, and 44 dB at quality 80.
 */
const wantedPsnr = (quality: number): number => 24 + quality / 4;
/**
 * A palette that has run out of entries is still accepted if it falls short of `wantedPsnr` by at
 * most this many decibels.
 */
const PSNR_SLACK = 5;
/**
 * The shortest border, in pixels, between two palette colours that shows as a line (banding) in a
 * smooth gradient. Shorter borders are ignored.
 */
const MIN_BAND_LENGTH = 32;
const PALETTE_SIZE = 256;
/**
 * A picture with at most this many colours, such as pixel art or a mask, keeps them all exactly.
 */
const MAX_CHOSEN_COLOURS = 64;

/** Colours that share one palette entry. */
interface Group {
  ids: Uint16Array;
  colour: number;
  /** The weighted sum of squared errors. */
  error: number;
  /**
   * `axis` is the channel in which the group's colours vary most. `middle` is their mean in that
   * channel, which is the value at which the group would be split.
   */
  axis: number;
  middle: number;
}

/**
 * Reduces a picture to a palette of at most 256 colours. Returns undefined if even 256 colours
 * cannot match the picture closely enough, or would cut a gradient into visible bands.
 */
export function withPalette(
  pixels: Int32Array,
  width: number,
  { quality, lossless }: Pick<Recipe, "quality" | "lossless">,
  keepsFewColours = true,
): Paletted | undefined {
  const histogram = histogramOf(pixels, width, lossless ? PALETTE_SIZE : undefined);
  if (!histogram) return undefined;
  const { colours, counts, weights, ids, borders } = histogram;
  const points = pointsOf(colours);
  const invisible = colours.indexOf(0);
  const peak = 3 * 255 ** 2 * (pixels.length - (invisible < 0 ? 0 : counts[invisible]));
  const errorAt = (psnr: number): number => peak / 10 ** (psnr / 10);
  const isExact = lossless || (keepsFewColours && colours.length <= MAX_CHOSEN_COLOURS);
  const allowedError = isExact ? 0 : errorAt(wantedPsnr(quality));

  const groups: Group[] = [];
  const indexOf = new Uint8Array(colours.length);
  const place = (members: Uint16Array, index: number): void => {
    if (members.length > 0) groups[index] = groupOf(members, points, colours, weights);
    for (let at = 0; at < members.length; at++) indexOf[members[at]] = index;
  };
  const split = (members: Uint16Array, index: number, axis: number, middle: number): void => {
    const lowCount = partition(members, points, axis, middle);
    place(members.subarray(0, lowCount), index);
    place(members.subarray(lowCount), groups.length);
  };

  // Start by splitting all the colours on channel 3 (alpha) at 0.5. That gives the fully
  // transparent colour, if there is one, the first palette entry to itself.
  split(
    new Uint16Array(colours.length).map((_, id) => id),
    0,
    3,
    0.5,
  );
  while (groups.length < PALETTE_SIZE) {
    if (groups.reduce((sum, { error }) => sum + error, 0) <= allowedError) break;
    const worst = groups.reduce((a, b) => (b.error > a.error ? b : a));
    split(worst.ids, groups.indexOf(worst), worst.axis, worst.middle);
  }
  for (;;) {
    const banded = bandedGroups(groups, indexOf, borders);
    if (banded.length === 0) break;
    if (groups.length + banded.length > PALETTE_SIZE) return undefined;
    for (const group of banded) split(group.ids, groups.indexOf(group), group.axis, group.middle);
  }

  const palette = Int32Array.from(groups, ({ colour }) => colour);
  const error = squaredError(points, counts, pointsOf(palette), indexOf);
  if (error > errorAt(wantedPsnr(quality) - PSNR_SLACK)) return undefined;
  return { palette, indices: indicesOf(ids, indexOf) };
}

/**
 * Returns the groups that must be split further because they cause banding. Their palette colour
 * differs so much from a neighbouring group's that a smooth gradient would show a line.
 */
function bandedGroups(groups: Group[], indexOf: Uint8Array, borders: Map<number, number>): Group[] {
  const lengths = new Map<Group, number>();
  for (const [pair, length] of borders) {
    const [a, b] = [groups[indexOf[pair >>> 16]], groups[indexOf[pair & 0xffff]]];
    if (distance(a.colour, b.colour) <= SMOOTH_STEP) continue;
    const coarser = a.error > b.error ? a : b;
    lengths.set(coarser, (lengths.get(coarser) ?? 0) + length);
  }
  return groups.filter((group) => (lengths.get(group) ?? 0) >= MIN_BAND_LENGTH);
}

/**
 * Turns each colour into a point with four coordinates, so that the distance between points
 * measures colour error. The coordinates are red, green and blue (blended over mid-grey, with that
 * grey as 0), and alpha.
 */
function pointsOf(colours: Int32Array): Float32Array {
  const points = new Float32Array(4 * colours.length);
  for (let at = 0; at < points.length; at++) {
    const alpha = colours[at >> 2] >>> 24;
    const level = (colours[at >> 2] >> (8 * (at & 3))) & 255;
    points[at] = (at & 3) === 3 ? alpha : ((level - 127.5) * alpha) / 255;
  }
  return points;
}

/** Moves the ids that lie below `middle` in one channel to the front, and returns their number. */
function partition(ids: Uint16Array, points: Float32Array, axis: number, middle: number): number {
  let count = 0;
  for (let at = 0; at < ids.length; at++) {
    const id = ids[at];
    if (points[4 * id + axis] >= middle) continue;
    ids[at] = ids[count];
    ids[count++] = id;
  }
  return count;
}

function groupOf(
  ids: Uint16Array,
  points: Float32Array,
  colours: Int32Array,
  weights: Float64Array,
): Group {
  let total = 0;
  let heaviest = ids[0];
  for (let at = 0; at < ids.length; at++) {
    total += weights[ids[at]];
    if (weights[ids[at]] > weights[heaviest]) heaviest = ids[at];
  }
  const group = { ids, colour: 0, error: 0, axis: 0, middle: 0 };
  // Alpha comes first, because the other channels are divided by it.
  for (let axis = 3, alpha = 0, widest = 0; axis >= 0; axis--) {
    // Measure relative to one of the group's own colours, so that the error is exactly 0 in a
    // channel where all the colours are equal.
    const origin = points[4 * heaviest + axis];
    let sum = 0;
    let squares = 0;
    for (let at = 0; at < ids.length; at++) {
      const value = points[4 * ids[at] + axis] - origin;
      sum += weights[ids[at]] * value;
      squares += weights[ids[at]] * value * value;
    }
    const mean = origin + sum / total;
    const error = squares - (sum * sum) / total;
    if (axis === 3) alpha = mean;
    group.colour |= Math.round(axis === 3 ? alpha : (mean * 255) / alpha + 127.5) << (8 * axis);
    group.error += error;
    if (error <= widest) continue;
    widest = error;
    group.axis = axis;
    group.middle = mean;
  }
  // If one colour has more than half of the group's weight, as a background or a flat fill does,
  // use that exact colour instead of the mean.
  if (2 * weights[heaviest] > total) group.colour = colours[heaviest];
  return group;
}

function squaredError(
  points: Float32Array,
  counts: Float64Array,
  chosen: Float32Array,
  indexOf: Uint8Array,
): number {
  let error = 0;
  for (let at = 0; at < points.length; at++)
    error += counts[at >> 2] * (points[at] - chosen[4 * indexOf[at >> 2] + (at & 3)]) ** 2;
  return error;
}

function indicesOf(ids: Uint16Array, indexOf: Uint8Array): Uint8Array {
  const indices = new Uint8Array(ids.length);
  for (let at = 0; at < ids.length; at++) indices[at] = indexOf[ids[at]];
  return indices;
}

/** Writes each pixel's colour into `colours`, for an encoder that takes no palette. */
export function paletteApplied({ palette, indices }: Paletted, colours: Int32Array): Int32Array {
  for (let at = 0; at < indices.length; at++) colours[at] = palette[indices[at]];
  return colours;
}

/** The palette as the bytes of red, green and blue that PNG and GIF store. */
export const paletteBytes = ({ palette }: Paletted): Buffer =>
  Buffer.from([...palette].flatMap((colour) => [colour, colour >> 8, colour >> 16]));
