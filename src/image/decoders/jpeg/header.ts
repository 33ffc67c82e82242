/** What a JPEG says before its pixel data. */
import { type Colour, iccColour } from "../../colour/step.ts";
import { type Directory, firstDirectory, orientationOf, TAG } from "../../containers/tiff.ts";
import { exifColour } from "../../metadata/colour-marks.ts";
import type { SourceFile } from "../../source-file.ts";
import { truncated } from "../damage.ts";
import { JpegSegments } from "./segments.ts";

/** How the stored samples are to be shown. A container's word replaces the JPEG's own. */
export interface Overrides {
  /** As in EXIF, from 1 to 8. */
  orientation?: number;
  colour?: Colour;
  /** A pixel's width over its height. */
  pixelAspect?: number;
}

/** Has no `frame` if the header is malformed. */
export function readHeader(bytes: Buffer): JpegSegments {
  const header = new JpegSegments(bytes);
  if (!header.nextScan()) header.frame = undefined;
  return header;
}

/** Reads no more of a file than it takes. */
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

/** From the two resolutions, as a video frame or a fax has them. */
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
    // sharp converts CMYK itself.
    colour: frame?.components.length === 4 ? undefined : (given.colour ?? ownColour()),
    pixelAspect: given.pixelAspect ?? pixelAspectOf(jfif, tags),
  };
}
