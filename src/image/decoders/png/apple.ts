/**
 * Decodes the PNG variant inside iOS apps (CgBI). Its data has no zlib header, and its pixels are
 * premultiplied BGRA.
 */
import { deflateSync, inflateRawSync } from "node:zlib";
import { type Chunks, writePng } from "../../containers/png.ts";
import { type Pixels, toPixels, unpremultiplied } from "../../pixels.ts";
import { sharp } from "../../sharp.ts";
import type { Header } from "../sharp.ts";

export async function applePixels(file: Buffer, chunks: Chunks, header: Header): Promise<Pixels> {
  const deflated = chunks.pixelData.map(([start, length]) => file.subarray(start, start + length));
  // The size limit allows 8 extra bytes for each row. An interlaced picture stores a row in several
  // parts, and each part starts with a filter byte.
  const maxOutputLength = (4 * header.width + 8) * header.height;
  const rows = inflateRawSync(Buffer.concat(deflated), { maxOutputLength });
  const standard = writePng([
    ...chunks.others.filter(({ type }) => type === "IHDR"),
    { type: "IDAT", data: deflateSync(rows, { level: 0 }) },
  ]);
  const pixels = await toPixels(sharp(standard, { limitInputPixels: false }));
  const { data, channels } = pixels;
  for (let at = 0; at < data.length; at += channels)
    [data[at], data[at + 2]] = [data[at + 2], data[at]];
  return unpremultiplied(pixels);
}
