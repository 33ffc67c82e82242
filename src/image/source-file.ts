import { closeSync, constants, fstatSync, openSync, read as readAsync, type Stats } from "node:fs";
import { promisify } from "node:util";
import { ThumbsError, unreadable } from "../basics/errors.ts";
import { type Content, contentHasher, hashOfParts, type Range } from "../basics/stamp.ts";

/** A larger file is not loaded unasked, so that sharp can stream it from disk. */
const MAX_IN_MEMORY = 64 << 20;
const HEAD_BYTES = 64 << 10;
const MAX_REUSED = 16 << 20;

/** Fresh memory costs page faults and garbage collections, so buffers pass from job to job. */
const spareBuffers: Buffer[] = [];

/** The smallest spare that will do. A new one replaces a spare, which bounds their number. */
function takeBuffer(size: number): Buffer {
  spareBuffers.sort((a, b) => a.length - b.length);
  const index = spareBuffers.findIndex(({ length }) => length >= size);
  const [spare] = spareBuffers.splice(index, 1);
  return index >= 0 ? spare : Buffer.allocUnsafeSlow(size);
}

const read = promisify(readAsync);

/**
 * A source, open for reading. If a decoder takes parts of it through `read`, then those parts and
 * the head are all that its hash covers, since nothing else can have reached the picture.
 */
export class SourceFile {
  /** The whole file, or its head, once it is loaded. Valid until `close`. */
  bytes: Buffer = Buffer.alloc(0);
  size = 0;
  private readonly readTimes: number[] = [];
  private isLoadedWhole = false;
  private readonly borrowed: Buffer[] = [];
  private descriptor = -1;
  private opened?: Stats;
  private readonly parts = new Map<string, { offset: number; bytes: Promise<Buffer> }>();

  constructor(readonly path: string) {}

  /** The read leaves the thread free, so that a slow disk holds up no other job. */
  async load(wanted: "head" | "whole" = "whole"): Promise<void> {
    try {
      // Without O_NONBLOCK, opening a FIFO would wait for a writer.
      this.descriptor = openSync(this.path, constants.O_RDONLY | constants.O_NONBLOCK);
      this.opened = fstatSync(this.descriptor);
    } catch (error) {
      throw unreadable(error);
    }
    this.size = this.opened.size;
    if (!this.opened.isFile()) throw new ThumbsError("NOT_A_FILE", "not a regular file");
    if (this.size === 0) throw new ThumbsError("EMPTY", "the file is empty");
    if (wanted === "whole" && this.fitsInMemory) await this.whole();
    else this.bytes = await this.readAt(0, Buffer.allocUnsafe(Math.min(this.size, HEAD_BYTES)));
  }

  /** A read also waits for this thread's other jobs, so the quickest shows the storage's own delay. */
  get readMs(): number {
    return this.readTimes.length * this.readTimes.reduce((a, b) => Math.min(a, b));
  }

  get fitsInMemory(): boolean {
    return this.size <= MAX_IN_MEMORY;
  }

  get isInMemory(): boolean {
    return this.isLoadedWhole || this.bytes.length === this.size;
  }

  async whole(): Promise<Buffer> {
    if (this.isInMemory) return this.bytes;
    this.bytes = await this.readAt(0, this.borrow(this.size));
    this.isLoadedWhole = true;
    return this.bytes;
  }

  /** Memory for this job's own use, with anything in it. Valid until `close`. */
  borrow(size: number): Buffer {
    const buffer = takeBuffer(size);
    this.borrowed.push(buffer);
    return buffer.subarray(0, size);
  }

  /** Gives fewer bytes where the file ends first. They must not be changed. */
  async read(offset: number, length: number): Promise<Buffer> {
    const end = Math.min(offset + length, this.size);
    if (!(offset >= 0 && end > offset)) return Buffer.alloc(0);
    if (end <= this.bytes.length) return this.bytes.subarray(offset, end);
    const key = `${offset}-${end}`;
    const bytes =
      this.parts.get(key)?.bytes ?? this.readAt(offset, Buffer.allocUnsafe(end - offset));
    this.parts.set(key, { offset, bytes });
    return bytes;
  }

  /** Hashes the file while `decoding` reads it, and then looks for a change made meanwhile. */
  async contentDuring(decoding: Promise<unknown>): Promise<Content> {
    // Which parts count is known only once the decoder has read them.
    const hasParts = !this.isInMemory && (this.parts.size > 0 || this.fitsInMemory);
    const hashing = hasParts ? decoding.then(() => this.hash()) : this.hash();
    // Both need the file open, even when the other has failed.
    await Promise.allSettled([decoding, hashing]);
    const content = await hashing.catch((error) => decoding.then(() => Promise.reject(error)));
    const { size, mtimeMs, ctimeMs } = fstatSync(this.descriptor);
    const isSame =
      size === this.size && mtimeMs === this.opened?.mtimeMs && ctimeMs === this.opened.ctimeMs;
    return isSame ? content : { hash: "" };
  }

  close(): void {
    if (this.descriptor >= 0) closeSync(this.descriptor);
    spareBuffers.push(...this.borrowed.splice(0).filter(({ length }) => length <= MAX_REUSED));
  }

  private async hash(): Promise<Content> {
    const hasher = contentHasher();
    hasher.update(this.bytes);
    if (this.isInMemory) return { hash: hasher.digest() };
    if (this.parts.size === 0 && !this.fitsInMemory)
      return { hash: await hashOfParts(this.path, [[0, this.size]]) };
    const ranges: Range[] = [[0, this.bytes.length]];
    for (const { offset, bytes } of [...this.parts.values()].sort((a, b) => a.offset - b.offset)) {
      hasher.update(await bytes);
      ranges.push([offset, (await bytes).length]);
    }
    return { hash: hasher.digest(), ranges };
  }

  private async readAt(position: number, into: Buffer): Promise<Buffer> {
    let filled = 0;
    try {
      for (let count = -1; count !== 0 && filled < into.length; filled += count) {
        const start = performance.now();
        count = (await read(this.descriptor, into, filled, into.length - filled, position + filled))
          .bytesRead;
        this.readTimes.push(performance.now() - start);
      }
    } catch (error) {
      throw unreadable(error);
    }
    return into.subarray(0, filled);
  }
}
