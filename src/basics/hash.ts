import { createHash } from "node:crypto";

/** For names, keys and outputs: 64 bits of SHA-256, in hex. */
export const shortHash = (data: string | Uint8Array): string =>
  createHash("sha256").update(data).digest("hex").slice(0, 16);

/** Which of `count` shards a source belongs to, from 1. Systems differ in a name's Unicode form. */
export const shardOf = (source: string, count: number): number =>
  (Number.parseInt(shortHash(source.normalize()).slice(0, 12), 16) % count) + 1;

/** `--shard i/n`. */
export interface Share {
  index: number;
  count: number;
}

export const isInShard = (source: string, share: Share | undefined): boolean =>
  !share || shardOf(source, share.count) === share.index;
