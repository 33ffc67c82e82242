/**
 * Writes an animated WebP (RFC 9649) from patches, which are the parts of each frame that changed.
 * Each patch is encoded as a still WebP.
 */
import type { Dimensions } from "../../plan/geometry.ts";
import type { Recipe } from "../../plan/recipe.ts";
import { isOpaque } from "../alpha.ts";
import { bytesOf, uintLE } from "../containers/bytes.ts";
import { FLAG, webpChunks, writeWebp } from "../containers/webp.ts";
import { type Pixels, rawInput } from "../pixels.ts";
import { paletteWebp } from "./graphics.ts";
import { type PatchWriter, pixelsOfPatch } from "./patch.ts";
import { encodeAnimation } from "./plain.ts";

const DURATION_AT = 12;
const MAX_DURATION = 2 ** 24 - 1;
const NO_BLENDING = 2;
const RIFF_BYTES = 12;
const SAMPLE_EVERY = 12;
/**
 * The largest ratio of a patch's lossless size to its lossy size at which the lossless version is
 * chosen. Lossless keeps edges sharp, but that matters little in a moving picture, so the limit is
 * low.
 */
const MAX_CRISP_COST = 1.1;
/**
 * Returns the milliseconds for which browsers show a GIF frame with this delay. They treat a delay
 * of 10 ms or less as 100 ms.
 */
const shownFor = (delay: number): number => (delay <= 10 ? 100 : delay);
const fields = (...values: number[]): Buffer => bytesOf(...values.map((value) => uintLE(value, 3)));

export function webpWriter(size: Dimensions, recipe: Recipe, loop: number): PatchWriter {
  const encode = patchEncoder(recipe);
  const frames: Buffer[] = [];
  let flags = FLAG.animation;
  return {
    async add(patch, milliseconds) {
      if (patch) {
        const { left, top, width, height, replaces } = patch;
        const pixels = pixelsOfPatch(patch);
        const { chunks } = webpChunks(await encode(pixels));
        const still = writeWebp(chunks.filter(({ type }) => type !== "VP8X")).subarray(RIFF_BYTES);
        const place = fields(left / 2, top / 2, width - 1, height - 1, 0);
        frames.push(bytesOf(place, Buffer.of(replaces ? NO_BLENDING : 0), still));
        if (!isOpaque(pixels)) flags |= FLAG.alpha;
      }
      // Add this frame's duration to the last frame written. If there was no patch, the last frame
      // is an earlier one, which then stays on screen for longer.
      const last = frames[frames.length - 1];
      const duration = last.readUIntLE(DURATION_AT, 3) + shownFor(milliseconds);
      last.writeUIntLE(Math.min(duration, MAX_DURATION), DURATION_AT, 3);
    },
    finish: () =>
      writeWebp([
        { type: "VP8X", data: bytesOf(uintLE(flags, 4), fields(size.width - 1, size.height - 1)) },
        { type: "ANIM", data: bytesOf(uintLE(0, 4), uintLE(Math.min(loop, 0xffff), 2)) },
        ...frames.map((data) => ({ type: "ANMF", data })),
      ]),
  };
}

/**
 * Returns a function that encodes each patch, either losslessly with a reduced palette or as lossy
 * WebP. Clean text is smaller with a palette, and film or noise is smaller as lossy WebP. Encoding
 * every patch both ways would double the time, so only some patches are compared, and their sizes
 * decide for the rest.
 */
function patchEncoder(recipe: Recipe): (pixels: Pixels<Buffer>) => Promise<Buffer> {
  const plain = (pixels: Pixels): Promise<Buffer> => encodeAnimation(rawInput(pixels), recipe);
  if (recipe.lossless || recipe.isQualityAsked) return plain;
  let [count, crispBytes, lossyBytes] = [0, 0, 0];
  return async (pixels) => {
    const isSample = count < 3 || count % SAMPLE_EVERY === 0;
    count++;
    const prefersCrisp = crispBytes <= MAX_CRISP_COST * lossyBytes;
    const crisp = isSample || prefersCrisp ? await paletteWebp(pixels, recipe) : undefined;
    if (crisp && !isSample) return crisp;
    const lossy = await plain(pixels);
    if (!isSample) return lossy;
    // Halve the running totals before adding the new sizes, so that recent patches count most. A
    // recording's content can change, for example from text to film.
    crispBytes = crispBytes / 2 + (crisp?.length ?? 2 * lossy.length);
    lossyBytes = lossyBytes / 2 + lossy.length;
    return crisp && crisp.length <= MAX_CRISP_COST * lossy.length ? crisp : lossy;
  };
}
