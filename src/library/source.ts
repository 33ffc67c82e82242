/** Turns each kind of source that `thumbnail()` accepts into a path, bytes or a Node stream. */
import { open, stat } from "node:fs/promises";
import { resolve } from "node:path";
import { Readable } from "node:stream";
import type { ReadableStream } from "node:stream/web";
import { fileURLToPath } from "node:url";
import { isAnyArrayBuffer, isUint8Array } from "node:util/types";
import { ThumbsError } from "../basics/errors.ts";
import { attempt } from "../basics/files.ts";
import { SCHEME } from "../basics/paths.ts";
import type { Job } from "../image/job.ts";
import { kindOf } from "./options.ts";

/**
 * A picture to read: its bytes, a Node or web stream of them, or the path or `file:` URL of a file.
 */
export type ThumbnailSource =
  | Uint8Array
  | ArrayBuffer
  | Blob
  | AsyncIterable<Uint8Array>
  // This matches a web stream, which the DOM's types do not always declare as iterable.
  | { getReader(): unknown }
  | string
  | URL;

/** A source that is ready to render: either a file, or bytes with an empty path. */
export type Located = Pick<Job, "path" | "bytes">;

const HEAD_BYTES = 64 << 10;
/**
 * The longest path on Linux. A longer string is probably a picture in base64, so it is refused with
 * an error that does not quote the string.
 */
const MAX_PATH_LENGTH = 4096;
const CONTENT = /^(data:[^,]*,|\s*<(svg|\?xml)\s)/;

const badSource = (got: string): ThumbsError =>
  new ThumbsError("BAD_INPUT", `source: expected a Buffer, a stream or a path, got ${got}`);

/**
 * Converts the caller's source to a path, bytes or a Node stream. Bytes are copied at once, because
 * the caller may reuse their memory after the call.
 */
export function toSource(given: ThumbnailSource): Located | Readable {
  if (isUint8Array(given)) return { path: "", bytes: copyOf(given) };
  if (isAnyArrayBuffer(given)) return { path: "", bytes: copyOf(new Uint8Array(given)) };
  if (given instanceof URL && given.protocol === "file:") {
    const path = attempt(() => fileURLToPath(given));
    if (!path) throw badSource("a file: URL that is no path on this system");
    return { path };
  }
  if (given instanceof URL || (typeof given === "string" && SCHEME.test(given)))
    throw badSource("a URL; fetch it, and pass the response's body");
  if (typeof given === "string" && (given.length > MAX_PATH_LENGTH || CONTENT.test(given)))
    throw badSource("a picture as text; pass its bytes, from Buffer.from()");
  if (typeof given === "string" && given) return { path: resolve(given) };
  // Add an empty error listener. The stream can fail while this call is still waiting for its turn,
  // and an error with no listener would crash the program. The error is reported later, when the
  // stream is read.
  return toStream(given).on("error", () => {});
}

function toStream(given: unknown): Readable {
  if (given instanceof Readable && given.readableEnded)
    throw badSource("a stream that has already been read");
  if (given instanceof Readable) return given;
  if (given instanceof Blob) return toStream(given.stream());
  if (typeof given !== "object" || given === null) throw badSource(kindOf(given));
  if ("locked" in given && given.locked) throw badSource("a stream that is already being read");
  if ("getReader" in given) return Readable.fromWeb(given as ReadableStream);
  if (Symbol.asyncIterator in given) return Readable.from(copies(given as AsyncIterable<unknown>));
  throw badSource(kindOf(given));
}

export function copyOf(bytes: Uint8Array): Buffer {
  const copy = Buffer.allocUnsafeSlow(bytes.length);
  copy.set(bytes);
  return copy;
}

/**
 * Yields a copy of each chunk. The copies are needed because a stream reads ahead, and a generator
 * may reuse the same buffer for its next chunk.
 */
async function* copies(chunks: AsyncIterable<unknown>): AsyncGenerator<unknown> {
  for await (const chunk of chunks) yield isUint8Array(chunk) ? copyOf(chunk) : chunk;
}

/** Returns the source's size in bytes, and enough of its first bytes to tell its format. */
export async function peek({ path, bytes }: Located): Promise<{ size: number; head: Buffer }> {
  const head = Buffer.allocUnsafe(HEAD_BYTES);
  if (bytes) {
    head.set(bytes.subarray(0, HEAD_BYTES));
    return { size: bytes.length, head: head.subarray(0, bytes.length) };
  }
  const stats = await stat(path);
  if (!stats.isFile()) throw new ThumbsError("NOT_A_FILE", "not a regular file");
  const file = await open(path);
  const { bytesRead } = await file.read(head).finally(() => file.close());
  return { size: stats.size, head: head.subarray(0, bytesRead) };
}
