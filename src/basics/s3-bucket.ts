/** Lists and reads the objects of one S3 bucket. Code that writes to the bucket uses `send`. */
import { closeSync, openSync, rmSync, writeFileSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { unescape as percentDecode } from "node:querystring";
import type { S3, S3ServiceException } from "@aws-sdk/client-s3";
import pRetry from "p-retry";
import { reasonOf, systemCode, ThumbsError, temporaryError } from "./errors.ts";
import { type S3Service, SILENCE_MS } from "./s3-client.ts";

/**
 * The p-retry options for our own retries of a request. The SDK retries too, but only within a
 * quota that many parallel requests soon use up.
 */
export const PATIENT_RETRIES = { retries: 4, minTimeout: 500, randomize: true };
/** A download is given up after it has been cut this many times in a row without any progress. */
const MAX_RESUMES = 3;
/**
 * Matches the name suffixes that AWS reserves for directory buckets (S3 Express) and their access
 * points.
 */
const DIRECTORY_BUCKET = /--xa?-s3$/;

export const NO_CREDENTIALS =
  "no AWS credentials were found; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE";

/**
 * How many S3 requests are made at once. Each one mostly waits on the network, so it takes this
 * many to keep the cores busy.
 */
export const REQUESTS_AT_ONCE = 32;

/** An object in a bucket, as a listing or a HEAD request describes it. */
export interface BucketObject {
  key: string;
  bytes: number;
  /** The ETag without its quotes. It changes whenever the object's content does. */
  etag: string;
  mtime: number;
}

/** The fields that identify the bytes of an object. */
export type ObjectVersion = Omit<BucketObject, "mtime">;

/** One page of a bucket's listing. */
export interface ListingPage {
  objects: BucketObject[];
  isLast: boolean;
}

type S3Request<T> = (client: S3, options: { abortSignal?: AbortSignal }) => Promise<T>;

/** A request that failed. Its message quotes the server's answer, if there was one. */
export class BucketError extends ThumbsError {
  /** The HTTP status, if the server refused the request. */
  readonly status?: number;
  /** The server's name for the error, such as "NoSuchKey", or the system's, such as "ENOTFOUND". */
  readonly kind: string;
  readonly transient: boolean;

  constructor(cause: unknown, isAnonymous = false) {
    const { name, message, $metadata } = cause as S3ServiceException;
    const status = $metadata?.httpStatusCode;
    const isRefusal = status !== undefined && status >= 300;
    // The SDK fills in "Unknown" when a reply has no error name or message, which is not worth
    // showing.
    const words = [name, message].filter((one) => one && !/^(Unknown(Error)?|\d+)$/.test(one));
    const reason = isRefusal ? `${words.join(": ")} (HTTP ${status})`.trim() : reasonOf(cause);
    const advice = isAnonymous && isRefusal && status < 404 ? `; ${NO_CREDENTIALS}` : "";
    super("UNREADABLE", (reason.split("\n")[0] || `${systemCode(cause)}`) + advice);
    this.status = isRefusal ? status : undefined;
    this.kind = systemCode(cause) ?? name;
    this.transient = !isRefusal || status >= 500 || status === 429;
  }
}

export const statusOf = (error: unknown): number | undefined => (error as BucketError).status;
export const bareEtag = (etag = ""): string => etag.replaceAll('"', "");

export class Bucket {
  private region: string;

  constructor(
    private readonly service: S3Service,
    readonly name: string,
    private readonly signal?: AbortSignal,
  ) {
    this.region = service.region;
  }

  /** Makes a request, and repeats it while the server asks for a slower pace. Throws a BucketError. */
  async send<T>(request: S3Request<T>): Promise<T> {
    if (DIRECTORY_BUCKET.test(this.name))
      throw new BucketError(
        `${this.name} is a directory bucket (S3 Express), which cannot list its keys in order; use a general purpose bucket`,
      );
    const shouldRetry = ({ error }: { error: Error }): boolean =>
      statusOf(error) === 503 || statusOf(error) === 429;
    const options = { ...PATIENT_RETRIES, shouldRetry, signal: this.signal };
    return pRetry(() => this.sendToRegion(request), options);
  }

  /**
   * Sends a request to the bucket's region. If the server says that the bucket is in another
   * region, this request and all later ones go there. The SDK's `followRegionRedirects` is not
   * used, because it forgets the region and so would send every request twice.
   */
  private async sendToRegion<T>(request: S3Request<T>, mayFollow = true): Promise<T> {
    const { service, signal, region } = this;
    try {
      return await request(service.clientIn(region), { abortSignal: signal });
    } catch (error) {
      signal?.throwIfAborted();
      // AWS names the region in a header, and some other servers only in the error's body.
      const { $response, Region } = error as S3ServiceException & { Region?: string };
      const actual = $response?.headers["x-amz-bucket-region"] ?? Region ?? region;
      if (actual === region || !mayFollow) throw new BucketError(error, service.isAnonymous);
      this.region = actual;
      return this.sendToRegion(request, false);
    }
  }

  /**
   * Yields the pages of a listing in key order. It throws if the server does not confirm that the
   * listing is complete, because `--prune` would take the missing objects for deleted ones.
   */
  async *list(Prefix: string, Delimiter?: string): AsyncGenerator<ListingPage> {
    // Keys are requested in URL encoding, because XML cannot hold every character that a key can.
    const query = { Bucket: this.name, Prefix, Delimiter, EncodingType: "url" as const };
    const ask = (ContinuationToken?: string) =>
      this.send((s3, options) => s3.listObjectsV2({ ...query, ContinuationToken }, options));
    for (let asking = ask(); ; ) {
      const { Contents = [], IsTruncated, NextContinuationToken, EncodingType } = await asking;
      if (IsTruncated !== false) {
        if (!NextContinuationToken) throw new BucketError(new Error("the listing was cut short"));
        asking = ask(NextContinuationToken);
        asking.catch(() => {});
      }
      const objects = Contents.map(({ Key = "", Size = 0, ETag, LastModified }) => ({
        key: EncodingType ? percentDecode(Key.replaceAll("+", " ")) : Key,
        bytes: Size,
        etag: bareEtag(ETag),
        mtime: Number(LastModified),
      }));
      yield { objects, isLast: IsTruncated === false };
      if (IsTruncated === false) return;
    }
  }

  async head(key: string): Promise<BucketObject | undefined> {
    try {
      const { ContentLength, ETag, LastModified } = await this.send((s3, options) =>
        s3.headObject({ Bucket: this.name, Key: key }, options),
      );
      return { key, bytes: ContentLength ?? 0, etag: bareEtag(ETag), mtime: Number(LastModified) };
    } catch (error) {
      if (statusOf(error) === 404) return undefined;
      throw error;
    }
  }

  /**
   * Yields the object's bytes from `start` up to `end`, and resumes the download if it is cut. It
   * throws if the object no longer has the given ETag.
   */
  async *read({ key, bytes, etag }: ObjectVersion, start = 0, end = bytes): AsyncGenerator<Buffer> {
    const stop = Math.min(end, bytes);
    for (let at = start, cuts = 0; at < stop; ) {
      const Range = stop - at < bytes ? `bytes=${at}-${stop - 1}` : undefined;
      const query = { Bucket: this.name, Key: key, IfMatch: `"${etag}"`, Range };
      const reply = await this.send((s3, options) => s3.getObject(query, options)).catch((error) =>
        Promise.reject(statusOf(error) === 412 ? changed() : error),
      );
      const body = reply.Body as IncomingMessage;
      if (bareEtag(reply.ETag) !== etag || (reply.ContentLength ?? stop - at) !== stop - at) {
        body.destroy();
        throw changed();
      }
      const silence = setTimeout(() => body.destroy(new Error("no answer")), SILENCE_MS);
      try {
        for await (const piece of body) {
          silence.refresh();
          [at, cuts] = [at + piece.length, 0];
          yield piece;
        }
        if (at < stop) throw new Error("the download was cut short");
      } catch (error) {
        this.signal?.throwIfAborted();
        if (++cuts > MAX_RESUMES) throw new BucketError(error);
      } finally {
        clearTimeout(silence);
      }
    }
  }

  async bytes(object: ObjectVersion, start?: number, end?: number): Promise<Buffer> {
    const pieces: Buffer[] = [];
    for await (const piece of this.read(object, start, end)) pieces.push(piece);
    return Buffer.concat(pieces);
  }

  /**
   * Saves an object to a new file. The writes are synchronous, because asynchronous ones would
   * queue for libuv's threads, which are busy rendering.
   */
  async download(object: ObjectVersion, path: string): Promise<{ path: string; release(): void }> {
    const release = (): void => rmSync(path, { force: true });
    try {
      const file = openSync(path, "wx", 0o600);
      try {
        for await (const piece of this.read(object)) writeFileSync(file, piece);
      } finally {
        closeSync(file);
      }
    } catch (error) {
      release();
      throw this.signal?.aborted ? error : temporaryError(error);
    }
    return { path, release };
  }
}

const changed = (): BucketError =>
  new BucketError(new Error("the object has been replaced since it was listed; run again"));
