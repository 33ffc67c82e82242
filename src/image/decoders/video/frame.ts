/** A decoded frame of a clip: checking it, measuring whether it is blank, and deinterlacing it. */
import { type FramePlane, frameBytes, isUnpainted, planesIn } from "../planes/frame.ts";
import type { FrameInfo } from "./log.ts";

export interface ClipFrame extends FrameInfo {
  /** The three colour planes. */
  planes: FramePlane[];
  /** The plane of alpha, if any pixel is less than opaque. */
  alpha?: FramePlane;
}

/** Splits ffmpeg's raw output into planes. Returns undefined if the frame is incomplete. */
export function frameIn(bytes: Buffer, info: FrameInfo): ClipFrame | undefined {
  const mask = { ...info, chroma: "none" } as const;
  const colourBytes = frameBytes(info);
  if (bytes.length !== colourBytes + (info.hasAlpha ? frameBytes(mask) : 0)) return undefined;
  const planes = planesIn(bytes, info);
  const alpha = info.hasAlpha ? planesIn(bytes.subarray(colourBytes), mask)[0] : undefined;
  // ffmpeg may have turned the frame, so the part that it decoded last can be in any corner.
  const isUnfinished = [0, info.width - 1].some((x) =>
    [0, info.height - 1].some((y) => isUnpainted(planes, info, info.signal, x, y)),
  );
  // An encoder may put any colour under transparent pixels, zeros included.
  if (isUnfinished && !alpha) return undefined;
  // Converting from 12 bits or from 8 can leave opaque pixels a little under the highest level.
  const opaque = 255 << (info.depth - 8);
  return {
    ...info,
    planes,
    alpha: alpha?.data.some((level) => level < opaque) ? alpha : undefined,
  };
}

/** How much a frame shows. Both values are fractions of the range from black to white. */
export interface Look {
  /** The mean luma. */
  brightness: number;
  /** The standard deviation of the plane that varies most. */
  contrast: number;
}

/** A frame is blank below either of these. The least contrast is about that of a sensor's noise. */
export const [MIN_BRIGHTNESS, MIN_CONTRAST] = [0.1, 0.02];

const SAMPLES_PER_SIDE = 64;
/** The fractions of a frame that black bars may take at each side. */
const [USUAL_BAR, WIDE_BAR] = [1 / 7, 3 / 8];
/** A pixel counts as part of a black bar up to this fraction of the range from black to white. */
const BAR_LEVEL = 0.02;
/**
 * The points that are sampled to find wide bars, as fractions of the frame across and along them.
 */
const WITHIN_BARS = [0.01, USUAL_BAR, 1 - USUAL_BAR, 0.99];
const ALONG_BARS = [0.1, 0.3, 0.5, 0.7, 0.9];

function statisticsOf({ data, width, height, stride }: FramePlane): {
  mean: number;
  deviation: number;
} {
  const at = (step: number, length: number): number =>
    Math.floor(((step + 0.5) * length) / SAMPLES_PER_SIDE);
  let [sum, squares] = [0, 0];
  for (let y = 0; y < SAMPLES_PER_SIDE; y++) {
    for (let x = 0; x < SAMPLES_PER_SIDE; x++) {
      const value = data[at(y, height) * stride + at(x, width)];
      sum += value;
      squares += value ** 2;
    }
  }
  const mean = sum / SAMPLES_PER_SIDE ** 2;
  return { mean, deviation: Math.sqrt(squares / SAMPLES_PER_SIDE ** 2 - mean ** 2) };
}

/**
 * Measures a frame. Contrast is measured only in the middle, because black bars beside a blank
 * white frame would otherwise count as detail.
 */
export function lookOf({ planes, alpha, depth, signal }: ClipFrame): Look {
  const outline = alpha ? statisticsOf(alpha).deviation / 2 ** depth : 0;
  // A cut-out shows by its outline, however dark or flat its colour is.
  if (outline >= MIN_CONTRAST) return { brightness: 1, contrast: outline };
  const [black, range] = (signal.isFullRange ? [0, 255] : [16, 219]).map(
    (level) => level * 2 ** (depth - 8),
  );
  const bars = barsOf(planes[0], black + BAR_LEVEL * range);
  const deviations = planes.map((plane) => statisticsOf(middleOf(plane, bars)).deviation);
  // A frame that is still fading in from transparency shows only this share of its picture.
  const opacity = alpha ? statisticsOf(alpha).mean / 2 ** depth : 1;
  return {
    brightness: (opacity * (statisticsOf(planes[0]).mean - black)) / range,
    contrast: (opacity * Math.max(...deviations)) / range,
  };
}

/**
 * Returns the fractions of the width and of the height to ignore at each side. The usual bars, as
 * for 4:3 in 16:9, take about an eighth. Those beside an upright phone clip take a third.
 */
function barsOf({ data, width, height, stride }: FramePlane, level: number): number[] {
  const isBlack = (x: number, y: number): boolean =>
    data[Math.floor(y * height) * stride + Math.floor(x * width)] <= level;
  // Bars count as wide only if the middle is lit along its whole length. That tells them from a
  // night scene with one light.
  const barBy = (isDark: typeof isBlack): number =>
    ALONG_BARS.every(
      (along) => !isDark(0.5, along) && WITHIN_BARS.every((across) => isDark(across, along)),
    )
      ? WIDE_BAR
      : USUAL_BAR;
  return [barBy(isBlack), barBy((y, x) => isBlack(x, y))];
}

function middleOf({ data, width, height, stride }: FramePlane, bars: number[]): FramePlane {
  const [left, top] = [Math.floor(width * bars[0]), Math.floor(height * bars[1])];
  return {
    data: data.subarray(top * stride + left),
    width: width - 2 * left,
    height: height - 2 * top,
    stride,
  };
}

/**
 * Deinterlaces a frame in place. Its odd lines show another moment than its even ones, so each of
 * their samples is clamped between the samples above and below it. That removes the comb from
 * moving things and keeps most detail of still ones. In a turned frame, the lines are columns.
 */
export function deinterlace({ planes, alpha }: ClipFrame, isOnItsSide: boolean): void {
  for (const { data, width, height, stride } of planes.concat(alpha ?? [])) {
    const [lines, lineStep] = isOnItsSide ? [width, 1] : [height, stride];
    const [length, step] = isOnItsSide ? [height, stride] : [width, 1];
    for (let line = 1; line < lines; line += 2) {
      const next = line + 1 < lines ? lineStep : -lineStep;
      for (let at = line * lineStep, left = length; left > 0; at += step, left--) {
        const before = data[at - lineStep];
        const after = data[at + next];
        data[at] = Math.max(Math.min(before, after), Math.min(Math.max(before, after), data[at]));
      }
    }
  }
}
