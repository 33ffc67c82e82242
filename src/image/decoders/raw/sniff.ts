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

/** A colour filter array, and DNG's linear values. */
const SENSOR_PHOTOMETRICS = [32803, 34892];
/** Sony's, Samsung's, Nikon's, Kodak's and Pentax's. */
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
 * The directories of sensor data, the widest first. Some say nothing of their kind, as Sony's YCbCr,
 * but a TIFF picture would have pixels in its first directory.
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

/** Most RAW files are TIFFs whose first picture is a preview, which libvips would take for the photo. */
export function isRaw(head: Buffer, extension: string): boolean {
  if ([isCr3, isCrw, isRaf, isRw2, isOrf, isMrw, isX3f].some((test) => test(head))) return true;
  if (!isTiff(head)) return false;
  if (INPUT_FORMATS.raw.extensions.includes(extension) || isCr2(head)) return true;
  const first = firstDirectory(head);
  if (!first) return false;
  // The sensor's directory can lie beyond the head. The decoder passes on a TIFF that has none.
  const mayHideSensor =
    first.has(TAG.make) && first.has(TAG.subIfds) && (isReduced(first) || !hasPixels(first));
  return mayHideSensor || first.has(TAG.dngVersion) || directoriesOf(first).some(isSensorData);
}
