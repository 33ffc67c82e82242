/** Evens out the lighting of a studio backdrop, so that border.ts can treat it as one colour. */
import { type Frames, frameHeight } from "../frames.ts";

/** Each side's colour is measured at this many points, and interpolated between them. */
const POINTS = 17;
/** Each measurement averages this many rows or columns, to suppress noise. */
const THICKNESS = 4;
/**
 * The largest difference between two neighbouring points, in levels of 0 to 255, that still counts
 * as lighting. A larger step is the edge of an object.
 */
const MAX_STEP = 7;
/**
 * Shading is removed only if the backdrop's lightest and darkest levels differ by an amount in this
 * range. A smaller difference is harmless, and a larger one is part of the content.
 */
const [MIN_RANGE, MAX_RANGE] = [4, 48];

/** One channel's levels at evenly spaced points along a side. */
type Profile = number[];
/** The left, right, top and bottom profiles. A side that shows no backdrop is undefined. */
type Sides = (Profile | undefined)[];

/**
 * Returns a copy of the frames with the backdrop's uneven lighting removed. The lighting is
 * estimated from the picture's four sides. If they show no such shading, returns the frames
 * unchanged.
 */
export function withoutShading(frames: Frames): Frames {
  const { data, width, channels } = frames;
  const height = frameHeight(frames);
  if (Math.min(width, height) < POINTS) return frames;
  const sides = [
    profilesOf(frames, (along, inward) => along * width + inward, height),
    profilesOf(frames, (along, inward) => along * width + width - 1 - inward, height),
    profilesOf(frames, (along, inward) => inward * width + along, width),
    profilesOf(frames, (along, inward) => (height - 1 - inward) * width + along, width),
  ];
  const byChannel = [0, 1, 2].map((channel) => sides.map((side) => side?.[channel]));
  if (!byChannel.every(isOneBackdrop)) return frames;
  const grids = byChannel.map(backdropGrid);
  const range = Math.max(
    ...grids.map((grid) => Math.max(...grid.flat()) - Math.min(...grid.flat())),
  );
  if (range < MIN_RANGE || range > MAX_RANGE) return frames;

  const level = new Uint8ClampedArray(data);
  for (const [channel, grid] of grids.entries()) {
    const middle = grid[POINTS >> 1][POINTS >> 1];
    const columns = Array.from({ length: width }, (_, x) =>
      grid.map((row) => interpolate(row, x / (width - 1)) - middle),
    );
    for (let y = 0, at = channel; y < frames.height; y++)
      for (let x = 0; x < width; x++, at += channels)
        level[at] -= interpolate(columns[x], (y % height) / (height - 1));
  }
  return { ...frames, data: Buffer.from(level.buffer) };
}

/**
 * Returns a side's red, green and blue profiles, or undefined if it is not a smooth, opaque
 * backdrop.
 */
function profilesOf(
  { data, channels }: Frames,
  pixelAt: (along: number, inward: number) => number,
  length: number,
): Profile[] | undefined {
  const mean = (channel: number, point: number): number => {
    const [start, end] = [point - 0.5, point + 0.5].map((edge) => (edge * length) / (POINTS - 1));
    const [first, last] = [Math.max(0, Math.floor(start)), Math.min(length, Math.ceil(end))];
    let sum = 0;
    for (let along = first; along < last; along++)
      for (let inward = 0; inward < THICKNESS; inward++)
        sum += data[pixelAt(along, inward) * channels + channel];
    return sum / (THICKNESS * (last - first));
  };
  const profiles = Array.from({ length: channels }, (_, channel) =>
    Array.from({ length: POINTS }, (_, point) => mean(channel, point)),
  );
  const isSmooth = (profile: Profile): boolean =>
    profile.slice(1).every((level, point) => Math.abs(level - profile[point]) <= MAX_STEP);
  const isOpaque = channels === 3 || profiles[3].every((alpha) => alpha === 255);
  return isOpaque && profiles.every(isSmooth) ? profiles : undefined;
}

/**
 * Whether the sides belong to one backdrop, judged by whether their levels agree at the corners.
 * Smooth sides could also be unrelated surfaces, such as a screenshot's toolbar and its page.
 */
function isOneBackdrop([left, right, top, bottom]: Sides): boolean {
  const last = POINTS - 1;
  const gap = (a?: number, b?: number) =>
    a === undefined || b === undefined ? [] : Math.abs(a - b);
  const atCorners = [
    gap(left?.[0], top?.[0]),
    gap(right?.[0], top?.[last]),
    gap(left?.[last], bottom?.[0]),
    gap(right?.[last], bottom?.[last]),
  ].flat();
  // Two opposite sides share no corner, so they are compared with each other.
  const opposite = [gap(left?.[0], right?.[0]), gap(top?.[0], bottom?.[0])].flat();
  const gaps = atCorners.length > 0 ? atCorners : opposite;
  return gaps.length > 0 && Math.max(...gaps) <= MIN_RANGE;
}

/**
 * Estimates the backdrop's level on a grid of POINTS × POINTS, as a list of rows. It interpolates
 * between the left and right sides, and then corrects the result to match the top and bottom sides
 * (a Coons patch). A side that the content touches is undefined, so the opposite side is used in
 * its place.
 */
function backdropGrid([left, right, top, bottom]: Sides): Profile[] {
  const shares = Array.from({ length: POINTS }, (_, point) => point / (POINTS - 1));
  const blend = (a: number | undefined, b: number | undefined, share: number): number =>
    interpolate([a ?? b ?? 0, b ?? a ?? 0], share);
  const rows = shares.map((_, y) => shares.map((across) => blend(left?.[y], right?.[y], across)));
  const topRest = top?.map((level, x) => level - rows[0][x]);
  const bottomRest = bottom?.map((level, x) => level - rows[POINTS - 1][x]);
  return rows.map((row, y) =>
    row.map((level, x) => level + blend(topRest?.[x], bottomRest?.[x], shares[y])),
  );
}

function interpolate(values: number[], share: number): number {
  const place = share * (values.length - 1);
  const below = Math.min(Math.floor(place), values.length - 2);
  return values[below] + (place - below) * (values[below + 1] - values[below]);
}
