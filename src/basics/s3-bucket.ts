/** Listing and reading a bucket, through the AWS SDK with its own credentials, settings and retries. */
import { closeSync, openSync, rmSync, writeFileSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { unescape as percentDecode } from "node:querystring";
import type { S3, S3ClientConfig, S3ServiceException } from "@aws-sdk/client-s3";
import pRetry from "p-retry";
import { reasonOf, systemCode, ThumbsError, temporaryError } from "./errors.ts";
import { optionalPeer } from "./optional-peer.ts";

const CONNECT_MS = 10_000;
const SILENCE_MS = 60_000;
/** The SDK's retries have a quota, which many requests at once use up. These waits come on top. */
const SLOWING_DOWN = { retries: 4, minTimeout: 500, randomize: true };
/** How often in a row a download may be cut without having got any further. */
const MAX_RESUMES = 3;

/** Enough to hide the delay of a request. */
export const REQUESTS_AT_ONCE = 32;

/** One version of an object. */
export interface BucketObject {
  key: string;
  bytes: number;
  /** Without its quotes. */
  etag: string;
  mtime: number;
}

export type Version = Omit<BucketObject, "mtime">;

export interface Page {
  objects: BucketObject[];
  isLast: boolean;
}

/** A request that failed, in the service's words. */
export class BucketError extends ThumbsError {
  readonly status?: number;
  readonly transient: boolean;

  constructor(cause: unknown) {
    const { name, message, $metadata } = cause as S3ServiceException;
    const status = $metadata?.httpStatusCode;
    const isRefusal = status !== undefined && status >= 300;
    // The SDK says "Unknown" for whatever a reply leaves out.
    const words = [name, message].filter((one) => one && !/^(Unknown(Error)?|\d+)$/.test(one));
    const reason = isRefusal ? `${words.join(": ")} (HTTP ${status})`.trim() : reasonOf(cause);
    super("UNREADABLE", reason.split("\n")[0] || `${systemCode(cause)}`);
    this.status = isRefusal ? status : undefined;
    this.transient = !isRefusal || status >= 500 || status === 429;
  }
}

export const statusOf = (error: unknown): number | undefined => (error as BucketError).status;
export const bareEtag = (etag = ""): string => etag.replaceAll('"', "");

export async function connect(): Promise<S3> {
  const { env } = process;
  // Each thread would repeat it, and it concerns releases other than the one installed.
  env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";
  const { S3 } = await optionalPeer(import("@aws-sdk/client-s3"), {
    code: "BAD_INSTALL",
    message: "s3:// needs the AWS SDK; install it beside thumbs: npm install @aws-sdk/client-s3",
  });
  const agent = { maxSockets: Number.POSITIVE_INFINITY };
  const config: S3ClientConfig = {
    // A server of one's own seldom has a host name for each bucket.
    forcePathStyle: Boolean(env.AWS_ENDPOINT_URL_S3 || env.AWS_ENDPOINT_URL),
    // Not every imitator knows these checksums, and the signature covers each upload's SHA-256.
    requestChecksumCalculation: "WHEN_REQUIRED",
    responseChecksumValidation: "WHEN_REQUIRED",
    requestHandler: {
      connectionTimeout: CONNECT_MS,
      socketTimeout: SILENCE_MS,
      httpAgent: agent,
      httpsAgent: agent,
    },
  };
  const client = new S3(config);
  return client.config.region().then(
    () => client,
    () => new S3({ ...config, region: "us-east-1" }),
  );
}

export class Bucket {
  constructor(
    private readonly client: S3,
    readonly name: string,
    private readonly signal?: AbortSignal,
  ) {}

  send<T>(request: (client: S3, options: { abortSignal?: AbortSignal }) => Promise<T>): Promise<T> {
    const { client, signal } = this;
    const attempt = (): Promise<T> =>
      request(client, { abortSignal: signal }).catch((error) => {
        throw signal?.aborted ? signal.reason : new BucketError(error);
      });
    const shouldRetry = ({ error }: { error: Error }): boolean =>
      statusOf(error) === 503 || statusOf(error) === 429;
    return pRetry(attempt, { ...SLOWING_DOWN, shouldRetry, signal });
  }

  /** Pages in the order of their keys. It throws unless the service says that there are no more. */
  async *list(Prefix: string, Delimiter?: string): AsyncGenerator<Page> {
    // XML cannot hold every character that a key can.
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

  /** The bytes from `start` up to `end`, all from that version. A cut download goes on where it was. */
  async *read({ key, bytes, etag }: Version, start = 0, end = bytes): AsyncGenerator<Buffer> {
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

  async bytes(object: Version, start?: number, end?: number): Promise<Buffer> {
    const pieces: Buffer[] = [];
    for await (const piece of this.read(object, start, end)) pieces.push(piece);
    return Buffer.concat(pieces);
  }

  /** Asynchronous writes would wait for libuv's threads, which are busy rendering. */
  async download(object: Version, path: string): Promise<{ path: string; release(): void }> {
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
