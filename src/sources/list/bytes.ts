/**
 * Reads a list from a file, a named pipe or standard input, unzips it, and cuts it into blocks of
 * whole lines.
 */
import { constants, createReadStream, openSync, statSync } from "node:fs";
import { addAbortSignal, pipeline, type Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { ThumbsError } from "../../basics/errors.ts";

export type ByteBlocks = AsyncIterable<Buffer>;

const MAX_ROW_BYTES = 4_000_000;
const GZIP_SIGNATURE = Buffer.of(0x1f, 0x8b);
const [NUL, LF, CR] = [0, 10, 13];

export const badList = (reason: string): ThumbsError =>
  new ThumbsError("BAD_INPUT", `cannot read the list: ${reason}`);

export async function openList(file: string, signal: AbortSignal): Promise<ByteBlocks> {
  const stream = addAbortSignal(signal, file === "-" ? process.stdin : await openFile(file));
  const [head, blocks] = await peek(stream, ({ length }) => length >= GZIP_SIGNATURE.length);
  const isZipped = head.subarray(0, GZIP_SIGNATURE.length).equals(GZIP_SIGNATURE);
  // The callback can ignore errors, because `pipeline` also passes them to whoever reads the gunzip
  // stream.
  return isZipped ? pipeline(blocks, createGunzip(), () => {}) : blocks;
}

/**
 * Opens a file without blocking. A blocking read of a named pipe would tie up a thread that Ctrl-C
 * cannot free.
 */
async function openFile(file: string): Promise<Readable> {
  const stats = statSync(file);
  const fd = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK);
  if (stats.isFIFO()) return new (await import("node:net")).Socket({ fd, writable: false });
  const { isatty, ReadStream } = await import("node:tty");
  return isatty(fd) ? new ReadStream(fd) : createReadStream("", { fd });
}

/**
 * Reads ahead until `isEnough` returns true. Returns those bytes, and a stream that starts from the
 * beginning again.
 */
export async function peek(
  blocks: ByteBlocks,
  isEnough: (head: Buffer) => boolean,
): Promise<[head: Buffer, all: ByteBlocks]> {
  const iterator = blocks[Symbol.asyncIterator]();
  let head = Buffer.alloc(0);
  while (head.length <= MAX_ROW_BYTES && !isEnough(head)) {
    const next = await iterator.next();
    if (next.done) break;
    head = Buffer.concat([head, next.value]);
  }
  async function* all(): AsyncGenerator<Buffer> {
    yield head;
    yield* { [Symbol.asyncIterator]: () => iterator };
  }
  return [head, all()];
}

/** Regroups the bytes so that every block ends at the end of a line. */
export async function* wholeLines(
  blocks: ByteBlocks,
  isNulSeparated: boolean,
): AsyncGenerator<Buffer> {
  let rest = Buffer.alloc(0);
  for await (const block of blocks) {
    const bytes = Buffer.concat([rest, block]);
    // A CR in the last byte is not taken as a line end, because its LF may be in the next block.
    const last = isNulSeparated
      ? bytes.lastIndexOf(NUL)
      : Math.max(bytes.lastIndexOf(LF), bytes.subarray(0, -1).lastIndexOf(CR));
    rest = bytes.subarray(last + 1);
    if (last >= 0) yield bytes.subarray(0, last + 1);
    if (rest.length > MAX_ROW_BYTES) throw new Error(`a line is over ${MAX_ROW_BYTES} bytes long`);
  }
  if (rest.length > 0) yield rest;
}

/** Returns the offset just after the line break that follows `start`. */
export function endOfLine(bytes: Buffer, start: number): number {
  let at = start;
  while (at < bytes.length && bytes[at] !== LF && bytes[at] !== CR) at++;
  return Math.min(bytes.length, at + (bytes[at] === CR && bytes[at + 1] === LF ? 2 : 1));
}

export function* linesIn(bytes: Buffer): Generator<Buffer> {
  for (let start = 0, end = 0; start < bytes.length; start = end) {
    end = endOfLine(bytes, start);
    yield bytes.subarray(start, end);
  }
}
