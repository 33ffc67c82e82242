import { closeSync, constants, fstatSync, openSync, read as readAsync, type Stats } from "node:fs";
import { promisify } from "node:util";
import { ThumbsError, unreadable } from "../model/errors.ts";
import { contentHasher, trustedTime } from "../model/hash.ts";
import type { Stamp } from "../model/types.ts";

/** Of a larger file only the head is read, and sharp streams the rest from disk. */
const MOST_IN_MEMORY = 64 << 20;
const HEAD_BYTES = 4 << 20;
const MOST_REUSED = 16 << 20;

/** Fresh memory costs a page fault for every 4 KB, so buffers pass from job to job. */
const spareBuffers: Buffer[] = [];

const read = promisify(readAsync);

export class SourceFile {
  /** The whole file, or its head, once it is loaded. Valid until `close`. */
  bytes: Buffer = Buffer.alloc(0);
  size = 0;
  private buffer?: Buffer;
  private descriptor = -1;
  private opened?: Stats;
  private readonly openedAt = Date.now();

  constructor(readonly path: string) {}

  /** The read leaves the thread free, so that a slow disk holds up no other job. */
  async load(): Promise<void> {
    try {
      // Without O_NONBLOCK, opening a FIFO would wait for a writer.
      this.descriptor = openSync(this.path, constants.O_RDONLY | constants.O_NONBLOCK);
      this.opened = fstatSync(this.descriptor);
      this.size = this.opened.size;
      if (!this.opened.isFile()) throw new ThumbsError("NOT_A_FILE", "not a regular file");
      if (this.size === 0) throw new ThumbsError("EMPTY", "the file is empty");
      const length = this.isWhole ? this.size : HEAD_BYTES;
      const spare = spareBuffers.pop();
      this.buffer = spare && spare.length >= length ? spare : Buffer.allocUnsafeSlow(length);
      this.bytes = await this.readAt(0, this.buffer.subarray(0, length));
    } catch (error) {
      throw unreadable(error);
    }
  }

  get isWhole(): boolean {
    return this.size <= MOST_IN_MEMORY;
  }

  /** Hashes the file while `decoding` reads it, and then looks for a change made meanwhile. */
  async stampDuring(decoding: Promise<unknown>): Promise<Stamp> {
    const hashing = this.hash();
    // Both need the file open, even when the other has failed.
    await Promise.allSettled([decoding, hashing]);
    const hash = await hashing;
    const { size, mtimeMs, ctimeMs } = fstatSync(this.descriptor);
    if (size !== this.size || mtimeMs !== this.opened?.mtimeMs || ctimeMs !== this.opened.ctimeMs) {
      return { bytes: this.size, mtime: -1, hash: "" };
    }
    return { bytes: size, mtime: trustedTime(mtimeMs, this.openedAt), hash };
  }

  close(): void {
    if (this.descriptor >= 0) closeSync(this.descriptor);
    if (this.buffer && this.buffer.length <= MOST_REUSED) spareBuffers.push(this.buffer);
  }

  private async hash(): Promise<string> {
    const hasher = contentHasher();
    hasher.update(this.bytes);
    const piece = Buffer.allocUnsafe(this.isWhole ? 0 : HEAD_BYTES);
    for (let at = HEAD_BYTES; !this.isWhole && at < this.size; at += HEAD_BYTES) {
      hasher.update(await this.readAt(at, piece));
    }
    return hasher.digest();
  }

  private async readAt(position: number, into: Buffer): Promise<Buffer> {
    let filled = 0;
    for (let count = -1; count !== 0 && filled < into.length; filled += count) {
      count = (await read(this.descriptor, into, filled, into.length - filled, position + filled))
        .bytesRead;
    }
    return into.subarray(0, filled);
  }
}
