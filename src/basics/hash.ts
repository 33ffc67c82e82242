import { createHash } from "node:crypto";

/**
 * Returns the first 64 bits of a SHA-256 in hex. It is used in file names and cache keys, and to
 * check that an output still has the bytes that were written.
 */
export const shortHash = (data: string | Uint8Array): string =>
  createHash("sha256").update(data).digest("hex").slice(0, 16);

/**
 * Returns which of `count` parts a source belongs to, counting from 1. The name is normalised
 * because operating systems store Unicode differently.
 */
export const shardOf = (source: string, count: number): number =>
  (Number.parseInt(shortHash(source.normalize()).slice(0, 12), 16) % count) + 1;

/** The value of `--shard i/n`: this machine does part `index` of `count`. */
export interface Share {
  index: number;
  count: number;
}

export const isInShard = (source: string, share: Share | undefined): boolean =>
  !share || shardOf(source, share.count) === share.index;
