/** What is measured of a clip's frame, and what is mended in it. */
import { frameBytes, isUnpainted, type Plane, planesIn } from "../planes/frame.ts";
import type { FrameInfo } from "./log.ts";

export interface Frame extends FrameInfo {
  /** The three colour planes. */
  planes: Plane[];
  /** The plane of alpha, if any pixel is less than opaque. */
  alpha?: Plane;
}

/** Splits ffmpeg's raw output into planes. Returns undefined if the frame is incomplete. */
export function frameIn(bytes: Buffer, info: FrameInfo): Frame | undefined {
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

/** Both are shares of the range from black to white. */
export interface Look {
  /** The mean luma. */
  brightness: number;
  /** The standard deviation of the plane that varies most. */
  contrast: number;
}

/** A frame is blank below either of these. The least contrast is about that of a sensor's noise. */
export const [MIN_BRIGHTNESS, MIN_CONTRAST] = [0.1, 0.02];

const SAMPLES_PER_SIDE = 64;
const [USUAL_BAR, WIDE_BAR] = [1 / 7, 3 / 8];
/** A bar is no brighter than this share of the range. */
const BAR_LEVEL = 0.02;
/** Where to look for bars that are wider than usual. */
const WITHIN_BARS = [0.01, USUAL_BAR, 1 - USUAL_BAR, 0.99];
const ALONG_BARS = [0.1, 0.3, 0.5, 0.7, 0.9];

function statisticsOf({ data, width, height, stride }: Plane): { mean: number; deviation: number } {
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

/** It judges the middle, since black bars beside a white frame do not make a picture. */
export function lookOf({ planes, alpha, depth, signal }: Frame): Look {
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
 * The share of the width, and of the height, that is left out at each side. Bars for 4:3 in 16:9, or
 * for a cinema's shape, take an eighth; those beside an upright phone's clip take a third.
 */
function barsOf({ data, width, height, stride }: Plane, level: number): number[] {
  const isBlack = (x: number, y: number): boolean =>
    data[Math.floor(y * height) * stride + Math.floor(x * width)] <= level;
  // A picture spans the frame between its bars, as a light in the night does not.
  const barBy = (isDark: typeof isBlack): number =>
    ALONG_BARS.every(
      (along) => !isDark(0.5, along) && WITHIN_BARS.every((across) => isDark(across, along)),
    )
      ? WIDE_BAR
      : USUAL_BAR;
  return [barBy(isBlack), barBy((y, x) => isBlack(x, y))];
}

function middleOf({ data, width, height, stride }: Plane, bars: number[]): Plane {
  const [left, top] = [Math.floor(width * bars[0]), Math.floor(height * bars[1])];
  return {
    data: data.subarray(top * stride + left),
    width: width - 2 * left,
    height: height - 2 * top,
    stride,
  };
}

/**
 * The odd lines of an interlaced frame show a later or earlier moment. Each sample of them is held
 * between its two neighbours in the other field, which removes what moved and keeps most detail of
 * what did not. In a frame that was turned on its side, the lines are columns.
 */
export function deinterlace({ planes, alpha }: Frame, isOnItsSide: boolean): void {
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
