/** Decodes a HEIF picture once, for all the sizes that are asked of it. */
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
import { isUnpainted, type Plane, type Signal } from "../planes/frame.ts";
import { colourOfSignal, scaledSize, toRgb, unpremultiply } from "../planes/shrink.ts";
import { decodeHevc } from "./hevc.ts";
import { type Coded, codedBytes, codedPixels, readFrames, type Tiling } from "./tiles.ts";

/** The photo, or one of its previews. */
export interface Rendition extends Tiling {
  alpha?: Tiling;
}

export interface Context {
  file: RangeReader;
  photo: Rendition;
  timeout: number;
  advise(advice: string | undefined): void;
}

/** What MIAF says a picture is that says nothing: sRGB, through JPEG's matrix. */
const DEFAULT_SIGNAL: Signal = { primaries: 1, transfer: 13, matrix: 6, isFullRange: true };
const SECONDS_PER_PIXEL = 100e-9;
/**
 * HEVC's smoothing filters take up to a quarter of the time. At the rates that phones use, a picture
 * without them is within 55 dB even at full size. Below this rate, blocks would begin to show.
 */
const MIN_BITS_PER_PIXEL = 0.3;
/** On the pool each thread has a core to itself, so a second photo at once would only add memory. */
const turns = pLimit(isMainThread ? Number.POSITIVE_INFINITY : 1);

/** sharp weights colour by alpha as it resizes, which it can do only once they are together. */
const isFullSize = ({ alpha }: Rendition, { decode }: Request): boolean =>
  decode === "full" || alpha !== undefined;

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

export function costOf(
  rendition: Rendition,
  photo: Dimensions,
  requests: Request[],
  depth: number,
): Cost {
  const { crop, tiles, alpha } = rendition;
  const plans = requests.map((request) => planOf(rendition, photo, request));
  const tilePixels = tiles[0].place.width * tiles[0].place.height;
  // Three planes at most. A decoder holds a tile about three times over.
  let samples = 3 * 3 * tilePixels;
  for (const block of new Set(plans.map(({ block }) => block)))
    samples += (3 * crop.width * crop.height) / block ** 2;
  for (const { size } of plans) samples += (3 + 4) * size.width * size.height;
  if (alpha) samples += 4 * codedPixels(alpha);
  // Decoding can stop after any tile, so a thread is bound to no more than one.
  return { memory: samples * (depth > 8 ? 2 : 1), seconds: tilePixels * SECONDS_PER_PIXEL };
}

/** Decodes onto a canvas for each size of block. */
async function paint(
  { tiling, ...stream }: Coded,
  { blocks, isExact, isMask }: { blocks: number[]; isExact: boolean; isMask?: boolean },
  { photo, timeout, advise }: Context,
): Promise<Canvas[]> {
  const canvases = blocks.map((block) => new Canvas(stream.format, tiling.crop, block));
  // A tile without a mask is opaque.
  if (isMask) canvases[0].layers[0].data.fill(stream.format.depth > 8 ? 0xffff : 0xff);
  const onFrame = (planes: Plane[], index: number): void => {
    const { crop } = tiling;
    const { place } = tiling.tiles[index];
    // Its padding may be zeros by right, so this looks at the last pixel that shows.
    const x = Math.min(place.width, crop.left + crop.width - place.left) - 1;
    const y = Math.min(place.height, crop.top + crop.height - place.top) - 1;
    const { format } = stream;
    // So may a mask, and the colour where it hides it.
    if (!photo.alpha && isUnpainted(planes, format, nclxOf(tiling.item) ?? format.signal, x, y))
      throw corrupt("HEVC");
    for (const canvas of canvases) canvas.draw(planes, place);
  };
  const bitsPerPixel = (8 * codedBytes(tiling)) / codedPixels(tiling);
  const skipsFilters = !isExact && bitsPerPixel >= MIN_BITS_PER_PIXEL;
  advise(await decodeHevc({ ...stream, skipsFilters, timeout, onFrame }));
  return canvases;
}

/** A profile comes first, then `nclx`, and last what the HEVC stream says. */
function colourOfItem(item: Item, photo: Item, signal: Signal): Colour {
  const stated = colourOf(item) ?? colourOf(photo);
  if (stated?.kind === "icc") return stated;
  return colourOfSignal({ ...signal, ...stated });
}

/** Either all of the requests are for a `full` decode, or none is. */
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
  // Some Sony bodies mark full-range pictures as limited in `nclx`. No encoder says "full" by default.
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
