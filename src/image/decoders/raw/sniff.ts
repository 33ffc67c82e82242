import { INPUT_FORMATS } from "../../../plan/input-formats.ts";
import { type Directory, firstDirectory, TAG } from "../../containers/tiff.ts";
import { brandsOf, startsWith } from "../signatures.ts";

export const isCr3 = (head: Buffer): boolean => brandsOf(head).startsWith("crx ");
export const isCrw = startsWith("II\x1a\0\0\0HEAPCCDR");
export const isRaf = startsWith("FUJIFILMCCD-RAW");
export const isRw2 = startsWith("IIU\0");
export const isOrf = startsWith("IIRO", "IIRS", "MMOR");
export const isMrw = startsWith("\0MRM");
export const isX3f = startsWith("FOVb");
export const isCr2 = (head: Buffer): boolean => head.toString("latin1", 8, 11) === "CR\x02";
const isTiff = startsWith("II*\0", "MM\0*");

/**
 * The values of TIFF's photometric tag that mean sensor data: a colour filter array, and linear
 * DNG.
 */
const SENSOR_PHOTOMETRICS = [32803, 34892];
/**
 * The values of TIFF's compression tag that Sony, Samsung, Nikon, Kodak and Pentax use for sensor
 * data.
 */
const SENSOR_COMPRESSIONS = [32766, 32767, 32769, 32770, 32771, 32772, 34713, 65000, 65535];

export const isSensorData = (directory: Directory): boolean =>
  (directory.has(TAG.cfaPattern) && !directory.has(TAG.photometric)) ||
  SENSOR_PHOTOMETRICS.includes(directory.number(TAG.photometric) ?? 0) ||
  SENSOR_COMPRESSIONS.includes(directory.number(TAG.compression) ?? 0);

export const directoriesOf = (first: Directory): Directory[] =>
  first.chain().flatMap((one) => [one, ...one.children(TAG.subIfds)]);

const hasPixels = (directory: Directory): boolean =>
  directory.has(TAG.stripOffsets) || directory.has(TAG.tileOffsets);
export const isReduced = (directory: Directory): boolean => directory.number(TAG.subfileType) === 1;

/**
 * Returns the TIFF directories that hold sensor data, the widest first. Usually a tag identifies
 * them, but some kinds of sensor data, such as Sony's YCbCr, have no such tag. To find those, this
 * falls back to every full-size directory. The fallback applies only if the first directory has no
 * pixels, which rules out ordinary TIFFs.
 */
export function sensorsOf(first: Directory): Directory[] {
  const width = (directory: Directory): number => directory.number(TAG.width) ?? 0;
  const all = directoriesOf(first).filter(hasPixels);
  const marked = all.filter(isSensorData);
  const sensors =
    marked.length > 0 || hasPixels(first)
      ? marked
      : all.filter((one) => !isReduced(one) && width(one) > 0);
  return sensors.sort((a, b) => width(b) - width(a));
}

/**
 * Whether a file is camera RAW. Most RAW files are also valid TIFFs whose first picture is a small
 * preview, so they must be recognised before the TIFF decoder takes that preview for the photo.
 */
export function isRaw(head: Buffer, extension: string): boolean {
  if ([isCr3, isCrw, isRaf, isRw2, isOrf, isMrw, isX3f].some((test) => test(head))) return true;
  if (!isTiff(head)) return false;
  if (INPUT_FORMATS.raw.extensions.includes(extension) || isCr2(head)) return true;
  const first = firstDirectory(head);
  if (!first) return false;
  // The directory with the sensor data may lie beyond `head`, so also accept a file that only looks
  // likely to be RAW. If it has no sensor data after all, the RAW decoder hands it to the TIFF
  // decoder.
  const mayHideSensor =
    first.has(TAG.make) && first.has(TAG.subIfds) && (isReduced(first) || !hasPixels(first));
  return mayHideSensor || first.has(TAG.dngVersion) || directoriesOf(first).some(isSensorData);
}
