/** Writes patches as the frames of a GIF89a file, each with a palette of its own. */
import type { Dimensions } from "../../plan/geometry.ts";
import type { Recipe } from "../../plan/recipe.ts";
import { bytesOf, uintLE } from "../containers/bytes.ts";
import { gifBlocks, isGraphicControl, isImage } from "../containers/gif.ts";
import { rawInput } from "../pixels.ts";
import { OPAQUE } from "./colours.ts";
import { lzwBlocks } from "./lzw.ts";
import { paletteBytes, withPalette } from "./palette.ts";
import { type Patch, type PatchWriter, pixelsOfPatch } from "./patch.ts";
import { encodeAnimation } from "./plain.ts";

/** A frame's palette, padded to a power of two, and its compressed pixels. */
interface GifImage {
  table: Buffer;
  data: Buffer;
  transparentIndex?: number;
}

const NOTHING: Patch = {
  left: 0,
  top: 0,
  width: 1,
  height: 1,
  colours: Int32Array.of(0),
  replaces: false,
};
/**
 * The recipe's quality is multiplied by this. A patch is mostly edges, where errors show least, so
 * it needs fewer colours than a still picture.
 */
const PALETTE_QUALITY = 0.9;
const [KEEPS_FRAME, HAS_TRANSPARENCY, HAS_TABLE] = [4, 1, 0x80];
const fields = (...values: number[]): Buffer => bytesOf(...values.map((value) => uintLE(value, 2)));

export function gifWriter(size: Dimensions, recipe: Recipe, loop: number): PatchWriter {
  const parts = [bytesOf("GIF89a", fields(size.width, size.height), "\x70\0\0")];
  // sharp counts how often an animation plays, and a GIF how often it repeats.
  if (loop !== 1)
    parts.push(bytesOf("!\xff\x0bNETSCAPE2.0\x03\x01", fields(Math.max(0, loop - 1)), "\0"));
  return {
    async add(patch = NOTHING, milliseconds) {
      const { table, data, transparentIndex } = await imageOf(patch, recipe);
      const flags = KEEPS_FRAME | (transparentIndex === undefined ? 0 : HAS_TRANSPARENCY);
      const timing = bytesOf(Buffer.of(flags), fields(Math.round(milliseconds / 10)));
      const control = bytesOf("!\xf9\x04", timing, Buffer.of(transparentIndex ?? 0, 0));
      const place = fields(patch.left, patch.top, patch.width, patch.height);
      const tableFlags = Buffer.of(HAS_TABLE | Math.log2(table.length / 6));
      parts.push(bytesOf(control, ",", place, tableFlags, table, data));
    },
    finish: () => Buffer.concat([...parts, bytesOf(";")]),
  };
}

async function imageOf(patch: Patch, recipe: Recipe): Promise<GifImage> {
  // A GIF's pixel is either opaque or invisible.
  const colours = patch.colours.map((colour) => (colour >>> 24 < 128 ? 0 : colour | OPAQUE));
  const settings = { quality: PALETTE_QUALITY * recipe.quality, lossless: false };
  const paletted = withPalette(colours, patch.width, settings, recipe.quality === 100);
  if (paletted) {
    const bits = Math.max(1, Math.ceil(Math.log2(paletted.palette.length)));
    return {
      table: Buffer.concat([paletteBytes(paletted)], 3 << bits),
      data: lzwBlocks(paletted.indices, Math.max(2, bits)),
      transparentIndex: paletted.palette[0] === 0 ? 0 : undefined,
    };
  }
  // A photo or a wide gradient needs dithering, so sharp makes a still GIF, which is taken apart.
  const { header, blocks } = gifBlocks(
    await encodeAnimation(rawInput(pixelsOfPatch(patch)), recipe),
  );
  const control = blocks.find(isGraphicControl);
  return {
    table: header.subarray(13),
    data: blocks.filter(isImage)[0].subarray(10),
    transparentIndex: control && control[3] & HAS_TRANSPARENCY ? control[6] : undefined,
  };
}
