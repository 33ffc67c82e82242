import { createCipheriv, createHash } from "node:crypto";

/** For names, keys and outputs: 64 bits of SHA-256, in hex. */
export const shortHash = (data: string | Uint8Array): string =>
  createHash("sha256").update(data).digest("hex").slice(0, 16);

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

/** Which of `count` shards a source belongs to, from 1. Systems differ in a name's Unicode form. */
export const shardOf = (source: string, count: number): number =>
  (Number.parseInt(shortHash(source.normalize()).slice(0, 12), 16) % count) + 1;

/**
 * A file's mtime, or -1 if it was read so soon after that a second write could have fallen in the
 * same tick of the file system's clock. A whole second suggests FAT, which ticks every two.
 */
export function trustedTime(mtime: number, readAt: number): number {
  const tick = mtime % 1000 === 0 ? 2000 : 20;
  return Math.abs(readAt - mtime) > tick ? mtime : -1;
}
