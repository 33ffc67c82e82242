/** What a file gives away, or asks of a browser, when it is published as it is. It loads no codec. */
import { statSync } from "node:fs";
import { readHead } from "../basics/files.ts";
import { type Directory, firstDirectory, orientationOf, TAG } from "./containers/tiff.ts";
import { decoderByContent } from "./decoders/table.ts";

export interface Original {
  format?: string;
  hasLocation: boolean;
  /** Why a browser would not show an output as it shows this. */
  difference?: string;
}

/** A JPEG has its metadata first. Other formats may have it last. */
const [HEAD_BYTES, MAX_READ_BYTES] = [1 << 17, 1 << 26];
const GPS_LATITUDE = 2;
/** A file has one EXIF block, and its previews may have their own. */
const MAX_BLOCKS = 8;

/** Every container keeps EXIF as a plain TIFF, which its header gives away. */
function exifBlocksIn(file: Buffer): Directory[] {
  return ["II*\0", "MM\0*"].flatMap((header) => {
    const starts = [];
    let at = file.indexOf(header);
    for (; at >= 0 && starts.length < MAX_BLOCKS; at = file.indexOf(header, at + 1))
      starts.push(at);
    return starts.flatMap((start) => firstDirectory(file.subarray(start)) ?? []);
  });
}

function differenceOf(
  bytes: Buffer,
  format: string | undefined,
  exif: Directory[],
): string | undefined {
  const isApng = format === "png" && bytes.includes("\0\0\0\x08acTL");
  if (isApng || bytes.toString("latin1", 4, 12) === "ftypavis") return "an animated PNG or AVIF";
  if ((format === "png" || format === "webp") && exif.some((block) => orientationOf(block) > 1))
    return "an orientation that not all browsers follow";
  return format === "svg" ? "not a raster picture" : undefined;
}

export function inspectOriginal(file: string): Original {
  const head = readHead(file, HEAD_BYTES);
  const format = decoderByContent(head, file)?.name;
  const isEnough = format === "jpeg" || head.length < HEAD_BYTES;
  const bytes = isEnough ? head : readHead(file, Math.min(statSync(file).size, MAX_READ_BYTES));
  const exif = exifBlocksIn(bytes);
  // A camera that had no fix writes zeros.
  const hasLocation =
    exif.some((block) => block.child(TAG.gps)?.numbers(GPS_LATITUDE).some(Boolean)) ||
    bytes.includes(":GPSLatitude");
  return { format, hasLocation, difference: differenceOf(bytes, format, exif) };
}
