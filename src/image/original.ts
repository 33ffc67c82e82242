/**
 * Inspects an original picture file for `thumbs html`: its format, whether it holds a location, and
 * how a browser would show it. This module loads no codec.
 */
import { statSync } from "node:fs";
import { readHead } from "../basics/files.ts";
import type { Dimensions } from "../plan/geometry.ts";
import { type Directory, firstDirectory, orientationOf, TAG } from "./containers/tiff.ts";
import { decoderByContent } from "./decoders/table.ts";

export interface OriginalFacts {
  format?: string;
  /** Whether it is stored without loss, as diagrams and screenshots are. */
  isGraphic: boolean;
  /** Whether its metadata says where it was taken. */
  hasLocation: boolean;
  /** The size and resolution that its EXIF block states, if the resolution is not 72 dpi. */
  exifSize?: Dimensions & { dpiX: number; dpiY: number };
  /**
   * The reason, if any, why a converted copy would not look the same as the original in a browser.
   * The run's summary prints this text.
   */
  difference?: string;
}

/**
 * `HEAD_BYTES` is how much of a JPEG is read, since its metadata is at the start. Other formats may
 * have their metadata at the end, so they are read whole, up to `MAX_READ_BYTES`.
 */
const [HEAD_BYTES, MAX_READ_BYTES] = [1 << 17, 1 << 26];
const GPS_LATITUDE = 2;
/**
 * The most EXIF blocks to look for, in each byte order. A file has one block of its own, and each
 * embedded preview may have another.
 */
const MAX_BLOCKS = 8;
/** To a browser, a picture of this resolution has one pixel for each CSS pixel. */
const CSS_DPI = 72;
const LOSSLESS_FORMATS = ["png", "gif", "bmp", "ico"];

/**
 * Returns the first directory of each EXIF block in the file. Every format stores EXIF as a small
 * TIFF file, so the blocks are found by searching for the TIFF header.
 */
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

function exifSizeOf(exif: Directory | undefined): OriginalFacts["exifSize"] {
  const [dpiX, dpiY] = [TAG.xResolution, TAG.yResolution].map((tag) => exif?.number(tag));
  const details = exif?.child(TAG.exif);
  const [width, height] = [TAG.pixelWidth, TAG.pixelHeight].map((tag) => details?.number(tag));
  if (!dpiX || !dpiY || !width || !height) return undefined;
  return dpiX === CSS_DPI && dpiY === CSS_DPI ? undefined : { width, height, dpiX, dpiY };
}

/**
 * Whether a browser shows the picture at the size that its EXIF block states, instead of at its
 * size in pixels. The HTML standard requires this when the stated size equals the pixel size scaled
 * to 72 dpi. For example, 1200 px at 144 dpi is shown at 600 px, if EXIF states 600.
 */
export function changesSize({ exifSize }: Partial<OriginalFacts>, pixels: Dimensions): boolean {
  if (!exifSize) return false;
  const agrees = (width: number, height: number): boolean =>
    Math.abs((width * CSS_DPI) / exifSize.dpiX - exifSize.width) <= 1 &&
    Math.abs((height * CSS_DPI) / exifSize.dpiY - exifSize.height) <= 1;
  // Try width and height both ways round, because the picture may have been turned upright since it
  // was stored.
  return agrees(pixels.width, pixels.height) || agrees(pixels.height, pixels.width);
}

export function inspectOriginal(file: string): OriginalFacts {
  const head = readHead(file, HEAD_BYTES);
  const format = decoderByContent(head, file)?.name;
  const isEnough = format === "jpeg" || head.length < HEAD_BYTES;
  const bytes = isEnough ? head : readHead(file, Math.min(statSync(file).size, MAX_READ_BYTES));
  const exif = exifBlocksIn(bytes);
  // A latitude of all zeros does not count, because a camera writes zeros when it does not know its
  // position.
  const hasLocation =
    exif.some((block) => block.child(TAG.gps)?.numbers(GPS_LATITUDE).some(Boolean)) ||
    bytes.includes(":GPSLatitude");
  const isLosslessWebp = format === "webp" && bytes.includes("VP8L");
  return {
    format,
    isGraphic: isLosslessWebp || LOSSLESS_FORMATS.includes(format ?? ""),
    hasLocation,
    exifSize: exifSizeOf(exif[0]),
    difference: differenceOf(bytes, format, exif),
  };
}
