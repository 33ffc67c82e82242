import { closeSync, constants, fstatSync, openSync, readSync, type Stats } from "node:fs";
import { reasonOf, ThumbsError } from "../model/errors.ts";
import { contentHasher, trustedTime } from "../model/hash.ts";
import type { Stamp } from "../model/types.ts";

/** Of a larger file only the head is read, and sharp streams the rest from disk. */
const MOST_IN_MEMORY = 64 << 20;
const HEAD_BYTES = 4 << 20;
const MOST_REUSED = 16 << 20;

/** Fresh memory costs a page fault for every 4 KB, so buffers pass from job to job. */
const spareBuffers: Buffer[] = [];

export class SourceFile {
  /** The whole file, or its head. Valid until `close`. */
  readonly bytes: Buffer;
  readonly size: number;
  private readonly buffer: Buffer;
  private readonly descriptor: number;
  private readonly opened: Stats;
  private readonly openedAt = Date.now();

  constructor(readonly path: string) {
    let descriptor: number | undefined;
    try {
      // Without O_NONBLOCK, opening a FIFO would wait for a writer.
      descriptor = this.descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
      this.opened = fstatSync(descriptor);
      this.size = this.opened.size;
      if (!this.opened.isFile()) throw new ThumbsError("NOT_A_FILE", "not a regular file");
      if (this.size === 0) throw new ThumbsError("EMPTY", "the file is empty");
      const length = this.size > MOST_IN_MEMORY ? HEAD_BYTES : this.size;
      const spare = spareBuffers.pop();
      this.buffer = spare && spare.length >= length ? spare : Buffer.allocUnsafeSlow(length);
      this.bytes = this.readAt(0, this.buffer.subarray(0, length));
    } catch (error) {
      if (descriptor !== undefined) closeSync(descriptor);
      if (error instanceof ThumbsError) throw error;
      throw new ThumbsError("UNREADABLE", `cannot read it: ${reasonOf(error)}`);
    }
  }

  get isWhole(): boolean {
    return this.size <= MOST_IN_MEMORY;
  }

  /** Call once the pixels are read, so that a change made meanwhile is seen. */
  stamp(): Stamp {
    const hasher = contentHasher();
    hasher.update(this.bytes);
    const piece = Buffer.allocUnsafe(this.isWhole ? 0 : HEAD_BYTES);
    for (let at = HEAD_BYTES; !this.isWhole && at < this.size; at += HEAD_BYTES) {
      hasher.update(this.readAt(at, piece));
    }
    const { size, mtimeMs, ctimeMs } = fstatSync(this.descriptor);
    if (size !== this.size || mtimeMs !== this.opened.mtimeMs || ctimeMs !== this.opened.ctimeMs) {
      return { bytes: this.size, mtime: -1, hash: "" };
    }
    return { bytes: size, mtime: trustedTime(mtimeMs, this.openedAt), hash: hasher.digest() };
  }

  close(): void {
    closeSync(this.descriptor);
    if (this.buffer.length <= MOST_REUSED) spareBuffers.push(this.buffer);
  }

  private readAt(position: number, into: Buffer): Buffer {
    let filled = 0;
    for (let count = -1; count !== 0 && filled < into.length; filled += count) {
      count = readSync(this.descriptor, into, filled, into.length - filled, position + filled);
    }
    return into.subarray(0, filled);
  }
}
