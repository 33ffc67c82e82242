/**
 * Assembles decoded tiles into one set of planes. Square blocks of pixels are averaged as each tile
 * is drawn, so that a huge photo is never in memory at full size.
 */
import type { Dimensions } from "../../../plan/geometry.ts";
import {
  bytesOfPlanes,
  type FrameFormat,
  type FramePlane,
  layPlanes,
  type PlaneSamples,
  type Rectangle,
  subsampling,
} from "./frame.ts";

/**
 * After blocks are averaged, the picture must still be at least this many times larger than the
 * output. Averaging is a crude filter, so the last part of the shrinking is left to the final
 * resize.
 */
const MIN_SHRINK_LEFT = 2;
const MAX_BLOCK = 16;

/**
 * Limits on trimming. Averaging drops the edge pixels that do not fill a whole block, so a block
 * size that drops pixels is normally avoided. It is allowed if the next smaller block size would
 * leave more than MAX_EXACT_PIXELS pixels. Even then, the dropped strip may be no wider than
 * MAX_TRIM times the width of an output pixel.
 */
const [MAX_EXACT_PIXELS, MAX_TRIM] = [24e6, 1 / 8];

/** Returns the largest part of a crop whose edges lie on block boundaries. */
function trimmed(crop: Rectangle, block: number): Rectangle {
  const [left, top] = [crop.left, crop.top].map((start) => Math.ceil(start / block) * block);
  const width = Math.floor((crop.left + crop.width - left) / block) * block;
  const height = Math.floor((crop.top + crop.height - top) / block) * block;
  return { left, top, width, height };
}

/**
 * Returns the side of the square pixel blocks to average when `crop` is shrunk to `size`. The side
 * is a power of two. It divides the tile's width and height evenly, so that no block lies across
 * two tiles.
 */
export function blockFor(size: Dimensions, crop: Rectangle, tile: Dimensions = crop): number {
  const shrink = Math.min(crop.width / size.width, crop.height / size.height);
  const seams =
    (tile.width < crop.left + crop.width ? tile.width : 0) |
    (tile.height < crop.top + crop.height ? tile.height : 0);
  let block = 1;
  for (
    ;
    block < MAX_BLOCK && 2 * block * MIN_SHRINK_LEFT <= shrink && !(seams & block);
    block *= 2
  ) {
    const { width, height } = trimmed(crop, 2 * block);
    const isLarge = (crop.width * crop.height) / block ** 2 > MAX_EXACT_PIXELS;
    if (Math.max(crop.width - width, crop.height - height) > (isLarge ? shrink * MAX_TRIM : 0))
      break;
  }
  return block;
}

/** One plane of the canvas. Its rectangle is measured in its own samples, not in picture pixels. */
export interface Layer extends Rectangle {
  /** 8-bit samples, or deeper ones scaled up to 16 bits. */
  data: PlaneSamples;
  /** How many picture pixels one sample covers, across (`stepX`) and down (`stepY`). */
  stepX: number;
  stepY: number;
  /** One sample is the average of `block` × `block` samples of a tile's plane. */
  block: number;
}

const MAX_SPARE_BYTES = 48 << 20;
/**
 * The memory of the last released canvas, for reuse. If it were left to the garbage collector, the
 * planes of several photos would be held at once.
 */
let spare: ArrayBuffer | undefined;

function takeMemory(bytes: number): ArrayBuffer {
  if (!spare || spare.byteLength < bytes) return new ArrayBuffer(bytes);
  const memory = spare;
  spare = undefined;
  return memory;
}

/**
 * The planes that tiles are drawn on. Their memory is reused and not cleared, so the tiles must
 * cover all of it.
 */
export class Canvas {
  readonly layers: Layer[];
  readonly crop: Rectangle;
  private readonly memory: ArrayBuffer;

  constructor(
    readonly format: FrameFormat,
    wanted: Rectangle,
    block: number,
  ) {
    const crop = trimmed(wanted, block);
    this.crop = crop;
    const shapes = subsampling(format).map(([x, y]) => {
      const own = Math.max(1, block / x);
      const [stepX, stepY] = [x * own, y * own];
      const [left, top] = [Math.floor(crop.left / stepX), Math.floor(crop.top / stepY)];
      const width = Math.ceil((crop.left + crop.width) / stepX) - left;
      const height = Math.ceil((crop.top + crop.height) / stepY) - top;
      return { left, top, width, height, stepX, stepY, block: own };
    });
    this.memory = takeMemory(bytesOfPlanes(shapes, format.depth));
    const planes = layPlanes(Buffer.from(this.memory), shapes, format.depth);
    this.layers = shapes.map((shape, index) => ({ ...shape, data: planes[index].data }));
  }

