/**
 * Stores outputs under a prefix in a bucket. The prefix is listed once, and an object is replaced
 * or removed only if it is still as that listing showed it.
 */
import { createHash, randomUUID } from "node:crypto";
import { existsSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pRetry from "p-retry";
import { type ErrorCode, reasonOf, ThumbsError } from "../../basics/errors.ts";
import { remove } from "../../basics/move.ts";
import { extensionOf } from "../../basics/paths.ts";
import {
  type Bucket,
  BucketError,
  type BucketObject,
  PATIENT_RETRIES,
  REQUESTS_AT_ONCE,
  statusOf,
} from "../../basics/s3-bucket.ts";
import { prefixUrl } from "../../basics/s3-url.ts";
import { sha256OfFile } from "../../basics/sha256.ts";
import { formatOfExtension } from "../../plan/extensions.ts";
import type { Fold } from "../../plan/naming.ts";
import type { Journal } from "../journal.ts";
import { changedMeanwhile, type LocalCopy, type Storage, type Stored } from "../storage.ts";
import { type ConditionalWrite, Conditions, ObjectChanged } from "./conditions.ts";
import { upload } from "./upload.ts";

const OTHER_TYPES: Record<string, string> = {
  html: "text/html; charset=utf-8",
  json: "application/json",
  jsonl: "application/x-ndjson",
  svg: "image/svg+xml",
  svgz: "image/svg+xml",
  tar: "application/x-tar",
};
const IMMUTABLE = "max-age=31536000, immutable";
/**
 * Matches the S3 error names that concern only one object or one request, so that other writes may
 * still succeed.
 */
const OF_ONE_OBJECT =
  /KeyTooLong|ObjectName|InvalidURI|EntityToo|Digest|Mismatch|IncompleteBody|RequestTimeout|Part|NoSuchUpload|Object(IsObject|ExistsAs)/;
const STATUSES_OF_ONE_OBJECT = [408, 409, 412, 413, 414];

export class BucketStorage implements Storage {
  readonly root: string;
  readonly fold: Fold = (path) => path;
  /**
   * How many sources to keep in progress beyond those being rendered. It is twice the number of
   * parallel requests, because one batch of outputs waits for the journal to be written while
   * another is uploaded.
   */
  readonly lookahead = 2 * REQUESTS_AT_ONCE;
  readonly notes: string[] = [];
  private readonly conditions: Conditions;
  private readonly objects = new Map<string, Stored>();

  constructor(
    private readonly bucket: Bucket,
    private readonly prefix: string,
    private readonly journal: Journal,
  ) {
    this.root = prefixUrl(bucket.name, prefix);
    this.conditions = new Conditions(bucket, () => {
      this.notes[0] = `the server of ${this.root} does not support conditional writes, so thumbs checked each object just before changing it`;
    });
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
      ContentEncoding: extension === "svgz" ? "gzip" : undefined,
      CacheControl: this.journal.at(key)?.mayBeShared && IMMUTABLE,
    };
    const request = { key: this.prefix + key, path: file, headers };
    const send = (): Promise<string> =>
      upload(this.bucket, request, (write, isPut) =>
        this.conditions.write(request.key, replaced?.etag, write, isPut),
      );
    // The journal must record an output before the output is uploaded. Otherwise, if the run were
    // killed in between, the next run would take the output for someone else's file.
    await this.journal.flush();
    let etag: string;
    try {
      etag = await retryConflicts(send);
    } catch (error) {
      if (!(error instanceof ObjectChanged)) throw refusal(error, this.locate(key));
      const { present } = error;
      if (!present) return this.put(key, file);
      // An object that already has our bytes counts as a success. Another machine may have made the
      // same file, or our own request may have been sent twice.
      if (!(await this.isCopyOf(present, file))) throw changedMeanwhile(key, "replaced");
      etag = present.etag;
    }
    this.note(key, { bytes: statSync(file).size, mtime: Date.now(), etag });
    remove(file);
    return { etag };
  }

  async remove(key: string, { etag }: Stored): Promise<void> {
    const place = { Bucket: this.bucket.name, Key: this.prefix + key };
    const erase: ConditionalWrite = async ({ IfMatch }) => {
      await this.bucket.send((s3) => s3.deleteObject({ ...place, IfMatch }));
      return "";
    };
    try {
      await retryConflicts(() => this.conditions.write(place.Key, etag, erase, false));
    } catch (error) {
      if (!(error instanceof ObjectChanged)) throw refusal(error, this.locate(key), "remove");
      if (error.present) throw changedMeanwhile(key, "removed");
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

/**
 * Runs `write`, and repeats it after a 409, which means that another write to the same key was
 * under way. AWS requires the whole upload to be sent again in that case.
 */
const retryConflicts = <T>(write: () => Promise<T>): Promise<T> =>
  pRetry(write, { ...PATIENT_RETRIES, shouldRetry: ({ error }) => statusOf(error) === 409 });

const refusal = (error: unknown, url: string, verb = "write"): ThumbsError =>
  new ThumbsError(codeOf(error), `cannot ${verb} ${url}: ${reasonOf(error)}`);

/**
 * Chooses the error code for a failed write. WRITE_FAILED fails one source, and the other codes
 * stop the run.
 */
function codeOf(error: unknown): ErrorCode {
  if (!(error instanceof BucketError)) return "WRITE_FAILED";
  const { status = 0, kind, transient } = error;
  if (status === 507 || /Quota|StorageFull/.test(kind)) return "DISK_FULL";
  if (status === 403) return "READ_ONLY";
  if (status === 501 || kind === "ECONNREFUSED" || kind === "ENOTFOUND") return "BAD_OUTPUT";
  const isOfOne = transient || STATUSES_OF_ONE_OBJECT.includes(status) || OF_ONE_OBJECT.test(kind);
  return isOfOne ? "WRITE_FAILED" : "BAD_OUTPUT";
}
