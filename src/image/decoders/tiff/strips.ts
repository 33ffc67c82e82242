/** Detects cut or zeroed strips and tiles in a TIFF, which libtiff would draw without an error. */
import { inflateSync } from "node:zlib";
import { systemCode } from "../../../basics/errors.ts";
import { type Directory, TAG } from "../../containers/tiff.ts";
import { corrupt, hasZeroRun, truncated, withoutZeroTail } from "../damage.ts";

const [LZW, OLD_JPEG, JPEG, PACKBITS] = [5, 6, 7, 32773];
const FAX = [2, 3, 4];
const DEFLATE = [8, 32946];
const JPEG_TABLES = 347;
/**
 * If the JPEGTables tag is longer than this many bytes, it is assumed to hold the standard Huffman
 * codes. Those codes never produce a long run of zeros, even for a flat area. So in such a file, a
 * run of zeros inside a strip counts as damage.
 */
const MIN_HUFFMAN_TABLES = 280;
const MAX_STRIPS = 1 << 20;
const MAX_INFLATED_BYTES = 256 << 20;

export interface Strips {
  offsets: number[];
  lengths: number[];
  compression: number;
  hasStandardCodes: boolean;
}

/** Lists a page's strips or tiles. Throws if any of them lies past the end of the file. */
export function stripsOf(page: Directory, size: number): Strips {
  const isTiled = page.has(TAG.tileOffsets);
  const offsets = page.numbers(isTiled ? TAG.tileOffsets : TAG.stripOffsets, MAX_STRIPS);
  const lengths = page.numbers(isTiled ? TAG.tileByteCounts : TAG.stripByteCounts, MAX_STRIPS);
  const compression = page.number(TAG.compression) ?? 1;
  // Programs often overstate the last strip's length, so only its start is checked here. libtiff
  // checks the rest.
  const isCut = (offset: number, index: number): boolean =>
    offset + (index < offsets.length - 1 ? lengths[index] : 0) > size;
  if (offsets.length === 0 ? compression !== OLD_JPEG : offsets.some(isCut)) throw truncated();
  const hasStandardCodes = (page.fields.get(JPEG_TABLES)?.length ?? 0) > MIN_HUFFMAN_TABLES;
  return { offsets, lengths, compression, hasStandardCodes };
}

/**
 * Whether a Deflate strip is damaged, which is found by inflating all of it to verify its checksum.
 * libtiff stops once it has enough samples, and so may never reach the checksum.
 */
function failsChecksum(strip: Buffer): boolean {
  try {
    inflateSync(strip, { maxOutputLength: MAX_INFLATED_BYTES });
    return false;
  } catch (error) {
    return systemCode(error) !== "ERR_BUFFER_TOO_LARGE";
  }
}

/**
 * Given a strip that contains a long run of zeros, returns whether the zeros are damage. Zeros at
 * the end of a strip may be only padding.
 */
function isZeroed(strip: Buffer, { compression, hasStandardCodes }: Strips): boolean {
  if (DEFLATE.includes(compression)) return failsChecksum(strip);
  const data = withoutZeroTail(strip);
  if (compression === JPEG) return data.at(-1) !== 0xd9 || (hasStandardCodes && hasZeroRun(data));
  // PackBits, LZW and the fax codings never write a long run of zeros, so such a run is damage. For
  // LZW and fax, zeros at the end of the strip are allowed as padding.
  return compression === PACKBITS || ([LZW, ...FAX].includes(compression) && hasZeroRun(data));
}

export function checkStrips(strips: Strips, bytes: Buffer): void {
  if (strips.compression === 1 || !hasZeroRun(bytes)) return;
  // The work is capped, because a small file with many overlapping strips could otherwise take very
  // long to check.
  let budget = 2 * bytes.length;
  for (const [index, offset] of strips.offsets.entries()) {
    const strip = bytes.subarray(offset, offset + strips.lengths[index]);
    budget -= strip.length;
    if (budget < 0) return;
    if (hasZeroRun(strip) && isZeroed(strip, strips)) throw corrupt("TIFF");
  }
}
