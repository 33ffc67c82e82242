/** Finds the damage in a TIFF's strips or tiles that libtiff would draw. */
import { type Directory, TAG } from "../../containers/tiff.ts";
import { corrupt, hasZeroRun, truncated, withoutZeroTail } from "../damage.ts";

const [LZW, JPEG, PACKBITS] = [5, 7, 32773];
/** The fax codings, LZW and PackBits never write a run of zeros. Deflate has a checksum. */
const NEVER_ZERO = [2, 3, 4, LZW, PACKBITS];
const JPEG_TABLES = 347;
/** Shared JPEG tables this long hold the standard Huffman codes, in which flat areas are not zeros. */
const MIN_HUFFMAN_TABLES = 280;
const MAX_STRIPS = 1 << 20;

/** `bytes` is the whole file, where that is in memory. */
export function checkStrips(page: Directory, size: number, bytes: Buffer | undefined): void {
  const isTiled = page.has(TAG.tileOffsets);
  const offsets = page.numbers(isTiled ? TAG.tileOffsets : TAG.stripOffsets, MAX_STRIPS);
  const lengths = page.numbers(isTiled ? TAG.tileByteCounts : TAG.stripByteCounts, MAX_STRIPS);
  const compression = page.number(TAG.compression) ?? 1;
  // Writers often overstate the last strip's length, and libtiff then finds out whether it is whole.
  const isCut = (offset: number, index: number): boolean =>
    offset + (lengths[index] ?? 0) * (index === offsets.length - 1 ? 0.5 : 1) > size;
  if (offsets.length === 0 && compression !== 6) throw truncated();
  if (offsets.some(isCut)) throw truncated();
  if (!bytes || !hasZeroRun(bytes)) return;

  const hasStandardCodes = (page.fields.get(JPEG_TABLES)?.length ?? 0) > MIN_HUFFMAN_TABLES;
  const isNeverZero =
    NEVER_ZERO.includes(compression) || (compression === JPEG && hasStandardCodes);
  // Strips can overlap, so a small file could otherwise ask for a long search.
  let budget = 2 * size;
  for (const [index, offset] of offsets.entries()) {
    const strip = bytes.subarray(offset, offset + lengths[index]);
    budget -= strip.length;
    if (budget < 0) return;
    const data = withoutZeroTail(strip);
    // Zeros after a strip's end can be padding. libtiff notices where they are not, but in JPEG.
    const lacksEnd = compression === JPEG && strip.length > 0 && data.at(-1) !== 0xd9;
    const isZeroed = isNeverZero && hasZeroRun(compression === PACKBITS ? strip : data);
    if (lacksEnd || isZeroed) throw corrupt("TIFF");
  }
}
