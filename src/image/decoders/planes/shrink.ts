/**
 * Resizes luma and chroma planes, and only then converts them to RGB, so that few pixels need
 * converting.
 */
import { type Dimensions, upright } from "../../../plan/geometry.ts";
import type { Colour } from "../../colour/step.ts";
import { type Pixels, rawInput } from "../../pixels.ts";
import type { Request } from "../picture.ts";
import type { Canvas, Layer } from "./canvas.ts";
import { type PlaneSamples, type Signal, samplesAt } from "./frame.ts";
import { type PixelTarget, writeChannel, writeRgb } from "./rgb.ts";

/** Transfer curve 16 is PQ, and 18 is HLG. */
const isHdr = ({ transfer }: Signal): boolean => transfer === 16 || transfer === 18;
/**
 * The ITU-T H.273 numbers of the colour primaries that are treated as sRGB's: BT.709, unspecified,
 * and the two sets of BT.601. BT.601 is included because phones label a picture with its primaries
 * when they only use its colour matrix.
 */
const ORDINARY_PRIMARIES = [0, 1, 2, 5, 6];

export function colourOfSignal(signal: Signal): Colour {
  const primaries = ORDINARY_PRIMARIES.includes(signal.primaries) ? 1 : signal.primaries;
  return { kind: "cicp", primaries, transfer: signal.transfer };
}

/**
 * Returns the size to decode a picture at, so that only cropping or padding is left to do for the
 * requested output.
 */
export function scaledSize(picture: Dimensions, { layout }: Request): Dimensions {
  if (layout.shrink <= 1) return { width: picture.width, height: picture.height };
  if (layout.mode === "fill") return { width: layout.width, height: layout.height };
  const side = (length: number): number => Math.max(1, Math.round(length / layout.shrink));
  return { width: side(picture.width), height: side(picture.height) };
}

async function resizeLayer(
  layer: Layer,
  { crop }: Canvas,
  size: Dimensions,
): Promise<PlaneSamples> {
  const { data, width, height, stepX, stepY } = layer;
  const isFullSize = size.width === crop.width && size.height === crop.height;
  if (isFullSize && stepX * stepY === 1) return data;
  const isDeep = data instanceof Uint16Array;
  const space = isDeep ? "grey16" : "b-w";
  const samples = isDeep ? data : Buffer.from(data.buffer, data.byteOffset, data.length);
  const image = rawInput({ data: samples, width, height, channels: 1 }).pipelineColourspace(space);
  // A chroma sample can cover two pixels. If the crop starts at an odd pixel, half of the first
  // sample lies outside the crop, which shifts the colours slightly. The shift is visible only at
  // full size. So at full size, enlarge the plane to one sample a pixel, and then cut off the extra
  // pixel.
  if (isFullSize) {
    const [left, top] = [crop.left % stepX, crop.top % stepY];
    image.resize(width * stepX, height * stepY, { fit: "fill", kernel: "linear" });
    image.extract({ left, top, ...size });
  } else image.resize(size.width, size.height, { fit: "fill" });
  const bytes = await image
    .toColourspace(space)
    .raw({ depth: isDeep ? "ushort" : "uchar" })
    .toBuffer();
  return samplesAt(bytes.buffer, bytes.byteOffset, size.width * size.height, isDeep ? 16 : 8);
}

interface Layers {
  canvas: Canvas;
  signal: Signal;
}

/**
 * Resizes a canvas (a picture's luma and chroma planes) and converts it to RGB. If `alpha` is
 * given, it becomes the alpha channel. `uprightSize` is the size that the result will have once
 * `orientation` is applied. This function does not apply the orientation.
 */
export async function toRgb(
  { canvas, signal }: Layers,
  uprightSize: Dimensions,
  orientation: number,
  alpha?: Layers,
): Promise<Pixels> {
  const size = upright(uprightSize, orientation);
  const planes: PlaneSamples[] = [];
  for (const layer of canvas.layers) planes.push(await resizeLayer(layer, canvas, size));

  const channels = (planes.length + (alpha ? 1 : 0)) as Pixels["channels"];
  const count = size.width * size.height * channels;
  const { depth } = canvas.format;
  const data = depth > 8 || isHdr(signal) ? new Uint16Array(count) : new Uint8ClampedArray(count);
  const target: PixelTarget = { data, channels };
  if (planes.length === 1) writeChannel(planes[0], depth, signal.isFullRange, target, 0);
  else writeRgb(planes, depth, signal, target);
  if (alpha) {
    const plane = await resizeLayer(alpha.canvas.layers[0], alpha.canvas, size);
    writeChannel(plane, alpha.canvas.format.depth, alpha.signal.isFullRange, target, channels - 1);
  }
  return { ...size, channels, data: data instanceof Uint16Array ? data : Buffer.from(data.buffer) };
}

/** Divides colours by their alpha, in place, for a file that stores them premultiplied. */
export function unpremultiply({ data, channels }: Pixels): void {
  const max = data instanceof Uint16Array ? 65535 : 255;
  for (let last = channels - 1; last < data.length; last += channels) {
    for (let at = last - channels + 1; at < last && data[last] > 0; at++)
      data[at] = Math.min(max, Math.round((data[at] * max) / data[last]));
  }
}
