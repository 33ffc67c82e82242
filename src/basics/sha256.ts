import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { readHead } from "./files.ts";

/**
 * The number of bytes that are read at a time. A file no larger than this is read in one call,
 * which costs less than setting up a stream.
 */
const PIECE_BYTES = 1 << 20;

export const sha256 = (data: string | Uint8Array): string =>
  createHash("sha256").update(data).digest("hex");

/**
 * Hashes the first `bytes` of a file. If `bytes` is 0 the file is not opened, since it may be a
 * pipe.
 */
export async function sha256OfFile(path: string, bytes: number): Promise<string> {
  if (bytes === 0) return sha256("");
  if (bytes <= PIECE_BYTES) return sha256(readHead(path, bytes));
  const hash = createHash("sha256");
  for await (const piece of createReadStream(path, { end: bytes - 1, highWaterMark: PIECE_BYTES }))
    hash.update(piece);
  return hash.digest("hex");
}
