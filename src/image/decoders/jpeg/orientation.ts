/** The start of a JPEG whose EXIF block holds one tag. */
const EXIF_ORIENTATION = Buffer.from(
  "ffd8" + // start of image
    "ffe10022457869660000" + // APP1, its length, and "Exif"
    "4d4d002a000000080001" + // a big-endian TIFF with one entry
    "011200030000000100000000" + // orientation, SHORT, one value
    "00000000",
  "hex",
);
const VALUE_AT = 31;

/**
 * A copy that libvips turns this way, since it reads only the first EXIF block. Asking sharp to
 * rotate instead would turn off its shrink-on-load.
 */
export function withOrientation(jpeg: Buffer, orientation: number): Buffer {
  const copy = Buffer.concat([EXIF_ORIENTATION, jpeg.subarray(2)]);
  copy[VALUE_AT] = orientation;
  return copy;
}
