/** A prefix in a bucket. It is listed once, and each write is conditional on what that showed. */
import { createHash, randomUUID } from "node:crypto";
import { existsSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { reasonOf, ThumbsError } from "../../basics/errors.ts";
import { remove } from "../../basics/move.ts";
import { extensionOf } from "../../basics/paths.ts";
import {
  type Bucket,
  type BucketObject,
  REQUESTS_AT_ONCE,
  statusOf,
} from "../../basics/s3-bucket.ts";
import { prefixUrl } from "../../basics/s3-url.ts";
import { sha256OfFile } from "../../basics/sha256.ts";
import { formatOfExtension } from "../../plan/extensions.ts";
import type { Fold } from "../../plan/naming.ts";
import type { Journal } from "../journal.ts";
import type { LocalCopy, Storage, Stored } from "../storage.ts";
import { upload } from "./upload.ts";

const OTHER_TYPES: Record<string, string> = {
  html: "text/html; charset=utf-8",
  json: "application/json",
  jsonl: "application/x-ndjson",
  tar: "application/x-tar",
};
const IMMUTABLE = "max-age=31536000, immutable";
/** How a failed condition is answered: the object has gone, is being written, or is another. */
const CONFLICTS = [404, 409, 412];

export class BucketStorage implements Storage {
  readonly root: string;
  readonly fold: Fold = (path) => path;
  readonly lookahead = REQUESTS_AT_ONCE;
  private readonly objects = new Map<string, Stored>();

  constructor(
    private readonly bucket: Bucket,
    private readonly prefix: string,
    private readonly journal: Journal,
  ) {
    this.root = prefixUrl(bucket.name, prefix);
  }

  async list(): Promise<void> {
    for await (const { objects } of this.bucket.list(this.prefix))
      for (const object of objects) this.note(object.key.slice(this.prefix.length), object);
  }

  keyOf(place: string): string | undefined {
    return `${place}/`.startsWith(`${this.root}/`) ? place.slice(this.root.length + 1) : undefined;
  }

  locate(key: string): string {
    return `${this.root}/${key}`;
  }

  stat(key: string): Stored | undefined {
    return this.objects.get(key);
  }

  fetch(key: string, scratch: string): Promise<LocalCopy> {
    const { bytes = 0, etag = "" } = this.stat(key) ?? {};
    // There is no scratch folder before the run begins, or in a dry run.
    const path = join(existsSync(scratch) ? scratch : tmpdir(), `thumbs-${randomUUID()}`);
    return this.bucket.download({ key: this.prefix + key, bytes, etag }, path);
  }

  async put(key: string, file: string, replaced?: Stored): Promise<Pick<Stored, "etag">> {
    const extension = extensionOf(key);
    const headers = {
      ContentType: OTHER_TYPES[extension] ?? `image/${formatOfExtension(extension)}`,
      CacheControl: this.journal.at(key)?.mayBeShared && IMMUTABLE,
    };
    const request = { key: this.prefix + key, path: file, headers, replaces: replaced?.etag };
    let etag: string;
    try {
      // After a kill, new bytes that the journal had not heard of would pass for someone's edit.
      if (replaced) await this.journal.flush();
      etag = await upload(this.bucket, request);
    } catch (error) {
      if (!CONFLICTS.includes(statusOf(error) ?? 0)) throw refusal(error, this.locate(key));
      const present = await this.bucket.head(request.key);
      if (!present && replaced) return this.put(key, file);
      if (!present) throw refusal(error, this.locate(key));
      // Another machine may have made the same, or our own request was repeated.
      if (!(await this.isCopyOf(present, file))) throw changed(key, "replaced");
      etag = present.etag;
    }
    this.note(key, { bytes: statSync(file).size, mtime: Date.now(), etag });
    remove(file);
    return { etag };
  }

  async remove(key: string, { etag }: Stored): Promise<void> {
    const request = { Bucket: this.bucket.name, Key: this.prefix + key, IfMatch: `"${etag}"` };
    // Some servers ignore a condition on a delete.
    const present = await this.bucket.head(request.Key);
    if (present && present.etag !== etag) throw changed(key, "removed");
    try {
      if (present) await this.bucket.send((s3) => s3.deleteObject(request));
    } catch (error) {
      if (statusOf(error) !== 404) throw refusal(error, this.locate(key));
    }
    this.objects.delete(key);
  }

  private note(key: string, { bytes, mtime, etag }: Omit<BucketObject, "key">): void {
    this.objects.set(key, { kind: "file", bytes, mtime, etag });
  }

  private async isCopyOf(object: BucketObject, file: string): Promise<boolean> {
    if (object.bytes !== statSync(file).size) return false;
    const hash = createHash("sha256");
    for await (const piece of this.bucket.read(object)) hash.update(piece);
    return hash.digest("hex") === (await sha256OfFile(file, object.bytes));
  }
}

const changed = (key: string, spared: string): ThumbsError =>
  new ThumbsError(
    "OUTPUT_EXISTS",
    `${key} was written by something else during this run, so it was not ${spared}`,
  );

/** A write that is forbidden would be for every output. */
export function refusal(error: unknown, url: string): ThumbsError {
  const code = statusOf(error) === 403 ? "READ_ONLY" : "WRITE_FAILED";
  return new ThumbsError(code, `cannot write ${url}: ${reasonOf(error)}`);
}
