/** Encodes graphics (screenshots, charts, logos and scans), which usually fit in a palette. */
import { deflateSync } from "node:zlib";
import type { Recipe } from "../../plan/recipe.ts";
import { bytesOf, uintBE } from "../containers/bytes.ts";
import { writePng } from "../containers/png.ts";
import { type Frames, framesInput } from "../frames.ts";
import { inFewestChannels, isGrey } from "./channels.ts";
import { coloursOf, rgbaOf } from "./colours.ts";
import { type Paletted, paletteApplied, paletteBytes, withPalette } from "./palette.ts";
import { losslessWebpOptions, quickWebpOptions, smallest, toPng } from "./plain.ts";

/**
 * If a palette PNG is at most this many bytes, a true-colour PNG is tried as well. In such a small
 * file, the palette can take more bytes than it saves.
 */
const TINY_BYTES = 1500;
const PNG_PALETTE_TYPE = 3;
/**
 * If a lossless WebP takes at most this many bits a pixel, it is kept without trying a lossy one.
 */
const CHEAP_BITS = 1;
/**
 * The largest ratio of a lossless WebP's size to the lossy WebP's size at which the lossless file
 * is chosen. The two are compared only if the lossless file takes more than CHEAP_BITS a pixel.
 */
const MAX_CRISP_COST = 1.5;

export async function graphicPng(pixels: Frames, recipe: Recipe): Promise<Buffer> {
  const compressionLevel = recipe.effort === "best" ? 9 : 6;
  const colours = coloursOf(pixels);
  const paletted = withPalette(colours, pixels.width, recipe);
  // A palette has a single entry for all fully transparent pixels, so their RGB values are lost. A
  // lossless output must keep those values. So it uses no palette if any transparent pixel has a
  // non-zero RGB value.
  const dropsHidden =
    recipe.lossless && pixels.channels === 4 && !rgbaOf(colours).equals(pixels.data);
  const files = paletted && !dropsHidden ? [palettePng(paletted, pixels, compressionLevel)] : [];
  if (files[0]?.length > TINY_BYTES && recipe.effort !== "best") return files[0];
  // Try both with and without PNG's row filters. Text compresses better without them, and gradients
  // compress better with them.
  for (const adaptiveFiltering of [false, true])
    files.push(await toPng(inFewestChannels(pixels), { adaptiveFiltering, compressionLevel }));
  return smallest(files);
}

/**
 * Writes a PNG with the given palette. The file is assembled here because sharp cannot be given a
 * palette.
 */
function palettePng(paletted: Paletted, { width, height, profile }: Frames, level: number): Buffer {
  const { palette, indices } = paletted;
  const bits = [1, 2, 4].find((depth) => palette.length <= 2 ** depth) ?? 8;
  const alphas = [...palette].map((colour) => colour >>> 24);
  const layout = Buffer.of(bits, PNG_PALETTE_TYPE, 0, 0, 0);
  const chunks = {
    IHDR: bytesOf(uintBE(width, 4), uintBE(height, 4), layout),
    iCCP: profile && bytesOf("icc\0\0", deflateSync(profile)),
    PLTE: paletteBytes(paletted),
    tRNS: Buffer.from(alphas.slice(0, alphas.findLastIndex((alpha) => alpha < 255) + 1)),
    IDAT: deflateSync(packedRows(indices, width, bits), { level }),
  };
  return writePng(
    Object.entries(chunks).flatMap(([type, data]) => (data?.length ? { type, data } : [])),
  );
}

function packedRows(indices: Uint8Array, width: number, bits: number): Buffer {
  // Each row starts with a byte that names its filter, which stays 0 for none.
  const rowBytes = 1 + Math.ceil((width * bits) / 8);
  const rows = Buffer.alloc((indices.length / width) * rowBytes);
  for (let from = 0, row = 1; from < indices.length; row += rowBytes) {
    for (let bit = 0; bit < width * bits; bit += bits)
      rows[row + (bit >> 3)] |= indices[from++] << (8 - bits - (bit & 7));
  }
  return rows;
}

/**
 * Encodes a graphic as lossless WebP with its colours reduced to a palette. Falls back to lossy
 * WebP if no palette suits the picture, or if the lossless file is far larger. Lossless is
 * preferred because lossy WebP stores colour at half the resolution, which smears coloured text at
 * any quality.
 */
export async function graphicWebp(pixels: Frames, recipe: Recipe): Promise<Buffer> {
  const crisp = await paletteWebp(pixels, recipe);
  if (!crisp) return lossyGraphicWebp(pixels, recipe);
  if (8 * crisp.length <= CHEAP_BITS * pixels.width * pixels.height) return crisp;
  const lossy = await lossyGraphicWebp(pixels, recipe);
  return crisp.length <= MAX_CRISP_COST * lossy.length ? crisp : lossy;
}

export function lossyGraphicWebp(pixels: Frames, recipe: Recipe): Promise<Buffer> {
  const options = { ...quickWebpOptions(recipe), smartSubsample: !isGrey(pixels) };
  return framesInput(pixels).webp(options).toBuffer();
}

/**
 * Reduces the picture's colours to a palette, and encodes the result as lossless WebP. Returns
 * undefined if no palette suits the picture.
 */
export async function paletteWebp(pixels: Frames, recipe: Recipe): Promise<Buffer | undefined> {
  const colours = coloursOf(pixels);
  const paletted = withPalette(colours, pixels.width, recipe);
  if (!paletted) return undefined;
  const data = rgbaOf(paletteApplied(paletted, colours));
  return framesInput({ ...pixels, channels: 4, data })
    .webp(losslessWebpOptions(recipe))
    .toBuffer();
}
