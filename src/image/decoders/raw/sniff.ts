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
const SENSOR_COMPRESSIONS = [32767, 32770, 32772, 34713, 65000, 65535];

export const isSensorData = (directory: Directory): boolean =>
  SENSOR_PHOTOMETRICS.includes(directory.number(TAG.photometric) ?? 0) ||
  SENSOR_COMPRESSIONS.includes(directory.number(TAG.compression) ?? 0);

export const directoriesOf = (first: Directory): Directory[] =>
  first.chain().flatMap((one) => [one, ...one.children(TAG.subIfds)]);

/** Most RAW files are TIFFs whose first picture is a preview, which libvips would take for the photo. */
export function isRaw(head: Buffer, extension: string): boolean {
  if ([isCr3, isCrw, isRaf, isRw2, isOrf, isMrw, isX3f].some((test) => test(head))) return true;
  if (!isTiff(head)) return false;
  if (INPUT_FORMATS.raw.extensions.includes(extension) || isCr2(head)) return true;
  const first = firstDirectory(head);
  if (!first) return false;
  // The sensor's directory can lie beyond the head. The decoder passes on a TIFF that has none.
  const mayHideSensor =
    first.has(TAG.make) && first.number(TAG.subfileType) === 1 && first.has(TAG.subIfds);
  return mayHideSensor || first.has(TAG.dngVersion) || directoriesOf(first).some(isSensorData);
}
