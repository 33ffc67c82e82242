/** Splits a GIF file into its blocks, without decoding any pixels. */

export const BLOCK = { extension: 0x21, image: 0x2c, trailer: 0x3b };
const SCREEN_BYTES = 13;
const IMAGE_BYTES = 10;
/**
 * The most zero bytes in a row that are skipped between blocks. Some programs write a block's
 * closing zero twice.
 */
const MAX_STRAY_ZEROS = 4;

const paletteBytes = (flags: number): number => (flags & 0x80 ? 6 << (flags & 7) : 0);

/**
 * Splits a GIF into its header and its image and extension blocks. `end` is the offset after the
 * last block. In a complete file, the trailer byte is at that offset.
 */
export function gifBlocks(gif: Buffer): { header: Buffer; blocks: Buffer[]; end: number } {
  const header = gif.subarray(0, SCREEN_BYTES + paletteBytes(gif[10]));
  const blocks: Buffer[] = [];
  for (let at = header.length, zeros = 0; ; at++) {
    const [start, kind] = [at, gif[at]];
    zeros = kind === 0 ? zeros + 1 : 0;
    if (kind === BLOCK.image || kind === BLOCK.extension) {
      at += kind === BLOCK.image ? IMAGE_BYTES + paletteBytes(gif[at + IMAGE_BYTES - 1]) + 1 : 2;
      while (gif[at]) at += gif[at] + 1;
      blocks.push(gif.subarray(start, at + 1));
    } else if (kind !== 0 || zeros > MAX_STRAY_ZEROS) return { header, blocks, end: at };
  }
}

export const isImage = (block: Buffer): boolean => block[0] === BLOCK.image;
export const isLoopCount = (block: Buffer): boolean =>
  block.toString("latin1", 3, 14) === "NETSCAPE2.0";

/** Whether the block holds the next frame's delay, disposal method and transparent colour. */
export const isGraphicControl = (block: Buffer): boolean =>
  block[0] === BLOCK.extension && block[1] === 0xf9;
