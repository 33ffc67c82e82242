/**
 * Finds a picture's plain or transparent border. sharp's own trim is not used, because it needs the
 * picture at full size, cannot handle an animation, and cannot tell a pale product from a noisy
 * backdrop.
 */
import type { Dimensions } from "../../plan/geometry.ts";
import { type Frames, frameHeight } from "../frames.ts";

export interface Area extends Dimensions {
  left: number;
  top: number;
}

/** A colour as [red, green, blue, alpha], with the first three multiplied by alpha. */
type Premultiplied = number[];
/** A row or a column of one frame. `start` and `step` are in bytes, and `length` is in pixels. */
type Line = { start: number; step: number; length: number };
/**
 * How much a line differs from a colour, in levels of 0 to 255. `peak` is the largest difference in
 * any one channel of any pixel. `drift` is the largest average difference over a stretch of `RUN`
 * pixels.
 */
type Deviation = { peak: number; drift: number };

const RUN = 16;
/**
 * A side of the picture counts as plain if it differs from its own mean colour by no more than
 * this. That allows for noise and for slightly uneven lighting.
 */
const PLAIN: Deviation = { peak: 32, drift: 10 };
/**
 * The smallest difference from the border's colour that counts as content, when the border has no
 * noise. For a noisy border, the threshold is raised by `NOISE_FACTOR` times that noise.
 */
const VISIBLE: Deviation = { peak: 5, drift: 2.5 };
const NOISE_FACTOR = 1.6;
/**
 * Limits for the faint ripples (ringing) that JPEG and resizing leave beside an edge. A ripple
 * counts as border if it is at most `peak` levels, and also at most `share` of the edge's contrast.
 */
const RINGING = { peak: 48, share: 0.25 };

/**
 * Returns the smallest area that holds every frame's content. That is the whole picture if it is
 * blank or has no border. `ringing` is how many pixels the ripples beside an edge can reach.
 */
export function contentArea(frames: Frames, ringing: number): Area {
  const { width, channels } = frames;
  const height = frameHeight(frames);
  const whole = { left: 0, top: 0, width, height };
  const row = (y: number): Line => ({ start: y * width * channels, step: channels, length: width });
  const column = (x: number, top = 0, length = height): Line => ({
    start: (top * width + x) * channels,
    step: width * channels,
    length,
  });
  const border = borderOf(frames, [row(0), column(0), column(width - 1), row(height - 1)]);
  if (!border) return whole;

  /** Counts how many lines, starting from the first, belong to the border. */
  const depth = (count: number, lineAt: (index: number) => Line): number => {
    const measure = (index: number): Deviation => deviation(frames, lineAt(index), border.colour);
    let index = 0;
    while (index < count && isWithin(measure(index), border.limit)) index++;
    const length = Math.min(ringing, count - index);
    const peaks = Array.from({ length }, (_, ahead) => measure(index + ahead).peak);
    const faint = Math.min(RINGING.peak, RINGING.share * Math.max(...peaks));
    const edge = peaks.findIndex((peak) => peak > faint);
    return index + Math.max(0, edge);
  };
  const top = depth(height, row);
  if (top === height) return whole;
  const rows = Math.max(1, height - top - depth(height - top, (index) => row(height - 1 - index)));
  const left = depth(width, (index) => column(index, top, rows));
  // A faint horizontal line can count as content when rows are measured, yet be too faint to show
  // in any column. In that case, keep the full width.
  if (left === width) return { ...whole, top, height: rows };
  const right = depth(width - left, (index) => column(width - 1 - index, top, rows));
  return { left, top, width: Math.max(1, width - left - right), height: rows };
}

/**
 * Returns the border's colour, and how far a line may differ from it. The colour is taken from a
 * transparent side, or else from the first plain side. One side is enough, because the content may
 * touch the other three.
 */
function borderOf(
  frames: Frames,
  sides: Line[],
): { colour: Premultiplied; limit: Deviation } | undefined {
  const plain = sides
    .map((side) => ({ side, colour: meanOf(frames, side) }))
    .filter(({ side, colour }) => isWithin(deviation(frames, side, colour), PLAIN));
  const { colour } = plain.find((one) => one.colour[3] === 0) ?? plain[0] ?? {};
  if (!colour) return undefined;
  const alike = sides
    .map((side) => deviation(frames, side, colour))
    .filter((one) => isWithin(one, PLAIN));
  // Base the limit on the second noisiest side. The noisiest side may only seem noisy because pale
  // content touches it.
  const limitOf = (key: keyof Deviation): number => {
    const [highest, second = highest] = alike.map((one) => one[key]).sort((a, b) => b - a);
    return VISIBLE[key] + NOISE_FACTOR * second;
  };
  return { colour, limit: { peak: limitOf("peak"), drift: limitOf("drift") } };
}

const isWithin = ({ peak, drift }: Deviation, limit: Deviation): boolean =>
  peak <= limit.peak && drift <= limit.drift;

function meanOf({ data, channels }: Frames, { start, step, length }: Line): Premultiplied {
  const sums = [0, 0, 0, 0];
  for (let at = start; at < start + length * step; at += step) {
    const alpha = channels === 4 ? data[at + 3] : 255;
    for (let channel = 0; channel < 3; channel++)
      sums[channel] += (data[at + channel] * alpha) / 255;
    sums[3] += alpha;
  }
  return sums.map((sum) => Math.round(sum / length));
}

/** Measures how far a line is from `colour`, in whichever frame it differs most. */
function deviation(
  frames: Frames,
  { start, step, length }: Line,
  colour: Premultiplied,
): Deviation {
  const { data, channels } = frames;
  const [red, green, blue, opacity] = colour;
  const frameBytes = frames.width * frameHeight(frames) * channels;
  let peak = 0;
  let drift = 0;
  for (let first = start; first < data.length; first += frameBytes) {
    const end = first + length * step;
    for (let at = first; at < end; ) {
      let sumR = 0;
      let sumG = 0;
      let sumB = 0;
      for (const runEnd = Math.min(end, at + RUN * step); at < runEnd; at += step) {
        let r = data[at];
        let g = data[at + 1];
        let b = data[at + 2];
        if (channels === 4) {
          const alpha = data[at + 3];
          r = ((r * alpha + 127) / 255) | 0;
          g = ((g * alpha + 127) / 255) | 0;
          b = ((b * alpha + 127) / 255) | 0;
          peak = Math.max(peak, Math.abs(alpha - opacity));
        }
        if (r === red && g === green && b === blue) continue;
        peak = Math.max(peak, Math.abs(r - red), Math.abs(g - green), Math.abs(b - blue));
        sumR += r - red;
        sumG += g - green;
        sumB += b - blue;
      }
      drift = Math.max(drift, Math.abs(sumR), Math.abs(sumG), Math.abs(sumB));
    }
  }
  return { peak, drift: drift / RUN };
}
