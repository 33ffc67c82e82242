/** What is measured of a clip's frame, and what is mended in it. */
import type { Plane } from "../planes/frame.ts";
import type { FrameInfo } from "./log.ts";

export interface Frame extends FrameInfo {
  planes: Plane[];
}

/** Both are shares of the range from black to white. */
export interface Look {
  /** The mean luma. */
  brightness: number;
  /** The standard deviation of the plane that varies most. */
  contrast: number;
}

const SAMPLES_PER_SIDE = 64;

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
export function lookOf({ planes, depth, signal }: Frame): Look {
  const [black, range] = (signal.isFullRange ? [0, 255] : [16, 219]).map(
    (level) => level * 2 ** (depth - 8),
  );
  const deviations = planes.map((plane) => statisticsOf(middleOf(plane)).deviation);
  return {
    brightness: (statisticsOf(planes[0]).mean - black) / range,
    contrast: Math.max(...deviations) / range,
  };
}

/** Bars for 4:3 in 16:9, or for a cinema's shape, take an eighth of each side. */
function middleOf({ data, width, height, stride }: Plane): Plane {
  const [left, top] = [Math.floor(width / 7), Math.floor(height / 7)];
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
export function deinterlace({ planes }: Frame, isOnItsSide: boolean): void {
  for (const { data, width, height, stride } of planes) {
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
