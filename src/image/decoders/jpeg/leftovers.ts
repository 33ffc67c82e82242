/**
 * Detects damage from what is left after a scan's last block. Huffman data has no checksum, and a
 * decoder soon falls back into step after damage, so the only sign is that the data ends too early
 * or too late. Some cameras also leave harmless padding there, which has to be told apart.
 */
import { type Bitstream, peek } from "./bitstream.ts";
import { stepThrough } from "./block-index.ts";
import { codeIn, END_RUN, runOf } from "./huffman.ts";
import type { BlockSlot, ScanState } from "./reader.ts";
import { cycleOf } from "./steps.ts";

/** Fewer bytes than this can look like blocks by chance. */
const LONG_BYTES = 32;

/** A run of zeros this long is rare in an undamaged file, but does not prove damage by itself. */
const SHORT_ZERO_RUN = Buffer.alloc(12);

/**
 * Returns a function that finds the first run of zeros. The search is slow, so it runs only on
 * demand.
 */
export function firstZerosFrom(bytes: Buffer, start: number): () => number {
  let found: number | undefined;
  return () => {
    found ??= bytes.indexOf(SHORT_ZERO_RUN, start);
    return found < 0 ? bytes.length : found;
  };
}

/** Whether zero bits decode as empty blocks, so that a flat picture can be a run of zeros. */
export const zerosAreFlat = (slots: BlockSlot[]): boolean =>
  slots.every(({ acTable }) => runOf(codeIn(acTable, 0)) === END_RUN);

/** Whether the bits up to the next byte are ones, as an encoder leaves them. */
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
  // A flat picture can end in zeros, and a few more before its end marker may be padding.
  if (zeros >= 24) return !canBeZeros || !isPadded(stream) || isLong || stream.endsWithFile;
  if (left.length > 1 && left.every((byte) => byte === left[0])) return false;

  const hasZeros = state.firstZeros() < stream.offset;
  const isSuspect = hasZeros || !isPadded(stream);
  if (!state.isSequential) return isSuspect;
  if (!isSuspect && !isLong) return false;
  // Whole rows of blocks are left over if a tool has lowered the height in the header, which is not
  // damage.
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
