import { open, rm } from "node:fs/promises";
import { ThumbsError, temporaryError, unreadable } from "../basics/errors.ts";
import { type Content, contentHasher, hashOfParts, type Range } from "../basics/stamp.ts";
import { FileOrigin, type Origin } from "./origin.ts";

/**
 * The largest file that is loaded whole by default. A larger file is loaded only if its decoder
 * asks for all of it, and otherwise sharp streams it from disk.
 */
const MAX_IN_MEMORY = 64 << 20;
const HEAD_BYTES = 64 << 10;
const MAX_REUSED = 16 << 20;
const COPY_BYTES = 4 << 20;

/**
 * Buffers are reused from job to job, because new memory costs page faults and garbage collections.
 */
const spareBuffers: Buffer[] = [];

/**
 * Returns the smallest spare buffer that is large enough. If there is none, allocates a new buffer
 * and drops the largest spare, so that the number of buffers does not grow.
 */
function takeBuffer(size: number): Buffer {
  spareBuffers.sort((a, b) => a.length - b.length);
  const index = spareBuffers.findIndex(({ length }) => length >= size);
  const [spare] = spareBuffers.splice(index, 1);
  return index >= 0 ? spare : Buffer.allocUnsafeSlow(size);
}

/**
 * A source file that is open for reading, and that can hash its content. If a decoder reads only parts
 * of it through `read`, the hash covers just those parts and the first 64 kB (the head), because no
 * other bytes can have affected the picture.
 */
export class SourceFile {
  /** After `load`, the whole file or its first 64 kB. The memory is reused after `close`. */
  bytes: Buffer = Buffer.alloc(0);
  size = 0;
  private readonly readTimes: number[] = [];
  private isLoadedWhole = false;
  private isOnDisk: boolean;
  private readonly borrowed: Buffer[] = [];
  private readonly parts = new Map<string, { offset: number; bytes: Promise<Buffer> }>();

  /**
   * `origin` supplies the bytes, by default from the file at `path`. If it reads from memory or a
   * bucket instead, the source has no file on disk until `copyTo` is called.
   */
  constructor(
    public path: string,
    private readonly origin: Origin = new FileOrigin(path),
  ) {
    this.isOnDisk = origin instanceof FileOrigin;
  }

  /**
   * Opens the file and fills `bytes`. It reads asynchronously, so a slow disk holds up no other
   * job.
   */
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

  /**
   * Copies the source to a file on disk, for a decoder that needs one, and sets `this.path` to it.
   */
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

  /**
   * Estimates the time spent waiting for storage, as the number of reads multiplied by the duration
   * of the quickest read. The durations are not summed, because slower reads include time that this
   * thread spent on other jobs.
   */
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

  /** Lends the job an uninitialised buffer, which is taken back at `close`. */
  borrow(size: number): Buffer {
    const buffer = takeBuffer(size);
    this.borrowed.push(buffer);
    return buffer.subarray(0, size);
  }

  /** Reads a range, or as much of it as the file has. The result is shared, so do not change it. */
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

  /**
   * Hashes the file while it is being decoded. The hash is empty if the file changed in that time.
   */
  async contentDuring(decoding: Promise<unknown>): Promise<Content> {
    // If only parts are hashed, wait for the decoder, since it decides which parts are read.
    const hasParts = !this.isInMemory && !this.isStreamed;
    const hashing = hasParts ? decoding.then(() => this.hash()) : this.hash();
    // Wait for both the decoding and the hashing to finish, even if one of them fails, because the
    // caller closes the file as soon as this method returns.
    await Promise.allSettled([decoding, hashing]);
    const content = await hashing.catch((error) => decoding.then(() => Promise.reject(error)));
    return this.origin.hasChanged() ? { hash: "" } : content;
  }

  close(): void {
    this.origin.close();
    spareBuffers.push(...this.borrowed.splice(0).filter(({ length }) => length <= MAX_REUSED));
  }

  /** Whether the file is too large to load, so that its decoder reads it from disk by its path. */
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
