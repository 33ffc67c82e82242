/**
 * Reads a stream to its end, into memory while there is room, and otherwise into a temporary file.
 */
import { appendFile } from "node:fs/promises";
import { join } from "node:path";
import { addAbortSignal, type Readable } from "node:stream";
import { isUint8Array } from "node:util/types";
import { ThumbsError, temporaryError } from "../basics/errors.ts";
import { joinBytes } from "../basics/join-bytes.ts";
import { kindOf } from "./options.ts";
import { relay } from "./relay.ts";
import type { Located } from "./source.ts";

/**
 * The most bytes that all streams together keep in memory. When this limit is passed, the stream
 * that is being read is written to a file. The stream does not wait for memory to be freed, since
 * one slow sender could then hold up all the others.
 */
const MAX_HELD_BYTES = 128 << 20;
const MAX_OWN_BYTES = 32 << 20;
const WRITE_BYTES = 1 << 20;

let heldBytes = 0;

export const tooLarge = (maxBytes: number): ThumbsError =>
  new ThumbsError("TOO_LARGE", `it is over the maxBytes limit of ${maxBytes} bytes`);

export class Spool {
  private chunks: Uint8Array[] = [];
  private bytes = 0;
  private path?: string;

  /**
   * `folder` returns a temporary folder, and is called only if a file is needed. The caller must
   * remove that folder afterwards.
   */
  constructor(private readonly folder: () => Promise<string>) {}

  async collect(stream: Readable, maxBytes: number, signal: AbortSignal): Promise<Located> {
    let size = 0;
    for await (const chunk of addAbortSignal(signal, relay(stream))) {
      if (!isUint8Array(chunk))
        throw new ThumbsError("BAD_INPUT", `expected a stream of bytes, got ${kindOf(chunk)}`);
      size += chunk.length;
      if (size > maxBytes) throw tooLarge(maxBytes);
      this.chunks.push(chunk);
      this.bytes += chunk.length;
      heldBytes += chunk.length;
      if (heldBytes > MAX_HELD_BYTES || this.bytes > (this.path ? WRITE_BYTES : MAX_OWN_BYTES))
        await this.flush();
    }
    if (!this.path) return { path: "", bytes: await joinBytes(this.chunks.splice(0)) };
    await this.flush();
    return { path: this.path };
  }

  /**
   * Gives back this stream's share of the memory limit. Call it when the bytes are no longer
   * needed.
   */
  release(): void {
    heldBytes -= this.bytes;
    this.bytes = 0;
    this.chunks = [];
  }

  private async flush(): Promise<void> {
    try {
      this.path ??= join(await this.folder(), "source");
      await appendFile(this.path, await joinBytes(this.chunks));
    } catch (error) {
      throw temporaryError(error);
    }
    this.release();
  }
}
