/**
 * Huffman data has no checksum, and decoding falls back into step after damage. What gives damage
 * away is the count of blocks: the data runs out early, or some is left over. But cameras also
 * leave padding and stray bytes after their last block, so what is left has to be looked at.
 */
import { type Bitstream, peek } from "./bitstream.ts";
import { stepThrough } from "./block-index.ts";
import { codeIn, END_RUN, runOf } from "./huffman.ts";
import type { BlockSlot, ScanState } from "./reader.ts";
import { cycleOf } from "./steps.ts";

/** Fewer bytes than this can look like blocks by chance. */
const LONG_BYTES = 32;

/** Rare in sound data, but no proof of damage on its own. */
const SHORT_ZERO_RUN = Buffer.alloc(12);

/** The search is slow, so it waits for a reason. */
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

/** Judges the bytes between the last block and the next marker. It may move the stream on. */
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
  // Whole rows are left where a file's height has been cut down in its header alone.
  const mcus = countMcus(state);
  return mcus > 0 && (mcus % mcusAcross !== 0 || hasZeros);
}

/** How many MCUs are left, or 0 unless they end just as a scan does. */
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
