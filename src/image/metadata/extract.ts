/**
 * Finds the metadata in JPEG 2000, JPEG XL and GIF files, since their decoders do not return it.
 */

import { brotliDecompressSync } from "node:zlib";
import { attempt } from "../../basics/files.ts";
import { boxesIn, findBox } from "../containers/boxes.ts";
import type { Blocks } from "./blocks.ts";

/** The UUID of the box that holds EXIF in a JPEG 2000 file. Its bytes spell "JpgTiffExif->JP2". */
const JP2_EXIF = "4a706754696666457869662d3e4a5032";
export const XMP_UUID = "be7acfcb97a942e89c71999491e3afac";

const MAX_INFLATED_BYTES = 4 << 20;

/**
 * Returns the content of a JPEG XL box. The box may be wrapped in a `brob` box, which holds the
 * real type and then the content in Brotli.
 */
function inflatedBox(file: Buffer, wanted: string): Buffer | undefined {
  for (const { type, body } of boxesIn(file)) {
    if (type === wanted) return body;
    if (type !== "brob" || body.toString("latin1", 0, 4) !== wanted) continue;
    // If decompression fails, return undefined, so that damaged metadata does not fail the whole
    // picture.
    return attempt(() =>
      brotliDecompressSync(body.subarray(4), { maxOutputLength: MAX_INFLATED_BYTES }),
    );
  }
  return undefined;
}

/** Returns the EXIF and XMP of a JPEG 2000 or JPEG XL file. */
export function metadataOfBoxes(file: Buffer): Blocks {
  // JPEG XL's EXIF starts with the offset of its TIFF header.
  const exif = inflatedBox(file, "Exif");
  return {
    exif:
      exif && exif.length > 4 ? exif.subarray(4 + exif.readUInt32BE()) : findBox(file, JP2_EXIF),
    xmp: findBox(file, XMP_UUID) ?? inflatedBox(file, "xml "),
  };
}

export const GIF_XMP_ID = "!\xff\x0bXMP DataXMP";

/**
 * Returns a GIF's XMP packet. Unlike other GIF data, it is not split into blocks: it runs up to a
 * trailer that starts with the bytes 1 and 255.
 */
export function metadataOfGif(gif: Buffer): Blocks {
  const at = gif.indexOf(GIF_XMP_ID, "latin1");
  const end = at < 0 ? -1 : gif.indexOf("\x01\xff", at, "latin1");
  return end < 0 ? {} : { xmp: gif.subarray(at + GIF_XMP_ID.length, end) };
}
