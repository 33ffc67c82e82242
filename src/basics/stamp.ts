/**
 * Two ways to tell whether a file has changed: its stamp (size, times and inode), which is cheap to
 * get, and a hash of its content.
 */
import { createCipheriv } from "node:crypto";
import type { Stats } from "node:fs";
import { open } from "node:fs/promises";

/** The response headers that let a later request ask whether the file has changed. */
export interface Validators {
  etag?: string;
  lastModified?: string;
  /** After a redirect: a hash of the URL that sent these headers. */
  target?: string;
}

export interface Stamp {
  bytes: number;
  /**
   * The modification time, or -1 if it cannot be trusted, in which case the content is compared.
   */
  mtime: number;
  /**
   * The ctime and the inode reveal that a file was edited or replaced, even if its size and mtime
   * stayed the same.
   */
  ctime?: number;
  inode?: number;
  /** Set only for a download. */
  validators?: Validators;
  /** Set only if `--dedupe` or `--tar` needs it. */
  sha256?: string;
}

export type Range = [offset: number, length: number];

export interface Content {
  /** Empty if the file changed while it was being read. */
  hash: string;
  /** The byte ranges that the hash covers. It is missing if the decoder read the whole file. */
  ranges?: Range[];
}

const GMAC_KEY = Buffer.from("thumbs source id");

/**
 * Returns a hasher for detecting changes to a source. It uses GMAC, which takes a third of
 * SHA-256's time. The key is public, so the hash detects accidents but not forgery.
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

/** Returns the content hash of these byte ranges of a file, in this order. */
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

type HashLayout = Pick<Content, "ranges"> & Pick<Stamp, "bytes">;

export const rangesOf = ({ ranges, bytes }: HashLayout): Range[] => ranges ?? [[0, bytes]];

/** Hashes a file over the same byte ranges as an earlier hash, so that the two can be compared. */
export type ContentReader = (layout: HashLayout) => Promise<string>;

/**
 * Returns a `ContentReader` for a local file. It remembers its answers, so no range is hashed
 * twice.
 */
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
 * Returns `mtime`, or -1 if the file was written so recently that a second write could get the same
 * time. "Recently" means within 20 ms of `readAt`. If `mtime` is in whole seconds it means within
 * two seconds, because the disk may be FAT, whose clock ticks every two seconds.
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
