import { open, rm } from "node:fs/promises";
import { ThumbsError, temporaryError, unreadable } from "../basics/errors.ts";
import { type Content, contentHasher, hashOfParts, type Range } from "../basics/stamp.ts";
import { FileOrigin, type Origin } from "./origin.ts";

/** A larger file is not loaded unasked, so that sharp can stream it from disk. */
const MAX_IN_MEMORY = 64 << 20;
const HEAD_BYTES = 64 << 10;
const MAX_REUSED = 16 << 20;
const COPY_BYTES = 4 << 20;

/** Fresh memory costs page faults and garbage collections, so buffers pass from job to job. */
const spareBuffers: Buffer[] = [];

/** The smallest spare that will do. A new one replaces a spare, which bounds their number. */
function takeBuffer(size: number): Buffer {
  spareBuffers.sort((a, b) => a.length - b.length);
  const index = spareBuffers.findIndex(({ length }) => length >= size);
  const [spare] = spareBuffers.splice(index, 1);
  return index >= 0 ? spare : Buffer.allocUnsafeSlow(size);
}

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
  private isOnDisk: boolean;
  private readonly borrowed: Buffer[] = [];
  private readonly parts = new Map<string, { offset: number; bytes: Promise<Buffer> }>();

  /** With an origin that is not a file, `path` is only a name until `copyTo` has been called. */
  constructor(
    public path: string,
    private readonly origin: Origin = new FileOrigin(path),
  ) {
    this.isOnDisk = origin instanceof FileOrigin;
  }

  /** The read leaves the thread free, so that a slow disk holds up no other job. */
  async load(wanted: "head" | "whole" = "whole"): Promise<void> {
    try {
      this.size ||= await this.origin.open();
    } catch (error) {
      throw unreadable(error);
    }
    if (this.size === 0) throw new ThumbsError("EMPTY", "the file is empty");
    if (wanted === "whole" && this.fitsInMemory) await this.whole();
    else if (this.bytes.length === 0)
      this.bytes = await this.readAt(0, Buffer.allocUnsafe(Math.min(this.size, HEAD_BYTES)));
  }

  /** Gives decoders a real file to read, as `path`. */
  async copyTo(path: string): Promise<void> {
    const piece = this.borrow(Math.min(this.size, COPY_BYTES));
    try {
      // An earlier attempt may have left part of a copy.
      await rm(path, { force: true });
      const copy = await open(path, "wx", 0o600);
      try {
        for (let offset = 0; offset < this.size; offset += piece.length)
          await copy.writeFile(await this.readAt(offset, piece));
      } finally {
        await copy.close();
      }
    } catch (error) {
      throw temporaryError(error);
    }
    this.path = path;
    this.isOnDisk = true;
  }

  /** A read also waits for this thread's other jobs, so the quickest shows the storage's own delay. */
  get readMs(): number {
    return this.readTimes.length * this.readTimes.reduce((a, b) => Math.min(a, b));
  }

  get fitsInMemory(): boolean {
    return this.size <= MAX_IN_MEMORY || (this.isLoadedWhole && !this.isOnDisk);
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
    const hasParts = !this.isInMemory && !this.isStreamed;
    const hashing = hasParts ? decoding.then(() => this.hash()) : this.hash();
    // Both need the file open, even when the other has failed.
    await Promise.allSettled([decoding, hashing]);
    const content = await hashing.catch((error) => decoding.then(() => Promise.reject(error)));
    return this.origin.hasChanged() ? { hash: "" } : content;
  }

  close(): void {
    this.origin.close();
    spareBuffers.push(...this.borrowed.splice(0).filter(({ length }) => length <= MAX_REUSED));
  }

  /** Its decoder reads it from its path. */
  private get isStreamed(): boolean {
    return this.parts.size === 0 && !this.fitsInMemory && this.isOnDisk;
  }

  private async hash(): Promise<Content> {
    const hasher = contentHasher();
    hasher.update(this.bytes);
    if (this.isInMemory) return { hash: hasher.digest() };
    if (this.isStreamed) return { hash: await hashOfParts(this.path, [[0, this.size]]) };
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
        count = await this.origin.read(into.subarray(filled), position + filled);
        this.readTimes.push(performance.now() - start);
      }
    } catch (error) {
      throw unreadable(error);
    }
    return into.subarray(0, filled);
  }
}
