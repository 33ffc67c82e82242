/**
 * Types and helpers for the frames that video decoders produce. A frame has one plane of luma
 * (brightness) and two planes of chroma (colour), which may be smaller.
 */
import type { Dimensions } from "../../../plan/geometry.ts";

/** A plane's values: a `Uint16Array` if they have more than 8 bits. */
export type PlaneSamples = Uint8Array | Uint16Array;

export interface FramePlane extends Dimensions {
  data: PlaneSamples;
  /** The distance, in samples, from the start of one row to the start of the next. */
  stride: number;
}

export interface Rectangle extends Dimensions {
  left: number;
  top: number;
}

/** How a frame's values map to colours. The numbers are those of ITU-T H.273. */
export interface Signal {
  primaries: number;
  transfer: number;
  matrix: number;
  isFullRange: boolean;
}

export interface FrameFormat extends Dimensions {
  chroma: "none" | "420" | "422" | "444";
  depth: number;
}

/** Returns, for each plane, how many pixels one of its samples covers across and down. */
export function subsampling({ chroma }: FrameFormat): [x: number, y: number][] {
  if (chroma === "none") return [[1, 1]];
  const step: [number, number] = [chroma === "444" ? 1 : 2, chroma === "420" ? 2 : 1];
  return [[1, 1], step, step];
}

const planeSizes = (format: FrameFormat): Dimensions[] =>
  subsampling(format).map(([x, y]) => ({
    width: Math.ceil(format.width / x),
    height: Math.ceil(format.height / y),
  }));

export const bytesOfPlanes = (sizes: Dimensions[], depth: number): number =>
  sizes.reduce((sum, { width, height }) => sum + width * height, 0) * (depth > 8 ? 2 : 1);

export const samplesAt = (
  memory: ArrayBufferLike,
  offset: number,
  count: number,
  depth: number,
): PlaneSamples =>
  depth > 8 ? new Uint16Array(memory, offset, count) : new Uint8Array(memory, offset, count);

/** Returns views of planes of these sizes that are stored one after another in `bytes`. */
export function layPlanes(bytes: Buffer, sizes: Dimensions[], depth: number): FramePlane[] {
  let offset = bytes.byteOffset;
  return sizes.map(({ width, height }) => {
    const data = samplesAt(bytes.buffer, offset, width * height, depth);
    offset += data.byteLength;
    return { data, width, height, stride: width };
  });
}

/**
 * Whether the pixel at (x, y) was never decoded. A decoder whose data ends early reports no error,
 * and leaves zeros. Zero in all three planes is a green that no real picture has. Grey and RGB
 * pictures cannot be checked this way, because their zeros are black.
 */
export function isUnpainted(
  planes: FramePlane[],
  format: FrameFormat,
  signal: Signal | undefined,
  x: number,
  y: number,
): boolean {
  if (format.chroma === "none" || signal?.matrix === 0) return false;
  return subsampling(format).every(([stepX, stepY], index) => {
    const { data, stride } = planes[index];
    return data[Math.floor(y / stepY) * stride + Math.floor(x / stepX)] === 0;
  });
}

/** Returns the bytes that one frame takes in ffmpeg's raw output. */
export const frameBytes = (format: FrameFormat): number =>
  bytesOfPlanes(planeSizes(format), format.depth);

export const planesIn = (frame: Buffer, format: FrameFormat): FramePlane[] =>
  layPlanes(frame, planeSizes(format), format.depth);
