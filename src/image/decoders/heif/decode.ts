/** Decodes a HEIF picture to RGB. One pass over its tiles serves all the requested sizes. */
import { isDeepStrictEqual } from "node:util";
import { isMainThread } from "node:worker_threads";
import pLimit from "p-limit";
import { type Dimensions, upright } from "../../../plan/geometry.ts";
import type { Colour } from "../../colour/step.ts";
import type { RangeReader } from "../../containers/boxes.ts";
import { colourOf, type Item, nclxOf } from "../../containers/heif-items.ts";
import { corrupt } from "../damage.ts";
import type { Cost, Decoded, Request } from "../picture.ts";
import { blockFor, Canvas } from "../planes/canvas.ts";
import { type FramePlane, isUnpainted, type Signal } from "../planes/frame.ts";
import { colourOfSignal, scaledSize, toRgb, unpremultiply } from "../planes/shrink.ts";
import { decodeHevc } from "./hevc.ts";
import { type Coded, codedBytes, codedPixels, readFrames, type Tiling } from "./tiles.ts";

/** The main photo of a HEIF file, or one of its embedded previews, with its alpha mask if any. */
export interface Rendition extends Tiling {
  alpha?: Tiling;
}

export interface Context {
  file: RangeReader;
  photo: Rendition;
  timeout: number;
  /** Receives a hint for the user about what would make decoding faster. */
  advise(advice: string | undefined): void;
}

/**
 * The colour description to assume when a picture states none. ISO/IEC 23000-22 sets it to sRGB,
 * with JPEG's YCbCr matrix.
 */
const DEFAULT_SIGNAL: Signal = { primaries: 1, transfer: 13, matrix: 6, isFullRange: true };
const SECONDS_PER_PIXEL = 100e-9;
/**
 * If a picture has at least this many compressed bits for each pixel, HEVC's smoothing filters are
 * skipped. That saves up to a quarter of the decoding time, and phone photos still have a PSNR of
 * at least 55 dB against the exact picture. With fewer bits, the edges of blocks would begin to
 * show.
 */
const MIN_BITS_PER_PIXEL = 0.3;
/**
 * Makes a worker thread decode one photo at a time. The thread has one core, so decoding a second
 * photo at once would only use more memory.
 */
const turns = pLimit(isMainThread ? Number.POSITIVE_INFINITY : 1);

/**
 * Whether to decode at full size. A transparent picture is always decoded at full size, because its
 * colours have to be weighted by alpha as it shrinks. sharp can do that only after the colours and
 * the alpha are joined in one image.
 */
const isFullSize = ({ alpha }: Rendition, { decode }: Request): boolean =>
  decode === "full" || alpha !== undefined;

/**
 * Returns the size to decode for a request. It also returns `block`: each square of `block` ×
 * `block` pixels is averaged into one pixel before the picture is resized.
 */
function planOf(
  rendition: Rendition,
  photo: Dimensions,
  request: Request,
): { size: Dimensions; block: number } {
  const { width, height, crop, tiles } = rendition;
  if (isFullSize(rendition, request)) return { size: { width, height }, block: 1 };
  const size = scaledSize(photo, request);
  return { size, block: blockFor(upright(size, rendition.orientation), crop, tiles[0].place) };
}

/** Estimates the memory and the time that decoding these requests will take. */
export function costOf(
  rendition: Rendition,
  photo: Dimensions,
  requests: Request[],
  depth: number,
): Cost {
  const { crop, tiles, alpha } = rendition;
  const plans = requests.map((request) => planOf(rendition, photo, request));
  const tilePixels = tiles[0].place.width * tiles[0].place.height;
  // A tile has at most three planes, and the HEVC decoder holds about three copies of it.
  let samples = 3 * 3 * tilePixels;
  for (const block of new Set(plans.map(({ block }) => block)))
    samples += (3 * crop.width * crop.height) / block ** 2;
  for (const { size } of plans) samples += (3 + 4) * size.width * size.height;
  if (alpha) samples += 4 * codedPixels(alpha);
  // `seconds` counts only one tile's time, because it estimates how long the decoding can run
  // without a chance to stop. A timeout can stop the decoding between tiles.
  return { memory: samples * (depth > 8 ? 2 : 1), seconds: tilePixels * SECONDS_PER_PIXEL };
}

