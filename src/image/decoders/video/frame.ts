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
  // Check all four corners for pixels that were never decoded. ffmpeg may have rotated the frame,
  // so the part that it decodes last can be in any corner.
  const isUnfinished = [0, info.width - 1].some((x) =>
    [0, info.height - 1].some((y) => isUnpainted(planes, info, info.signal, x, y)),
  );
  // Zeros do not prove that a frame with transparency is incomplete, because an encoder may store
  // any colour under transparent pixels.
  if (isUnfinished && !alpha) return undefined;
  // The lowest alpha that counts as opaque. In a 10-bit frame this is 1020 rather than 1023,
  // because an opaque pixel that was converted from 8 or 12 bits can end up slightly below the
  // maximum.
  const opaque = 255 << (info.depth - 8);
  return {
    ...info,
    planes,
    alpha: alpha?.data.some((level) => level < opaque) ? alpha : undefined,
  };
}

/**
 * The measurements that decide whether a frame is blank. Both are fractions of the range from black
 * to white.
 */
export interface Look {
  /** The mean luma. */
  brightness: number;
  /** The standard deviation of the plane that varies most. */
  contrast: number;
}

/**
 * A frame counts as blank if its brightness or its contrast is below these limits. The contrast
 * limit is about the level of a camera sensor's noise.
 */
export const [MIN_BRIGHTNESS, MIN_CONTRAST] = [0.1, 0.02];

const SAMPLES_PER_SIDE = 64;
/**
 * The fraction of a frame's width or height to ignore at each edge, because it may be a black bar.
 * WIDE_BAR is used if wide bars are detected, and USUAL_BAR otherwise.
 */
const [USUAL_BAR, WIDE_BAR] = [1 / 7, 3 / 8];
/** The brightest that a pixel in a black bar may be, where 0 is black and 1 is white. */
const BAR_LEVEL = 0.02;
/**
 * The points at which a frame is sampled to detect wide black bars, as fractions of its size.
 * WITHIN_BARS holds the positions across the bars, and ALONG_BARS the positions along them.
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
 * Measures a frame's brightness and contrast. Contrast is measured only in the middle, because
 * black bars beside a blank white frame would otherwise count as detail.
 */
export function lookOf({ planes, alpha, depth, signal }: ClipFrame): Look {
  const outline = alpha ? statisticsOf(alpha).deviation / 2 ** depth : 0;
  // A shape on a transparent background is visible by its outline, so it never counts as blank,
  // however dark or flat its colour is.
  if (outline >= MIN_CONTRAST) return { brightness: 1, contrast: outline };
  const [black, range] = (signal.isFullRange ? [0, 255] : [16, 219]).map(
    (level) => level * 2 ** (depth - 8),
  );
  const bars = barsOf(planes[0], black + BAR_LEVEL * range);
  const deviations = planes.map((plane) => statisticsOf(middleOf(plane, bars)).deviation);
  // Scale both measurements by the mean opacity, because a frame that is still fading in from
  // transparency is only partly visible.
  const opacity = alpha ? statisticsOf(alpha).mean / 2 ** depth : 1;
  return {
    brightness: (opacity * (statisticsOf(planes[0]).mean - black)) / range,
    contrast: (opacity * Math.max(...deviations)) / range,
  };
}

/**
 * Returns the fractions of the width and of the height to ignore at each side, because they may be
 * black bars. The usual bars, as for a 4:3 picture in a 16:9 frame, each take about an eighth. The
 * bars beside a portrait phone clip each take a third.
 */
function barsOf({ data, width, height, stride }: FramePlane, level: number): number[] {
  const isBlack = (x: number, y: number): boolean =>
    data[Math.floor(y * height) * stride + Math.floor(x * width)] <= level;
  // Bars count as wide only if the strip between them is not black anywhere along its centre line.
  // Otherwise a night scene with one light in the middle would be mistaken for bars.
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
 * Deinterlaces a frame in place. The odd lines were shot at a different moment from the even lines,
 * so each sample of an odd line is clamped between the samples above and below it. That removes the
 * comb pattern from moving objects, and keeps most of the detail in still ones. If the frame was
 * rotated by 90 degrees, columns are used instead of lines.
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
