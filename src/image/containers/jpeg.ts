/** Finds the marker segments of a JPEG file (ITU-T T.81, annex B). */

export const MARKER = {
  baseline: 0xc0,
  progressive: 0xc2,
  dht: 0xc4,
  dac: 0xcc,
  lastFrame: 0xcf,
  rst0: 0xd0,
  soi: 0xd8,
  eoi: 0xd9,
  sos: 0xda,
  dqt: 0xdb,
  dri: 0xdd,
  app0: 0xe0,
  app1: 0xe1,
  app2: 0xe2,
  app13: 0xed,
  app14: 0xee,
};
export const XMP_ID = "http://ns.adobe.com/xap/1.0/\0";
export const PHOTOSHOP_ID = "Photoshop 3.0\0";

export interface JpegSegment {
  marker: number;
  /** The offset of the segment's marker. */
  start: number;
  /**
   * The offset after the segment, going by its stated length. In a truncated file it can be past
   * the end of the file.
   */
  end: number;
  body: Buffer;
}

/**
 * Returns the first segment at or after `from`, skipping pixel data, restart markers and stray
 * bytes.
 */
export function nextSegment(bytes: Buffer, from: number): JpegSegment | undefined {
  for (let at = bytes.indexOf(0xff, from); at >= 0; at = bytes.indexOf(0xff, at + 1)) {
    const marker = bytes[at + 1];
    if (!(marker >= MARKER.baseline) || marker === 0xff || (marker & 0xf8) === MARKER.rst0)
      continue;
    const isBare = marker === MARKER.soi || marker === MARKER.eoi;
    const end = at + 2 + (isBare ? 0 : Math.max(2, (bytes[at + 2] << 8) | bytes[at + 3]));
    return { marker, start: at, end, body: bytes.subarray(at + 4, end) };
  }
  return undefined;
}
