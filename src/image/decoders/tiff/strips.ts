/** Finds the damage in a TIFF's strips or tiles that libtiff would draw. */
import { inflateSync } from "node:zlib";
import { systemCode } from "../../../basics/errors.ts";
import { type Directory, TAG } from "../../containers/tiff.ts";
import { corrupt, hasZeroRun, truncated, withoutZeroTail } from "../damage.ts";

const [LZW, OLD_JPEG, JPEG, PACKBITS] = [5, 6, 7, 32773];
const FAX = [2, 3, 4];
const DEFLATE = [8, 32946];
const JPEG_TABLES = 347;
/** Shared JPEG tables this long hold the standard Huffman codes, in which flat areas are not zeros. */
const MIN_HUFFMAN_TABLES = 280;
const MAX_STRIPS = 1 << 20;
const MAX_INFLATED_BYTES = 256 << 20;

export interface Strips {
  offsets: number[];
  lengths: number[];
  compression: number;
  hasStandardCodes: boolean;
}

/** Throws if some lie past the file's end. */
export function stripsOf(page: Directory, size: number): Strips {
  const isTiled = page.has(TAG.tileOffsets);
  const offsets = page.numbers(isTiled ? TAG.tileOffsets : TAG.stripOffsets, MAX_STRIPS);
  const lengths = page.numbers(isTiled ? TAG.tileByteCounts : TAG.stripByteCounts, MAX_STRIPS);
  const compression = page.number(TAG.compression) ?? 1;
  // Writers often overstate the last one's length, so libtiff is left to find whether that is whole.
  const isCut = (offset: number, index: number): boolean =>
    offset + (index < offsets.length - 1 ? lengths[index] : 0) > size;
  if (offsets.length === 0 ? compression !== OLD_JPEG : offsets.some(isCut)) throw truncated();
  const hasStandardCodes = (page.fields.get(JPEG_TABLES)?.length ?? 0) > MIN_HUFFMAN_TABLES;
  return { offsets, lengths, compression, hasStandardCodes };
}

/** libtiff stops once it has enough samples, which can be short of the checksum. */
function failsChecksum(strip: Buffer): boolean {
  try {
    inflateSync(strip, { maxOutputLength: MAX_INFLATED_BYTES });
    return false;
  } catch (error) {
    return systemCode(error) !== "ERR_BUFFER_TOO_LARGE";
  }
}

/** For a strip with a run of zeros. Zeros after its end can be padding. */
function isZeroed(strip: Buffer, { compression, hasStandardCodes }: Strips): boolean {
  if (DEFLATE.includes(compression)) return failsChecksum(strip);
  const data = withoutZeroTail(strip);
  if (compression === JPEG) return data.at(-1) !== 0xd9 || (hasStandardCodes && hasZeroRun(data));
  // These codings never write such a run.
  return compression === PACKBITS || ([LZW, ...FAX].includes(compression) && hasZeroRun(data));
}

export function checkStrips(strips: Strips, bytes: Buffer): void {
  if (strips.compression === 1 || !hasZeroRun(bytes)) return;
  // Strips can overlap, so a small file could otherwise ask for a long search.
  let budget = 2 * bytes.length;
  for (const [index, offset] of strips.offsets.entries()) {
    const strip = bytes.subarray(offset, offset + strips.lengths[index]);
    budget -= strip.length;
    if (budget < 0) return;
    if (hasZeroRun(strip) && isZeroed(strip, strips)) throw corrupt("TIFF");
  }
}
