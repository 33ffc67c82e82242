/** Adds metadata to an encoded picture that has none. */
import { crc32 } from "node:zlib";
import type { Format } from "../../plan/formats.ts";
import { EXIF_ID } from "../containers/tiff.ts";
import { type Blocks, bytesOf, uintBE } from "./blocks.ts";
import { embedInAvif } from "./embed-avif.ts";
import { GIF_XMP_ID } from "./extract.ts";
import { IPTC_RESOURCE, PHOTOSHOP_ID } from "./iptc.ts";

/** A segment holds 65,533 bytes, of which the longest identifier takes 29. */
export const MAX_JPEG_BLOCK = 65_500;
const [APP0, APP1, APP13] = [0xe0, 0xe1, 0xed];

const insert = (file: Buffer, at: number, ...parts: (Buffer | undefined)[]): Buffer =>
  bytesOf(file.subarray(0, at), ...parts, file.subarray(at));
const uintLE = (value: number, length: number): Buffer => uintBE(value, length).reverse();
const padding = ({ length }: Buffer): Buffer => Buffer.alloc(length % 2);

function embedInJpeg(jpeg: Buffer, { exif, xmp, iptc }: Blocks): Buffer {
  const segment = (marker: number, body: Buffer): Buffer =>
    bytesOf(Buffer.of(0xff, marker), uintBE(body.length + 2, 2), body);
  const resource = iptc && [IPTC_RESOURCE, "\0\0", uintBE(iptc.length, 4), iptc, padding(iptc)];
  return insert(
    jpeg,
    // JFIF's segment has to stay first.
    jpeg[3] === APP0 ? 4 + jpeg.readUInt16BE(4) : 2,
    exif && segment(APP1, bytesOf(EXIF_ID, exif)),
    xmp && segment(APP1, bytesOf("http://ns.adobe.com/xap/1.0/\0", xmp)),
    resource && segment(APP13, bytesOf(PHOTOSHOP_ID, ...resource)),
  );
}

const PNG_HEADER_END = 33;

function embedInPng(png: Buffer, { exif, xmp }: Blocks): Buffer {
  const chunk = (typed: Buffer): Buffer =>
    bytesOf(uintBE(typed.length - 4, 4), typed, uintBE(crc32(typed), 4));
  return insert(
    png,
    PNG_HEADER_END,
    exif && chunk(bytesOf("eXIf", exif)),
    // The zeros say that it is not compressed and has no language.
    xmp && chunk(bytesOf("iTXt", "XML:com.adobe.xmp\0\0\0\0\0", xmp)),
  );
}

const WEBP_FLAG = { xmp: 4, exif: 8, alpha: 16 };

const riffChunk = (type: string, body: Buffer): Buffer =>
  bytesOf(type, uintLE(body.length, 4), body, padding(body));

/** Only the extended layout holds metadata. Its first chunk repeats the size of the bitstream. */
function extendedChunks(webp: Buffer): Buffer {
  const chunks = webp.subarray(12);
  const type = chunks.toString("latin1", 0, 4);
  if (type === "VP8X") return Buffer.from(chunks);
  const bits = chunks.readUInt32LE(9);
  const [lastColumn, lastRow, hasAlpha] =
    type === "VP8L"
      ? [bits & 0x3fff, (bits >> 14) & 0x3fff, (bits >> 28) & 1]
      : [(chunks.readUInt16LE(14) & 0x3fff) - 1, (chunks.readUInt16LE(16) & 0x3fff) - 1, 0];
  const flags = uintLE(hasAlpha ? WEBP_FLAG.alpha : 0, 4);
  const header = bytesOf(flags, uintLE(lastColumn, 3), uintLE(lastRow, 3));
  return bytesOf(riffChunk("VP8X", header), chunks);
}

function embedInWebp(webp: Buffer, { exif, xmp }: Blocks): Buffer {
  const chunks = extendedChunks(webp);
  chunks[8] |= (exif ? WEBP_FLAG.exif : 0) | (xmp ? WEBP_FLAG.xmp : 0);
  return riffChunk(
    "RIFF",
    bytesOf("WEBP", chunks, exif && riffChunk("EXIF", exif), xmp && riffChunk("XMP ", xmp)),
  );
}

/** A decoder takes the packet's bytes for block lengths. Wherever it lands here, it reaches the end. */
const GIF_XMP_TRAILER = Buffer.of(1, ...Array.from({ length: 256 }, (_, at) => 255 - at), 0);

function embedInGif(gif: Buffer, { xmp }: Blocks): Buffer {
  if (!xmp) return gif;
  return bytesOf("GIF89a", gif.subarray(6, -1), GIF_XMP_ID, xmp, GIF_XMP_TRAILER, ";");
}

const EMBEDDERS: Record<Format, (file: Buffer, blocks: Blocks) => Buffer | Promise<Buffer>> = {
  jpeg: embedInJpeg,
  png: embedInPng,
  webp: embedInWebp,
  avif: embedInAvif,
  gif: embedInGif,
};

/** A block that the format cannot hold is left out. */
export const embed = (file: Buffer, format: Format, blocks: Blocks): Buffer | Promise<Buffer> =>
  blocks.exif || blocks.xmp || blocks.iptc ? EMBEDDERS[format](file, blocks) : file;
