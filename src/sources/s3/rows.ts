/**
 * Makes sources of the `s3://` URLs in a list. Their outputs are named after the bucket and the
 * whole key.
 */
import { remembered } from "../../basics/collections.ts";
import { reasonOf, ThumbsError } from "../../basics/errors.ts";
import { Bucket, type BucketObject, REQUESTS_AT_ONCE } from "../../basics/s3-bucket.ts";
import { connect } from "../../basics/s3-client.ts";
import { EXPECTED_BUCKET_URL, parseBucketUrl } from "../../basics/s3-url.ts";
import { safePart, uniqueName } from "../../plan/naming.ts";
import { type Source, unusableSource } from "../source.ts";
import { withoutSecrets } from "../web/secrets.ts";
import { acquireObject, type ObjectOptions } from "./source.ts";

/**
 * At most this many listed objects are cached, which limits memory when the rows lie in a huge
 * prefix.
 */
const MAX_LISTED = 1e6;
/** Matches the errors that every row would get, such as wrong credentials. */
const MEETS_EVERY_ROW = /^\w*(AccessKey|Signature|Token)|credentials|is a directory bucket/;

export interface ObjectRows {
  sourceFor(url: string): Source;
  lookahead: number;
}

/**
 * Turns a key into a safe relative path. If that changes the key, a hash is added to keep it
 * distinct.
 */
function nameFor(bucket: string, key: string): string {
  const parts = [bucket, ...key.split("/")];
  const safe = parts.map(safePart);
  if (safe.every((part, at) => part === parts[at])) return safe.join("/");
  return safe.join("/").replace(/(\.\w+)?$/, (extension) => uniqueName("", key) + extension);
}

export async function objectRows(
  firstUrl: string,
  options: ObjectOptions,
  signal: AbortSignal,
): Promise<ObjectRows> {
  const service = await connect();
  const buckets = new Map<string, Bucket>();
  const bucketNamed = (name: string): Bucket =>
    remembered(buckets, name, () => new Bucket(service, name, signal));
  const first = parseBucketUrl(firstUrl);
  try {
    // The first row is tried now, so that wrong credentials stop the run. Anonymous users can often
    // read but not list.
    if (first && service.isAnonymous) await bucketNamed(first.bucket).head(first.key);
    else if (first) await bucketNamed(first.bucket).list(first.key, "/").next();
  } catch (error) {
    if (MEETS_EVERY_ROW.test(reasonOf(error)))
      throw new ThumbsError("BAD_INPUT", `cannot read ${firstUrl}: ${reasonOf(error)}`);
  }
  const folders = new Map<string, ReturnType<Bucket["list"]>>();
  const listed = new Map<string, BucketObject>();

  /**
   * Finds an object's size and ETag in a listing of its prefix, which is far cheaper than a HEAD
   * for each row. Every miss fetches one more page.
   */
  async function lookUp(bucket: Bucket, key: string): Promise<BucketObject | undefined> {
    const path = `${bucket.name}/${key}`;
    if (!listed.has(path) && listed.size < MAX_LISTED) {
      const folder = key.slice(0, key.lastIndexOf("/") + 1);
      const pages = remembered(folders, `${bucket.name}/${folder}`, () => bucket.list(folder, "/"));
      // The user may be allowed to read objects but not to list them. The caller then falls back on
      // a HEAD.
      const page = await pages.next().catch(() => {});
      for (const one of page?.value?.objects ?? []) listed.set(`${bucket.name}/${one.key}`, one);
    }
    return listed.get(path);
  }

  function sourceFor(url: string): Source {
    const named = parseBucketUrl(url);
    if (!named?.key || named.key.endsWith("/"))
      return unusableSource(withoutSecrets(url), {
        code: "BAD_NAME",
        message: EXPECTED_BUCKET_URL,
      });
    const { key } = named;
    const bucket = bucketNamed(named.bucket);
    const id = `s3://${bucket.name}/${key}`;
    return {
      id,
      location: id,
      name: nameFor(bucket.name, key),
      async acquire(known, scratch) {
        const object = (known && (await lookUp(bucket, key))) ?? (await bucket.head(key));
        if (!object) throw new ThumbsError("UNREADABLE", "there is no such object");
        return acquireObject({ bucket, options }, object, known, scratch);
      },
    };
  }
  return { sourceFor, lookahead: REQUESTS_AT_ONCE };
}
