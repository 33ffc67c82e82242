import { setImmediate } from "node:timers/promises";

const BYTES_PER_TURN = 2 << 20;

/**
 * Like Buffer.concat, but the result never shares its ArrayBuffer with other buffers, and the
 * copying pauses now and then to let the event loop run.
 */
export async function joinBytes(parts: Uint8Array[]): Promise<Buffer<ArrayBuffer>> {
  const joined = Buffer.allocUnsafeSlow(parts.reduce((sum, { length }) => sum + length, 0));
  let [filled, pausedAt] = [0, 0];
  for (const part of parts) {
    for (let start = 0; start < part.length; start += BYTES_PER_TURN) {
      if (filled - pausedAt >= BYTES_PER_TURN) pausedAt = await setImmediate(filled);
      const piece = part.subarray(start, start + BYTES_PER_TURN);
      joined.set(piece, filled);
      filled += piece.length;
    }
  }
  return joined;
}
