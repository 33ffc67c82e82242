/** Decodes a HEIF picture once, for all the sizes that are asked of it. */
import { isMainThread } from "node:worker_threads";
import pLimit from "p-limit";
import { type Dimensions, upright } from "../../../plan/geometry.ts";
import type { Colour } from "../../colour/step.ts";
import type { RangeReader } from "../../containers/boxes.ts";
import { colourOf, type Item, nclxOf } from "../../containers/heif-items.ts";
import type { Cost, Decoded, Request } from "../picture.ts";
import { blockFor, Canvas } from "../planes/canvas.ts";
import type { Signal } from "../planes/frame.ts";
import { colourOfSignal, scaledSize, toRgb, unpremultiply } from "../planes/shrink.ts";
import { decodeHevc } from "./hevc.ts";
import { codedBytes, codedPixels, readFrames, type Tiling } from "./tiles.ts";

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
/** On the pool each thread has a core to itself, so a second decoder would only add memory. */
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
  // Three planes at most. A decoder holds a tile about three times over.
  let samples = 3 * 3 * tiles[0].place.width * tiles[0].place.height;
  for (const block of new Set(plans.map(({ block }) => block)))
    samples += (3 * crop.width * crop.height) / block ** 2;
  for (const { size } of plans) samples += (3 + 4) * size.width * size.height;
  const pixels = codedPixels(rendition) + (alpha ? codedPixels(alpha) : 0);
  if (alpha) samples += 4 * codedPixels(alpha);
  return { memory: samples * (depth > 8 ? 2 : 1), seconds: pixels * SECONDS_PER_PIXEL };
}

async function paint(
  tiling: Tiling,
  { blocks, isExact }: { blocks: number[]; isExact: boolean },
  { file, timeout, advise }: Context,
): Promise<{ canvases: Canvas[]; coded?: Signal }> {
  const { format, frames } = await readFrames(tiling, file);
  const skipsFilters =
    !isExact && (8 * codedBytes(tiling)) / codedPixels(tiling) >= MIN_BITS_PER_PIXEL;
  return turns(async () => {
    const canvases = blocks.map((block) => new Canvas(format, tiling.crop, block));
    const advice = await decodeHevc({
      format,
      frames,
      skipsFilters,
      timeout,
      onFrame(planes, index) {
        for (const canvas of canvases) canvas.draw(planes, tiling.tiles[index].place);
      },
    });
    advise(advice);
    return { canvases, coded: format.signal };
  });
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
  const plans = requests.map((request) => planOf(rendition, context.photo, request));
  const blocks = [...new Set(plans.map(({ block }) => block))];
  const isExact = requests[0].decode === "full";
  const { canvases, coded } = await paint(rendition, { blocks, isExact }, context);
  const signal = nclxOf(item) ?? coded ?? DEFAULT_SIGNAL;
  const colour = colourOfItem(item, context.photo.item, signal);
  const mask =
    rendition.alpha && (await paint(rendition.alpha, { blocks: [1], isExact: true }, context));
  const alpha = mask && { canvas: mask.canvases[0], signal: mask.coded ?? DEFAULT_SIGNAL };

  const bySize = new Map<string, Decoded>();
  const decoded: Decoded[] = [];
  for (const plan of plans) {
    const key = JSON.stringify(plan);
    if (!bySize.has(key)) {
      const canvas = canvases[blocks.indexOf(plan.block)];
      const pixels = await toRgb({ canvas, signal }, plan.size, orientation, alpha);
      if (alpha && item.references.has("prem")) unpremultiply(pixels);
      bySize.set(key, { pixels, orientation, colour });
    }
    decoded.push(bySize.get(key) as Decoded);
  }
  return decoded;
}
