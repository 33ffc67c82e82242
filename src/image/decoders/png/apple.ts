/** The PNGs inside iOS apps: their data is bare deflate, and their pixels are premultiplied BGRA. */
import { deflateSync, inflateRawSync } from "node:zlib";
import { type Pixels, toPixels, unpremultiplied } from "../../pixels.ts";
import { sharp } from "../../sharp.ts";
import type { Header } from "../sharp.ts";
import { type Chunks, pngChunk } from "./chunks.ts";

export async function applePixels(file: Buffer, chunks: Chunks, header: Header): Promise<Pixels> {
  const deflated = chunks.pixelData.map(([start, length]) => file.subarray(start, start + length));
  // Interlacing adds a filter byte to each row of each pass.
  const maxOutputLength = (4 * header.width + 8) * header.height;
  const rows = inflateRawSync(Buffer.concat(deflated), { maxOutputLength });
  const standard = Buffer.concat([
    file.subarray(0, 8),
    ...chunks.others
      .filter(({ type }) => type === "IHDR")
      .map(({ type, data }) => pngChunk(type, data)),
    pngChunk("IDAT", deflateSync(rows, { level: 0 })),
    pngChunk("IEND"),
  ]);
  const pixels = await toPixels(sharp(standard, { limitInputPixels: false }));
  const { data, channels } = pixels;
  for (let at = 0; at < data.length; at += channels)
    [data[at], data[at + 2]] = [data[at + 2], data[at]];
  return unpremultiplied(pixels);
}
