/**
 * Resizes and encodes an animation by processing only the region that changes from one frame to the
 * next. In a screen recording, that region is a small part of the picture. Only one frame is in
 * memory at a time.
 */

import type { Dimensions } from "../../plan/geometry.ts";
import type { Recipe } from "../../plan/recipe.ts";
import { filteredWithAlpha } from "../alpha.ts";
import type { PaintedAnimation, PaintedFrame } from "../frames.ts";
import { rawInput, toPixels } from "../pixels.ts";
import type { Region } from "../sharp.ts";
import { gifWriter } from "./animated-gif.ts";
import { webpWriter } from "./animated-webp.ts";
import { coloursOf } from "./colours.ts";
import { type Patch, patchOf, type Screen } from "./patch.ts";
import { frameTolerance } from "./plain.ts";

/**
 * The distance, in output pixels, over which resizing spreads a change to one source pixel. It is
 * the sum of 3 pixels for the Lanczos filter and 1 for the box filter that libvips runs first.
 */
const FILTER_REACH = 4;
/**
 * Frames are compared in square tiles, and this is a tile's width in pixels. If any pixel of a tile
 * changes, the whole tile is stored again. WebP needs larger tiles than GIF, because its lossy
 * encoding leaves specks around text. If only the text's own pixels were repainted, those specks
 * would stay on screen.
 */
const TILE = { gif: 1, webp: 8 };

/** Reads the animation once, and returns a file for each of the outputs. */
export async function encodeChanges(
  animation: PaintedAnimation,
  outputs: { size: Dimensions; recipe: Recipe }[],
): Promise<Buffer[]> {
  const encoders = outputs.map(({ size, recipe }) => {
    const format = recipe.format === "gif" ? "gif" : "webp";
    const writer = (format === "gif" ? gifWriter : webpWriter)(size, recipe, animation.loop ?? 0);
    const tolerance = recipe.lossless ? 0 : frameTolerance(recipe);
    return { writer, patchFor: patchMaker(size, TILE[format], tolerance) };
  });
  let index = 0;
  for (const frame of animation.frames()) {
    const delay = animation.delay[index++];
    await Promise.all(
      encoders.map(async ({ writer, patchFor }) => writer.add(await patchFor(frame), delay)),
    );
  }
  return encoders.map(({ writer }) => writer.finish());
}

/**
 * Returns a function to call with each frame in turn. That function returns a patch (the part of
 * the output that must be repainted), or undefined if nothing changed.
 */
function patchMaker(size: Dimensions, tile: number, tolerance: number) {
  let screen: Screen | undefined;
  return async ({ canvas, colours, changed }: PaintedFrame): Promise<Patch | undefined> => {
    if (!changed) return undefined;
    const region = affected(changed, canvas, size, tile);
    let part = colours.subarray(region.top * canvas.width + region.left);
    const isResized = size.width !== canvas.width || size.height !== canvas.height;
    if (isResized) {
      // libvips works out only the pixels that are asked for, so a small region is quick.
      const image = rawInput(canvas)
        .resize(size.width, size.height, { fit: "fill" })
        .extract(region);
      // Only the first frame needs the filter that handles transparent edges, because later frames
      // paint only opaque pixels.
      const hasEdges = !screen && canvas.channels === 4;
      part = coloursOf(await (hasEdges ? filteredWithAlpha(image, toPixels) : toPixels(image)));
    }
    if (screen) return patchOf(part, isResized ? region.width : canvas.width, region, screen);
    screen = { shown: part.slice(), width: size.width, tile, tolerance };
    return { ...region, colours: part.slice(), replaces: true };
  };
}

/**
 * Returns the region of the output that a change in the source can affect, rounded out to whole
 * tiles.
 */
function affected(changed: Region, source: Dimensions, output: Dimensions, tile: number): Region {
  const span = (start: number, side: "width" | "height"): number[] => {
    const scale = output[side] / source[side];
    const reach = scale === 1 ? 0 : FILTER_REACH * Math.max(1, scale);
    const first = Math.max(0, Math.floor((start * scale - reach) / tile) * tile);
    const end = Math.ceil(((start + changed[side]) * scale + reach) / tile) * tile;
    return [first, Math.min(output[side], end) - first];
  };
  const [[left, width], [top, height]] = [span(changed.left, "width"), span(changed.top, "height")];
  return { left, top, width, height };
}
