/** Counts a picture's distinct colours, and notes which of them meet in a smooth gradient. */
import { distance } from "./colours.ts";

/** Each distinct colour has an id, which is its position in `colours`, `counts` and `weights`. */
export interface Histogram {
  colours: Int32Array;
  counts: Float64Array;
  /** Like `counts`, but a pixel in a smooth area counts more, because an error shows more there. */
  weights: Float64Array;
  /** The id of each pixel's colour. */
  ids: Uint16Array;
  /**
   * For each pair of colours that touch in a smooth area, the length in pixels of the border
   * between them. A pair is recorded only if its colours differ by at most 1 in every channel. A
   * key holds one colour's id in its upper 16 bits, and the other's in its lower 16 bits.
   */
  borders: Map<number, number>;
}

/**
 * A stretch of a row counts as smooth once it is this many pixels long, and no two neighbouring
 * pixels in it differ by more than `SMOOTH_STEP` levels.
 */
const SMOOTH_LENGTH = 16;
export const SMOOTH_STEP = 2;
const SMOOTH_WEIGHT = 16;
const MAX_COLOURS = 2 ** 16 - 1;
const SLOT_BITS = 17;

// The memory below is reused, so a histogram is valid only until the next one is made.

/** A hash table from a colour to its id plus one. A Map would take three times as long. */
const slots = new Uint16Array(2 ** SLOT_BITS);
const colours = new Int32Array(MAX_COLOURS + 1);
const counts = new Float64Array(colours.length);
const weights = new Float64Array(colours.length);
const spareIds = new Uint16Array(2 ** 22);
const borders = new Map<number, number>();
let distinct = 0;

/**
 * Counts the colours of a picture. Returns undefined as soon as the picture proves to have more
 * than `limit` distinct colours.
 */
export function histogramOf(
  pixels: Int32Array,
  width: number,
  limit = MAX_COLOURS,
): Histogram | undefined {
  const ids =
    pixels.length > spareIds.length
      ? new Uint16Array(pixels.length)
      : spareIds.subarray(0, pixels.length);
  slots.fill(0);
  borders.clear();
  distinct = 0;
  for (let at = 0; at < pixels.length; at += width) {
    countRow(pixels, ids, at, width);
    if (distinct > limit) return undefined;
  }
  return { colours: colours.subarray(0, distinct), counts, weights, ids, borders };
}

function countRow(pixels: Int32Array, ids: Uint16Array, first: number, width: number): void {
  const end = first + width;
  // Each turn handles one run of equal pixels.
  for (let at = first, smoothFrom = first; at < end && distinct <= MAX_COLOURS; ) {
    const start = at;
    const colour = pixels[start];
    const id = idOf(colour);
    while (at < end && pixels[at] === colour) ids[at++] = id;
    if (start > first && distance(colour, pixels[start - 1]) > SMOOTH_STEP) smoothFrom = start;
    const isSmooth = at - smoothFrom >= SMOOTH_LENGTH;
    counts[id] += at - start;
    weights[id] += (at - start) * (isSmooth ? SMOOTH_WEIGHT : 1);
    if (isSmooth && start > smoothFrom) addBorder(id, ids[start - 1], 1);
    if (isSmooth && first > 0) addBorder(id, ids[((start + at) >> 1) - width], at - start);
  }
}

function idOf(colour: number): number {
  let slot = Math.imul(colour, 0x9e3779b1) >>> (32 - SLOT_BITS);
  for (; slots[slot] > 0; slot = (slot + 1) & (slots.length - 1))
    if (colours[slots[slot] - 1] === colour) return slots[slot] - 1;
  colours[distinct] = colour;
  counts[distinct] = 0;
  weights[distinct] = 0;
  slots[slot] = distinct + 1;
  return distinct++;
}

function addBorder(id: number, other: number, length: number): void {
  if (id === other || distance(colours[id], colours[other]) > 1) return;
  const pair = (Math.min(id, other) << 16) | Math.max(id, other);
  borders.set(pair, (borders.get(pair) ?? 0) + length);
}
