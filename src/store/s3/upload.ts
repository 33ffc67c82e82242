/** Uploads a file to a bucket, in one request or in parts. */
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { asCompleted } from "../../basics/as-completed.ts";
import { remove } from "../../basics/move.ts";
import { type Bucket, bareEtag } from "../../basics/s3-bucket.ts";
import type { ConditionalWrite } from "./conditions.ts";

const PART_BYTES = 8 << 20;
const MAX_PARTS = 10_000;
const PARTS_AT_ONCE = 4;
/**
 * A multipart upload's id is saved in a file with this suffix, so that a later run can abort the
 * upload after a kill.
 */
const RECEIPT = ".upload";

export interface Upload {
  key: string;
  path: string;
  headers?: { ContentType: string; ContentEncoding?: string; CacheControl?: string };
}

/**
 * Returns a request body together with its MD5 checksum. Buckets with Object Lock refuse a body
 * without a checksum, and MD5 is the kind that all servers support.
 */
export const withChecksum = (Body: Buffer): { Body: Buffer; ContentMD5: string } => ({
  Body,
  ContentMD5: createHash("md5").update(Body).digest("base64"),
});

/**
 * Uploads a file and returns the object's ETag. The request that makes the object visible is passed
 * to `guard`, which must send it with any condition that is needed, such as If-Match. `isPut` is
 * false if that request completes a multipart upload.
 */
export async function upload(
  bucket: Bucket,
  { key, path, headers }: Upload,
  guard: (write: ConditionalWrite, isPut: boolean) => Promise<string>,
): Promise<string> {
  const place = { Bucket: bucket.name, Key: key };
  const { size } = statSync(path);
  if (size <= PART_BYTES) {
    const request = { ...place, ...headers, ...withChecksum(readFileSync(path)) };
    const put: ConditionalWrite = async (condition) =>
      bareEtag((await bucket.send((s3) => s3.putObject({ ...request, ...condition }))).ETag);
    return guard(put, true);
  }

  const { UploadId } = await bucket.send((s3) =>
    s3.createMultipartUpload({ ...place, ...headers }),
  );
  const begun = { ...place, UploadId };
  const partBytes = Math.max(PART_BYTES, Math.ceil(size / MAX_PARTS));
  async function sendPart(PartNumber: number): Promise<{ PartNumber: number; ETag?: string }> {
    const start = (PartNumber - 1) * partBytes;
    const Body = Buffer.allocUnsafe(Math.min(partBytes, size - start));
    const file = await open(path);
    const { bytesRead } = await file.read(Body, 0, Body.length, start).finally(() => file.close());
    if (bytesRead < Body.length) throw new Error("its temporary file could not be read whole");
    const request = { ...begun, PartNumber, ...withChecksum(Body) };
    const { ETag } = await bucket.send((s3) => s3.uploadPart(request));
    return { PartNumber, ETag };
  }
  try {
    writeFileSync(path + RECEIPT, JSON.stringify(begun));
    const numbers = Array.from({ length: Math.ceil(size / partBytes) }, (_, index) => index + 1);
    const Parts: Awaited<ReturnType<typeof sendPart>>[] = [];
    const stop = new AbortController();
    for await (const part of asCompleted(numbers, () => PARTS_AT_ONCE, sendPart, stop))
      Parts[part.PartNumber - 1] = part;
    const complete: ConditionalWrite = async (condition) => {
      const request = { ...begun, ...condition, MultipartUpload: { Parts } };
      const { ETag } = await bucket.send((s3) => s3.completeMultipartUpload(request));
      return bareEtag(ETag) || ((await bucket.head(key))?.etag ?? "");
    };
    return await guard(complete, false);
  } catch (error) {
    await bucket.send((s3) => s3.abortMultipartUpload(begun)).catch(() => {});
    throw error;
  } finally {
    remove(path + RECEIPT);
  }
}

/**
 * Aborts the multipart uploads that a killed run left unfinished, since their parts are billed
 * until they are aborted. It reads the killed run's scratch folder synchronously, so the caller may
 * delete that folder without awaiting the result.
 */
export function abortUploadsIn(deadScratch: string, bucket: Bucket): Promise<unknown> {
  const receipts = readdirSync(deadScratch).filter((name) => name.endsWith(RECEIPT));
  const abort = async (name: string): Promise<unknown> => {
    const begun = JSON.parse(readFileSync(join(deadScratch, name), "utf8"));
    return bucket.send((s3) => s3.abortMultipartUpload(begun));
  };
  return Promise.allSettled(receipts.map(abort));
}
