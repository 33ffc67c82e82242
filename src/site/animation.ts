import { closeSync, constants, openSync, readSync } from "node:fs";

/** An animated PNG says so before its pixels, but perhaps after a colour profile. */
const head = Buffer.alloc(65536);

/** A browser plays animated PNG and AVIF, of which an output would have only the first frame. */
export function wouldLoseAnimation(file: string): boolean {
  const descriptor = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const bytes = head.subarray(0, readSync(descriptor, head));
    if (bytes.toString("latin1", 4, 12) === "ftypavis") return true;
    return bytes.toString("latin1", 1, 4) === "PNG" && bytes.includes("\0\0\0\x08acTL");
  } finally {
    closeSync(descriptor);
  }
}