  /** Offers this canvas's memory to the next canvas. This one must not be used afterwards. */
  release(): void {
    const bytes = this.memory.byteLength;
    if (bytes <= MAX_SPARE_BYTES && bytes > (spare?.byteLength ?? 0)) spare = this.memory;
  }

  /**
   * Draws the part of a tile that lies within the crop. `place` is the tile's position in the
   * picture.
   */
  draw(planes: FramePlane[], place: Rectangle): void {
    for (const [index, layer] of this.layers.entries()) {
      const { stepX, stepY, block } = layer;
      const { data, stride } = planes[index];
      const [tileLeft, tileTop] = [Math.floor(place.left / stepX), Math.floor(place.top / stepY)];
      const left = Math.max(tileLeft, layer.left);
      const right = Math.min(tileLeft + Math.ceil(place.width / stepX), layer.left + layer.width);
      const bottom = Math.min(tileTop + Math.ceil(place.height / stepY), layer.top + layer.height);
      for (let y = Math.max(tileTop, layer.top); y < bottom && left < right; y++) {
        const from = ((y - tileTop) * stride + left - tileLeft) * block;
        const to = (y - layer.top) * layer.width + left - layer.left;
        const row = layer.data.subarray(to, to + right - left);
        if (row instanceof Uint16Array)
          averageDeep(data, from, stride, block, row, this.format.depth);
        else if (block === 1) row.set(data.subarray(from, from + row.length));
        else average(data, from, stride, block, row);
      }
    }
  }
}

/** Fills `row` with the means of consecutive blocks of `data`, scaled from `depth` bits to 16. */
function averageDeep(
  data: PlaneSamples,
  from: number,
  stride: number,
  block: number,
  row: Uint16Array,
  depth: number,
): void {
  const scale = 2 ** (16 - depth) / block ** 2;
  for (let x = 0; x < row.length; x++, from += block) {
    let sum = 0;
    for (let y = 0, at = from; y < block; y++, at += stride) {
      for (let step = 0; step < block; step++) sum += data[at + step];
    }
    row[x] = sum * scale + 0.5;
  }
}

/**
 * A mask that keeps bytes 0 and 2 of a 32-bit word. Each kept byte then has a 16-bit half of the
 * word to itself, which is enough to add up a block's samples without overflow.
 */
const LANES = 0x00ff00ff;

/**
 * Fills `row` with the means of consecutive blocks of 8-bit `data`, reading four samples at a time.
 * A mean that ends in exactly .5 is rounded up in even columns and down in odd ones, so that
 * rounding does not brighten the picture.
 */
function average(
  data: PlaneSamples,
  from: number,
  stride: number,
  block: number,
  row: PlaneSamples,
): void {
  const view = new DataView(data.buffer, data.byteOffset, data.length);
  const count = row.length | 0;
  if (block === 2) {
    let x = 0;
    for (; x + 1 < count; x += 2, from += 4) {
      const upper = view.getInt32(from, true);
      const lower = view.getInt32(from + stride, true);
      const sums =
        ((upper & LANES) +
          ((upper >> 8) & LANES) +
          (lower & LANES) +
          ((lower >> 8) & LANES) +
          0x10002) |
        0;
      row[x] = sums >> 2;
      row[x + 1] = sums >> 18;
    }
    if (x < count)
      row[x] =
        (data[from] + data[from + 1] + data[from + stride] + data[from + stride + 1] + 2) >> 2;
    return;
  }
  const shift = 2 * Math.log2(block);
  const half = 1 << (shift - 1);
  for (let x = 0; x < count; x++, from += block) {
    let sums = 0;
    for (let y = 0, at = from; y < block; y++, at += stride) {
      for (let step = 0; step < block; step += 4) {
        const word = view.getInt32(at + step, true);
        sums = (sums + (word & LANES) + ((word >> 8) & LANES)) | 0;
      }
    }
    row[x] = ((sums & 0xffff) + (sums >>> 16) + half - (x & 1)) >> shift;
  }
}