/** Decodes the tiles once, and draws them on one canvas for each block size in `blocks`. */
async function paint(
  { tiling, ...stream }: Coded,
  { blocks, isExact, isMask }: { blocks: number[]; isExact: boolean; isMask?: boolean },
  { photo, timeout, advise }: Context,
): Promise<Canvas[]> {
  const canvases = blocks.map((block) => new Canvas(stream.format, tiling.crop, block));
  // Start with an opaque mask, because some tiles may have no alpha of their own.
  if (isMask) canvases[0].layers[0].data.fill(stream.format.depth > 8 ? 0xffff : 0xff);
  const onFrame = (planes: FramePlane[], index: number): void => {
    const { crop } = tiling;
    const { place } = tiling.tiles[index];
    // Detect a truncated tile, which decodes with zeros at its end. Check the tile's last visible
    // pixel, because the padding outside the crop may be zeros in an undamaged tile too.
    const x = Math.min(place.width, crop.left + crop.width - place.left) - 1;
    const y = Math.min(place.height, crop.top + crop.height - place.top) - 1;
    const { format } = stream;
    // Skip the check for a transparent photo, whose mask and hidden colours may rightly be zero.
    if (!photo.alpha && isUnpainted(planes, format, nclxOf(tiling.item) ?? format.signal, x, y))
      throw corrupt("HEVC");
    for (const canvas of canvases) canvas.draw(planes, place);
  };
  const bitsPerPixel = (8 * codedBytes(tiling)) / codedPixels(tiling);
  const skipsFilters = !isExact && bitsPerPixel >= MIN_BITS_PER_PIXEL;
  advise(await decodeHevc({ ...stream, skipsFilters, timeout, onFrame }));
  return canvases;
}

/** Returns the picture's colour space: from its ICC profile, else its `nclx` box, else `signal`. */
function colourOfItem(item: Item, photo: Item, signal: Signal): Colour {
  const stated = colourOf(item) ?? colourOf(photo);
  if (stated?.kind === "icc") return stated;
  return colourOfSignal({ ...signal, ...stated });
}

/**
 * Returns one decoded picture for each request. Either all of the requests or none of them must
 * have `decode: "full"`. They share one decode, and the other modes may skip HEVC's smoothing
 * filters, which a full decode must apply.
 */
export async function decodeRendition(
  rendition: Rendition,
  requests: Request[],
  context: Context,
): Promise<Decoded[]> {
  const { item, orientation } = rendition;
  const { file, photo } = context;
  const coded = await readFrames(rendition, file);
  const codedAlpha = rendition.alpha && (await readFrames(rendition.alpha, file));
  const stated = nclxOf(item) ?? coded.format.signal ?? DEFAULT_SIGNAL;
  // Some Sony cameras mark full-range pictures as limited in the `nclx` box. Believe an HEVC stream
  // that says full range, since no encoder writes that by default.
  const signal = coded.format.signal?.isFullRange ? { ...stated, isFullRange: true } : stated;
  const colour = colourOfItem(item, photo.item, signal);
  const plans = requests.map((request) => planOf(rendition, photo, request));
  const blocks = [...new Set(plans.map(({ block }) => block))];

  return turns(async () => {
    const canvases = await paint(
      coded,
      { blocks, isExact: requests[0].decode === "full" },
      context,
    );
    const alpha = codedAlpha && {
      canvas: (await paint(codedAlpha, { blocks: [1], isExact: true, isMask: true }, context))[0],
      signal: codedAlpha.format.signal ?? DEFAULT_SIGNAL,
    };
    const decoded: Decoded[] = [];
    for (const { size, block } of plans) {
      const same = plans.findIndex((plan) => isDeepStrictEqual(plan.size, size));
      if (same < decoded.length) {
        decoded.push(decoded[same]);
        continue;
      }
      const pixels = await toRgb(
        { canvas: canvases[blocks.indexOf(block)], signal },
        size,
        orientation,
        alpha,
      );
      if (alpha && [item, rendition.tiles[0].item].some(({ references }) => references.has("prem")))
        unpremultiply(pixels);
      decoded.push({ pixels, orientation, colour });
    }
    for (const canvas of canvases) canvas.release();
    return decoded;
  });
}
