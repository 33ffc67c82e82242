/**
 * A picture's raw metadata: EXIF (which has the layout of a TIFF file), an XMP packet, and IPTC
 * datasets.
 */
export interface Blocks {
  exif?: Buffer;
  xmp?: Buffer;
  iptc?: Buffer;
}
