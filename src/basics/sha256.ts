import { createHash } from "node:crypto";
import { closeSync, createReadStream, openSync, readSync } from "node:fs";

/** Up to here, one read costs less than setting up a stream. */
const PIECE_BYTES = 1 << 20;

export const sha256 = (data: string | Uint8Array): string =>
  createHash("sha256").update(data).digest("hex");

/** Of the first `bytes` of a file. With none it is not opened, as it may be a pipe. */
export async function sha256OfFile(path: string, bytes: number): Promise<string> {
  if (bytes === 0) return sha256("");
  if (bytes <= PIECE_BYTES) {
    const piece = Buffer.allocUnsafe(bytes);
    const descriptor = openSync(path, "r");
    try {
      return sha256(piece.subarray(0, readSync(descriptor, piece)));
    } finally {
      closeSync(descriptor);
    }
  }
  const hash = createHash("sha256");
  for await (const piece of createReadStream(path, { end: bytes - 1, highWaterMark: PIECE_BYTES }))
    hash.update(piece);
  return hash.digest("hex");
}
