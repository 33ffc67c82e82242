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
 * The most objects that `lookUp` caches from bucket listings. This limits memory when the rows
 * point into a prefix with a huge number of objects.
 */
const MAX_LISTED = 1e6;
/**
 * Matches the error messages that would be the same for every row of the list, such as those about
 * wrong credentials. Such an error stops the run.
 */
const MEETS_EVERY_ROW = /^\w*(AccessKey|Signature|Token)|credentials|is a directory bucket/;

export interface ObjectRows {
  sourceFor(url: string): Source;
  lookahead: number;
}

/**
 * Turns a bucket's name and a key into a safe relative path. If any part had to be changed, a hash
 * of the key is added, so that two keys cannot get the same path.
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
    // Make one request for the first row now, so that wrong credentials stop the run at once.
    // Without credentials the request is a HEAD, because anonymous users can often read objects but
    // not list them.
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
   * request for each row. If the object is not in the pages listed so far, one more page is
   * fetched. Returns undefined if the object is still not found.
   */
  async function lookUp(bucket: Bucket, key: string): Promise<BucketObject | undefined> {
    const path = `${bucket.name}/${key}`;
    if (!listed.has(path) && listed.size < MAX_LISTED) {
      const folder = key.slice(0, key.lastIndexOf("/") + 1);
      const pages = remembered(folders, `${bucket.name}/${folder}`, () => bucket.list(folder, "/"));
      // A failed listing is ignored, since the user may be allowed to read objects but not to list
      // them. The caller then falls back on a HEAD request.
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
