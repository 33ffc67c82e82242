/** The metadata of JPEG 2000 files and of GIFs, which their decoders pass over. */
import { findBox } from "../containers/boxes.ts";
import type { Blocks } from "./blocks.ts";

/** The UUID of EXIF's box spells "JpgTiffExif->JP2". */
const JP2_EXIF = "4a706754696666457869662d3e4a5032";
export const XMP_UUID = "be7acfcb97a942e89c71999491e3afac";

export const metadataOfJp2 = (jp2: Buffer): Blocks => ({
  exif: findBox(jp2, JP2_EXIF),
  xmp: findBox(jp2, XMP_UUID),
});

export const GIF_XMP_ID = "!\xff\x0bXMP DataXMP";

/** The packet is not cut into blocks. It runs up to a trailer that starts with the bytes 1 and 255. */
export function metadataOfGif(gif: Buffer): Blocks {
  const at = gif.indexOf(GIF_XMP_ID, "latin1");
  const end = at < 0 ? -1 : gif.indexOf("\x01\xff", at, "latin1");
  return end < 0 ? {} : { xmp: gif.subarray(at + GIF_XMP_ID.length, end) };
}
