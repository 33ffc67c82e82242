/** Pictures as video decoders give them: a plane of luma, and two of chroma that may be smaller. */
import type { Dimensions } from "../../../plan/geometry.ts";

/** `Uint16Array` for more than 8 bits. */
export type Samples = Uint8Array | Uint16Array;

export interface Plane extends Dimensions {
  data: Samples;
  /** Samples from one row to the next. */
  stride: number;
}

export interface Rectangle extends Dimensions {
  left: number;
  top: number;
}

/** Code points of ITU-T H.273. */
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

/** For each plane, the pixels to a sample across and down. */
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
): Samples =>
  depth > 8 ? new Uint16Array(memory, offset, count) : new Uint8Array(memory, offset, count);

/** Planes that lie in `bytes` one after another. */
export function layPlanes(bytes: Buffer, sizes: Dimensions[], depth: number): Plane[] {
  let offset = bytes.byteOffset;
  return sizes.map(({ width, height }) => {
    const data = samplesAt(bytes.buffer, offset, width * height, depth);
    offset += data.byteLength;
    return { data, width, height, stride: width };
  });
}

/**
 * A decoder whose data ends early says nothing, and leaves zeros. In all three planes they are a
 * green that no picture has. Grey and RGB cannot be told so, as their zeros are black.
 */
export function isUnpainted(
  planes: Plane[],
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

/** The length of one frame of ffmpeg's raw output. */
export const frameBytes = (format: FrameFormat): number =>
  bytesOfPlanes(planeSizes(format), format.depth);

export const planesIn = (frame: Buffer, format: FrameFormat): Plane[] =>
  layPlanes(frame, planeSizes(format), format.depth);
