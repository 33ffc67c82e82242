/**
 * Writes an animated GIF89a file from patches, which are the parts of each frame that changed. Each
 * patch becomes a frame with its own palette.
 */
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
 * The recipe's quality is multiplied by this when choosing a patch's palette. A patch is mostly
 * edges, where errors show least, so it needs fewer colours than a still picture.
 */
const PALETTE_QUALITY = 0.9;
const [KEEPS_FRAME, HAS_TRANSPARENCY, HAS_TABLE] = [4, 1, 0x80];
const fields = (...values: number[]): Buffer => bytesOf(...values.map((value) => uintLE(value, 2)));

export function gifWriter(size: Dimensions, recipe: Recipe, loop: number): PatchWriter {
  const parts = [bytesOf("GIF89a", fields(size.width, size.height), "\x70\0\0")];
  // `loop` is the total number of plays, as sharp counts them. A GIF stores the number of repeats
  // after the first play, which is one less.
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
  // No palette suits this patch, as with a photo or a wide gradient that needs dithering. Let sharp
  // encode it as a still GIF, and take the palette and the pixel data from that file.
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
