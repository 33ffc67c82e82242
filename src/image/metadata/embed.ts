/** Adds metadata to an encoded picture that has none. */
import type { Format } from "../../plan/formats.ts";
import { bytesOf, paddingOf, uintBE, uintLE } from "../containers/bytes.ts";
import { MARKER, PHOTOSHOP_ID, XMP_ID } from "../containers/jpeg.ts";
import { pngChunk } from "../containers/png.ts";
import { EXIF_ID } from "../containers/tiff.ts";
import { FLAG, isLosslessWithAlpha, sizeOf, webpChunks, writeWebp } from "../containers/webp.ts";
import type { Blocks } from "./blocks.ts";
import { embedInAvif } from "./embed-avif.ts";
import { GIF_XMP_ID } from "./extract.ts";
import { IPTC_RESOURCE } from "./iptc.ts";

/**
 * The most bytes of metadata put in one JPEG segment: its 65,533 bytes, less up to 29 for the
 * prefix that names the kind of metadata, rounded down.
 */
export const MAX_JPEG_BLOCK = 65_500;

const insert = (file: Buffer, at: number, ...parts: (Buffer | undefined)[]): Buffer =>
  bytesOf(file.subarray(0, at), ...parts, file.subarray(at));

function embedInJpeg(jpeg: Buffer, { exif, xmp, iptc }: Blocks): Buffer {
  const segment = (marker: number, body: Buffer): Buffer =>
    bytesOf(Buffer.of(0xff, marker), uintBE(body.length + 2, 2), body);
  const resource = iptc && [IPTC_RESOURCE, "\0\0", uintBE(iptc.length, 4), iptc, paddingOf(iptc)];
  return insert(
    jpeg,
    // Insert the metadata after the JFIF segment, if there is one, because that segment has to stay
    // first.
    jpeg[3] === MARKER.app0 ? 4 + jpeg.readUInt16BE(4) : 2,
    exif && segment(MARKER.app1, bytesOf(EXIF_ID, exif)),
    xmp && segment(MARKER.app1, bytesOf(XMP_ID, xmp)),
    resource && segment(MARKER.app13, bytesOf(PHOTOSHOP_ID, ...resource)),
  );
}

const PNG_HEADER_END = 33;

function embedInPng(png: Buffer, { exif, xmp }: Blocks): Buffer {
  return insert(
    png,
    PNG_HEADER_END,
    exif && pngChunk("eXIf", exif),
    // The zero bytes say that the text is not compressed and has no language tag.
    xmp && pngChunk("iTXt", bytesOf("XML:com.adobe.xmp\0\0\0\0\0", xmp)),
  );
}

function embedInWebp(webp: Buffer, { exif, xmp }: Blocks): Buffer {
  const { chunks } = webpChunks(webp);
  const [first] = chunks;
  // A WebP can hold metadata only in the extended layout, which starts with a VP8X chunk that
  // repeats the picture's size.
  if (first.type !== "VP8X") {
    const { width, height } = sizeOf(first);
    const flags = uintLE(isLosslessWithAlpha(first) ? FLAG.alpha : 0, 4);
    chunks.unshift({
      type: "VP8X",
      data: bytesOf(flags, uintLE(width - 1, 3), uintLE(height - 1, 3)),
    });
  }
  if (exif) chunks.push({ type: "EXIF", data: exif });
  if (xmp) chunks.push({ type: "XMP ", data: xmp });
  return writeWebp(chunks, (flags) => flags | (exif ? FLAG.exif : 0) | (xmp ? FLAG.xmp : 0));
}

/**
 * The trailer that follows the XMP packet in a GIF. A decoder that does not know XMP takes the
 * packet's bytes for block lengths, and jumps through them. The trailer's bytes count down, so that
 * a jump to any of them leads on to the trailer's end.
 */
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

/** Adds the metadata blocks to an encoded file. A block that the format cannot hold is left out. */
export const embed = (file: Buffer, format: Format, blocks: Blocks): Buffer | Promise<Buffer> =>
  blocks.exif || blocks.xmp || blocks.iptc ? EMBEDDERS[format](file, blocks) : file;
