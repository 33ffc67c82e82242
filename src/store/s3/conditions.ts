/**
 * Keeps a write from destroying an object that someone else has written meanwhile. S3 does that with
 * the headers If-Match and If-None-Match. On a server that refuses or ignores them, a HEAD request
 * checks the object just before a plain write.
 */
import { type Bucket, type BucketObject, statusOf } from "../../basics/s3-bucket.ts";

/** Sends a request that changes an object, with this condition, and returns the new ETag. */
export type ConditionalWrite = (condition: {
  IfMatch?: string;
  IfNoneMatch?: string;
}) => Promise<string>;

/**
 * The statuses that may mean that a write's condition was refused. Servers answer a failed
 * condition with 404 or 412, and a condition that they do not support with 400 or 501.
 */
const REFUSALS = [400, 404, 412, 501];

/** The object is not the version that was expected. `present` is undefined if it has gone. */
export class ObjectChanged extends Error {
  constructor(readonly present: BucketObject | undefined) {
    super("the object has changed");
  }
}

export class Conditions {
  /** What this run has learnt about the server's support for conditions. */
  private support: "unknown" | "proven" | "missing" = "unknown";
  private isTested = false;

  constructor(
    private readonly bucket: Bucket,
    private readonly onFallBack: () => void,
  ) {}

  /**
   * Sends `write` only if the object at `key` still has the ETag `expected`, and otherwise throws
   * ObjectChanged. If `expected` is undefined, the object must still not exist. `isPut` is false
   * for a delete and for the last step of a multipart upload. Those two requests always get a HEAD
   * check first, because some servers honour conditions only on a PUT.
   */
  async write(
    key: string,
    expected: string | undefined,
    write: ConditionalWrite,
    isPut: boolean,
  ): Promise<string> {
    const check = async (): Promise<void> => {
      const present = await this.bucket.head(key);
      if (present?.etag !== expected) throw new ObjectChanged(present);
    };
    if (this.support === "missing") return check().then(() => write({}));
    if (this.support === "unknown" || !isPut) await check().catch(unlessForbidden);
    let etag: string;
    try {
      etag = await write(expected ? { IfMatch: `"${expected}"` } : { IfNoneMatch: "*" });
    } catch (error) {
      if (!REFUSALS.includes(statusOf(error) ?? 0)) throw error;
      await check();
      // The object is unchanged, so the server may not support conditions, and the write is
      // repeated without one. If that fails too, the condition was not the cause, and the error is
      // thrown before `fallBack` is called.
      etag = await write({});
      this.fallBack();
    }
    return isPut && this.support === "unknown" && !this.isTested ? this.test(write, etag) : etag;
  }

  private fallBack(): void {
    this.support = "missing";
    this.onFallBack();
  }

  /** Repeats a PUT with a condition that must now fail, to find out whether the server ignores it. */
  private async test(put: ConditionalWrite, etag: string): Promise<string> {
    this.isTested = true;
    try {
      const newEtag = await put({ IfNoneMatch: "*" });
      this.fallBack();
      return newEtag;
    } catch (error) {
      if (statusOf(error) === 412 && this.support === "unknown") this.support = "proven";
      return etag;
    }
  }
}

/**
 * Rethrows any error but a 403. AWS answers a HEAD for a missing object with 403 if the caller may
 * list only a part of the bucket, and that must not stop the write.
 */
function unlessForbidden(error: unknown): void {
  if (statusOf(error) !== 403) throw error;
}
