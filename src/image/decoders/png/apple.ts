/** The PNGs inside iOS apps: their data is bare deflate, and their pixels are premultiplied BGRA. */
import { crc32, deflateSync, inflateRawSync } from "node:zlib";
import { type Pixels, toPixels, unpremultiplied } from "../../pixels.ts";
import { sharp } from "../../sharp.ts";
import type { Header } from "../sharp.ts";
import type { Chunks } from "./chunks.ts";

function chunk(type: string, data: Buffer): Buffer {
  const bytes = Buffer.concat([Buffer.from(`\0\0\0\0${type}`), data], data.length + 12);
  bytes.writeUInt32BE(data.length);
  bytes.writeUInt32BE(crc32(bytes.subarray(4, -4)), bytes.length - 4);
  return bytes;
}

export async function applePixels(file: Buffer, chunks: Chunks, header: Header): Promise<Pixels> {
  const deflated = chunks.pixelData.map(([start, length]) => file.subarray(start, start + length));
  // Interlacing adds a filter byte to each row of each pass.
  const maxOutputLength = (4 * header.width + 8) * header.height;
  const rows = inflateRawSync(Buffer.concat(deflated), { maxOutputLength });
  const standard = Buffer.concat([
    file.subarray(0, 8),
    ...chunks.others
      .filter(({ type }) => type === "IHDR")
      .map(({ type, data }) => chunk(type, data)),
    chunk("IDAT", deflateSync(rows, { level: 0 })),
    chunk("IEND", Buffer.alloc(0)),
  ]);
  const pixels = await toPixels(sharp(standard, { limitInputPixels: false }));
  const { data, channels } = pixels;
  for (let at = 0; at < data.length; at += channels)
    [data[at], data[at + 2]] = [data[at + 2], data[at]];
  return unpremultiplied(pixels);
}
