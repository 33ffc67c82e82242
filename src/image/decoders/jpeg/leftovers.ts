/**
 * Detects damage from the bytes that are left after a scan's last block. Huffman data has no
 * checksum, and after a damaged spot a decoder soon finds valid codes again. So the only sign of
 * damage is that the data ends too early or too late. Some cameras leave harmless padding after the
 * last block, which must not be mistaken for damage.
 */
import { type Bitstream, peek } from "./bitstream.ts";
import { stepThrough } from "./block-index.ts";
import { codeIn, END_RUN, runOf } from "./huffman.ts";
import type { BlockSlot, ScanState } from "./reader.ts";
import { cycleOf } from "./steps.ts";

/**
 * Leftover data counts as long if it has at least this many bytes. Shorter leftovers can decode as
 * valid blocks by chance, so they are checked for extra blocks only if there is another sign of
 * damage.
 */
const LONG_BYTES = 32;

/**
 * The run of zeros that `firstZerosFrom` searches for. Such a run is rare in an undamaged file, so
 * it makes leftover bytes suspect. It does not prove damage by itself.
 */
const SHORT_ZERO_RUN = Buffer.alloc(12);

/**
 * Returns a function that gives the offset of the first run of zeros from `start`, or the file's
 * length if there is none. The search is slow, so it is put off until that function is first
 * called.
 */
export function firstZerosFrom(bytes: Buffer, start: number): () => number {
  let found: number | undefined;
  return () => {
    found ??= bytes.indexOf(SHORT_ZERO_RUN, start);
    return found < 0 ? bytes.length : found;
  };
}

/**
 * Whether these Huffman tables decode zero bits as blocks with no detail. If so, a flat area of an
 * undamaged picture can be stored as a run of zeros.
 */
export const zerosAreFlat = (slots: BlockSlot[]): boolean =>
  slots.every(({ acTable }) => runOf(codeIn(acTable, 0)) === END_RUN);

/**
 * Whether the remaining bits of the current byte are all ones, which is how an encoder pads the
 * last byte before a marker.
 */
function isPadded({ position }: Bitstream): boolean {
  return Math.clz32(~peek(position)) >= (-position & 7);
}

/**
 * Whether the bytes between the last block and the next marker show damage. This may advance the
 * stream.
 */
export function isDamageLeft(state: ScanState, mcusAcross: number): boolean {
  const { stream, canBeZeros } = state;
  const zeros = stream.position < 16 ? 0 : Math.clz32(peek(stream.position - 16));
  if (stream.bitsLeft < 8) return zeros >= 16 && !canBeZeros && stream.endsWithFile;
  stream.refill();
  const left = stream.nextBytes(LONG_BYTES);
  const isLong = left.length === LONG_BYTES;
  // The last block ended in zeros. Report damage unless the picture can be flat there, the last
  // byte is properly padded, and only a few bytes are left before a marker.
  if (zeros >= 24) return !canBeZeros || !isPadded(stream) || isLong || stream.endsWithFile;
  if (left.length > 1 && left.every((byte) => byte === left[0])) return false;

  const hasZeros = state.firstZeros() < stream.offset;
  const isSuspect = hasZeros || !isPadded(stream);
  if (!state.isSequential) return isSuspect;
  if (!isSuspect && !isLong) return false;
  // Leftovers that decode as more blocks are damage, unless they form whole rows and the data has
  // no run of zeros. Whole rows are left over when a tool has lowered the height in the header.
  const mcus = countMcus(state);
  return mcus > 0 && (mcus % mcusAcross !== 0 || hasZeros);
}

/**
 * Counts the MCUs (groups of blocks) in the leftover data. Returns 0 unless they decode and end
 * with proper padding.
 */
function countMcus({ stream, slots }: ScanState): number {
  const cycle = cycleOf(slots);
  for (let count = 1; ; count++) {
    stream.refill();
    for (let block = 0; block < slots.length; block++) {
      if (!stepThrough(stream, block % cycle) || stream.bitsLeft < 0) return 0;
    }
    if (stream.bitsLeft < 8 && isPadded(stream)) return count;
  }
}
