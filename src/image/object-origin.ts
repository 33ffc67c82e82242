/**
 * Lets a worker thread read parts of an S3 object with range requests, instead of downloading it
 * all.
 */
import { remembered } from "../basics/collections.ts";
import { Bucket } from "../basics/s3-bucket.ts";
import { connect } from "../basics/s3-client.ts";
import { parseBucketUrl } from "../basics/s3-url.ts";
import type { Job } from "./job.ts";
import type { Origin } from "./origin.ts";

/**
 * The fewest bytes that one request fetches. A smaller read fetches a block of this size, which is
 * cached for later reads. A file's headers lie close together, and the extra bytes take less time
 * than another request.
 */
const MIN_READ_BYTES = 64 << 10;

/**
 * Buckets are kept for the life of the thread, so credentials and regions are looked up only once.
 */
const buckets = new Map<string, Promise<Bucket>>();

export async function objectOrigin(url: string, version: Required<Job>["object"]): Promise<Origin> {
  const { bucket: name = "", key = "" } = parseBucketUrl(url) ?? {};
  const bucket = await remembered(buckets, name, async () => new Bucket(await connect(), name));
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
