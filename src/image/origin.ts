/**
 * An `Origin` supplies a source's bytes by ranges, whether they are in a file, memory or a bucket.
 */
import { closeSync, constants, fstatSync, openSync, read, type Stats } from "node:fs";
import { promisify } from "node:util";
import { ThumbsError } from "../basics/errors.ts";

export interface Origin {
  /** Opens the source and returns its size in bytes. */
  open(): number | Promise<number>;
  /**
   * Reads from `position` and returns the number of bytes read, which is 0 only at the source's
   * end.
   */
  read(into: Buffer, position: number): Promise<number>;
  /** Whether the source has been modified since `open`. */
  hasChanged(): boolean;
  close(): void;
}

const readFrom = promisify(read);

export class FileOrigin implements Origin {
  private descriptor = -1;
  private opened?: Stats;

  constructor(private readonly path: string) {}

  open(): number {
    // Without O_NONBLOCK, opening a FIFO would wait for a writer.
    this.descriptor = openSync(this.path, constants.O_RDONLY | constants.O_NONBLOCK);
    this.opened = fstatSync(this.descriptor);
    if (!this.opened.isFile()) throw new ThumbsError("NOT_A_FILE", "not a regular file");
    return this.opened.size;
  }

  async read(into: Buffer, position: number): Promise<number> {
    return (await readFrom(this.descriptor, into, 0, into.length, position)).bytesRead;
  }

  hasChanged(): boolean {
    const now = fstatSync(this.descriptor);
    return (["size", "mtimeMs", "ctimeMs"] as const).some((key) => now[key] !== this.opened?.[key]);
  }

  close(): void {
    if (this.descriptor >= 0) closeSync(this.descriptor);
  }
}

export const bytesOrigin = (bytes: Uint8Array): Origin => ({
  open: () => bytes.length,
  async read(into, position) {
    const part = bytes.subarray(position, position + into.length);
    into.set(part);
    return part.length;
  },
  hasChanged: () => false,
  close() {},
});
