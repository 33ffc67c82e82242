/** One version of an object in a bucket, read by ranges with this thread's own credentials. */
import { Bucket, connect } from "../basics/s3-bucket.ts";
import { parseBucketUrl } from "../basics/s3-url.ts";
import type { Job } from "./job.ts";
import type { Origin } from "./origin.ts";

/** A container's tables lie close together, and a request takes longer than this many bytes do. */
const MIN_READ_BYTES = 64 << 10;

let client: ReturnType<typeof connect> | undefined;

export async function objectOrigin(url: string, version: Required<Job>["object"]): Promise<Origin> {
  const { bucket: name = "", key = "" } = parseBucketUrl(url) ?? {};
  client ??= connect();
  const bucket = new Bucket(await client, name);
  const object = { ...version, key };
  const blocks: { start: number; bytes: Promise<Buffer> }[] = [];
  return {
    open: () => object.bytes,
    async read(into, position) {
      const end = position + into.length;
      if (into.length > MIN_READ_BYTES) {
        let filled = 0;
        for await (const piece of bucket.read(object, position, end))
          filled += piece.copy(into, filled);
        return filled;
      }
      let block = blocks.find(({ start }) => start <= position && end <= start + MIN_READ_BYTES);
      if (!block) {
        const bytes = bucket.bytes(object, position, position + MIN_READ_BYTES);
        block = { start: position, bytes };
        blocks.push(block);
      }
      return (await block.bytes).subarray(position - block.start).copy(into);
    },
    hasChanged: () => false,
    close() {},
  };
}
