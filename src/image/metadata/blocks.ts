/** Metadata as it is stored: a TIFF, an XMP packet and IPTC's datasets. */
export interface Blocks {
  exif?: Buffer;
  xmp?: Buffer;
  iptc?: Buffer;
}
