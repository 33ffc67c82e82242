/** Two ways to tell whether a file has changed: a stamp, which is cheap, and its content. */
import { createCipheriv } from "node:crypto";
import type { Stats } from "node:fs";
import { open } from "node:fs/promises";

/** What a server said that lets it answer "not modified" next time. */
export interface Validators {
  etag?: string;
  lastModified?: string;
  /** A hash of the URL that gave them, if that was at the end of a redirect. */
  target?: string;
}

export interface Stamp {
  bytes: number;
  /** -1 where the time cannot be trusted, so that content decides. */
  mtime: number;
  /** These two change even when an edit or a rename keeps the size and the mtime. */
  ctime?: number;
  inode?: number;
  /** Of a download. */
  validators?: Validators;
  /** Known only where `--dedupe` has asked for it. */
  sha256?: string;
}

export type Range = [offset: number, length: number];

export interface Content {
  /** Empty if the file changed while it was being read. */
  hash: string;
  /** The parts that the hash covers, where the decoder read no others. */
  ranges?: Range[];
}

const GMAC_KEY = Buffer.from("thumbs source id");

/**
 * For telling whether a source has changed: 128 bits of GMAC, which takes a third of SHA-256's
 * time. Its key is public, so it guards against accidents and not against forgery.
 */
export function contentHasher(): { update(data: Uint8Array): void; digest(): string } {
  const cipher = createCipheriv("aes-128-gcm", GMAC_KEY, Buffer.alloc(12));
  return {
    update: (data) => void cipher.setAAD(data),
    digest: () => {
      cipher.final();
      return cipher.getAuthTag().toString("base64url");
    },
  };
}

const PIECE_BYTES = 1 << 20;

/** The content hash of these parts of a file, in this order. */
export async function hashOfParts(path: string, ranges: Range[]): Promise<string> {
  const hasher = contentHasher();
  const longest = ranges.reduce((most, [, length]) => Math.max(most, length), 0);
  const piece = Buffer.allocUnsafe(Math.min(PIECE_BYTES, longest));
  const file = await open(path);
  try {
    for (const [offset, length] of ranges) {
      for (let done = 0, count = -1; done < length && count !== 0; done += count) {
        const wanted = Math.min(piece.length, length - done);
        count = (await file.read(piece, 0, wanted, offset + done)).bytesRead;
        hasher.update(piece.subarray(0, count));
      }
    }
  } finally {
    await file.close();
  }
  return hasher.digest();
}

type Layout = Pick<Content, "ranges"> & Pick<Stamp, "bytes">;

export const rangesOf = ({ ranges, bytes }: Layout): Range[] => ranges ?? [[0, bytes]];

/** Gives a file's hash over the parts that an earlier hash covered. */
export type ContentReader = (layout: Layout) => Promise<string>;

/** It reads each set of parts once. */
export function contentReader(path: string): ContentReader {
  const hashes = new Map<string, Promise<string>>();
  return (layout) => {
    const ranges = rangesOf(layout);
    const hash = hashes.get(`${ranges}`) ?? hashOfParts(path, ranges);
    hashes.set(`${ranges}`, hash);
    return hash;
  };
}

/**
 * A file's mtime, or -1 if it was read so soon after that a second write could have fallen in the
 * same tick of the file system's clock. A whole second suggests FAT, which ticks every two.
 */
export function trustedTime(mtime: number, readAt: number): number {
  const tick = mtime % 1000 === 0 ? 2000 : 20;
  return Math.abs(readAt - mtime) > tick ? mtime : -1;
}

export function stampOf({ size, mtimeMs, ctimeMs, ino }: Stats): Stamp {
  const now = Date.now();
  const mtime = trustedTime(ctimeMs, now) === -1 ? -1 : trustedTime(mtimeMs, now);
  return { bytes: size, mtime, ctime: ctimeMs, inode: ino };
}

export const isSameStamp = (a: Stamp, b: Stamp): boolean =>
  a.mtime !== -1 &&
  a.mtime === b.mtime &&
  a.bytes === b.bytes &&
  a.ctime === b.ctime &&
  a.inode === b.inode;
