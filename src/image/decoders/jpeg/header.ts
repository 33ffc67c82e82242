/** Reads a JPEG's header: its size, orientation, colour space and pixel shape. */
import { type Colour, iccColour } from "../../colour/step.ts";
import { type Directory, firstDirectory, orientationOf, TAG } from "../../containers/tiff.ts";
import { exifColour } from "../../metadata/colour-marks.ts";
import type { SourceFile } from "../../source-file.ts";
import { truncated } from "../damage.ts";
import { JpegSegments } from "./segments.ts";

/**
 * How the picture is to be shown. If the JPEG is embedded in another file, such as a RAW file, that
 * file can supply these values. They then override the JPEG's own tags.
 */
export interface Overrides {
  /** As in EXIF, from 1 to 8. */
  orientation?: number;
  colour?: Colour;
  /** A pixel's width over its height. */
  pixelAspect?: number;
}

/** Reads the segments up to the first scan. If they are malformed, the result has no `frame`. */
export function readHeader(bytes: Buffer): JpegSegments {
  const header = new JpegSegments(bytes);
  if (!header.nextScan()) header.frame = undefined;
  return header;
}

/** Reads the header from a file, loading more of the file only as it is needed. */
export async function readFileHeader(file: SourceFile): Promise<JpegSegments> {
  let { bytes } = file;
  for (;;) {
    const header = readHeader(bytes);
    if (header.ending !== "eof") return header;
    const more = await file.read(bytes.length, bytes.length);
    if (more.length === 0) throw truncated();
    bytes = Buffer.concat([bytes, more]);
  }
}

/**
 * Returns a pixel's width divided by its height, from the EXIF resolution or else the JFIF density.
 * Pixels are not square if the horizontal and vertical resolutions differ, as in a fax or a video
 * frame.
 */
function pixelAspectOf(jfif: Buffer | undefined, exif: Directory | undefined): number {
  const stated = [exif?.number(TAG.xResolution), exif?.number(TAG.yResolution)];
  if (stated[0] && stated[1]) return stated[1] / stated[0];
  return jfif && jfif.length >= 7 ? jfif.readUInt16BE(5) / jfif.readUInt16BE(3) : 1;
}

export function appearanceOf(
  { exif, icc, jfif, frame }: JpegSegments,
  given: Overrides,
): Overrides {
  const tags = firstDirectory(exif);
  const ownColour = (): Colour | undefined =>
    iccColour(icc) ?? (frame?.components.length === 3 ? exifColour(tags) : undefined);
  return {
    orientation: given.orientation ?? orientationOf(tags),
    // Four components mean CMYK. Leave its colour space unset, because sharp converts CMYK itself.
    colour: frame?.components.length === 4 ? undefined : (given.colour ?? ownColour()),
    pixelAspect: given.pixelAspect ?? pixelAspectOf(jfif, tags),
  };
}
