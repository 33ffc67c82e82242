/** PDFium draws what it can of a damaged file and says nothing, which often makes a blank page. */
import { inflateSync } from "node:zlib";
import type { ReadBytes } from "../../containers/tiff.ts";
import { hasZeroRun } from "../damage.ts";

/** A part of the file that PDFium has asked for. It reads each stream in one piece. */
export interface Block {
  offset: number;
  bytes: Buffer;
  isStream: boolean;
}

/** Mailers and servers append less than this. */
const TAIL_BYTES = 1 << 20;
/** A larger stream is a picture, and inflating that again would double the page's time. */
const MAX_ALWAYS_CHECKED = 128 << 10;
const MAX_INFLATED = 256 << 20;

export function blockAt(read: ReadBytes, offset: number, length: number): Block {
  const before = read(Math.max(0, offset - 12), Math.min(offset, 12)).toString("latin1");
  return {
    offset,
    bytes: read(offset, length),
    isStream: /(?<!end)stream(\r\n|\n|\r)$/.test(before),
  };
}

/** Every revision of a file ends with `%%EOF`, after its objects. */
export function lacksEnd(read: ReadBytes, size: number): boolean {
  const tail = read(Math.max(0, size - TAIL_BYTES), TAIL_BYTES);
  return tail.lastIndexOf("%%EOF") <= tail.lastIndexOf("endobj");
}

/** RFC 1950's header, with the usual method. */
const isZlib = (bytes: Buffer): boolean =>
  bytes.length > 2 && (bytes[0] & 0x8f) === 8 && bytes.readUInt16BE(0) % 31 === 0;

function isDamagedStream({ offset, bytes }: Block, read: ReadBytes): boolean {
  const hasZeros = hasZeroRun(bytes);
  if (!hasZeros && (bytes.length > MAX_ALWAYS_CHECKED || !isZlib(bytes))) return false;
  const before = read(Math.max(0, offset - 1024), Math.min(offset, 1024)).toString("latin1");
  if (!/\/Filter[\s[]*\/FlateDecode/.test(before.slice(before.lastIndexOf("obj") + 1)))
    return false;
  try {
    inflateSync(bytes, { maxOutputLength: MAX_INFLATED });
    return false;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    // Some writers leave a stream unfinished, which loses nothing.
    return code === "Z_DATA_ERROR" || (hasZeros && code === "Z_BUF_ERROR");
  }
}

/** Whether something that the page needs is garbled, or is zeros as after a failed copy. */
export const isDamaged = (block: Block, read: ReadBytes, isEncrypted: boolean): boolean =>
  block.isStream
    ? !isEncrypted && isDamagedStream(block, read)
    : hasZeroRun(block.bytes.subarray(0, 256));
