/**
 * Opens an output in a bucket: reads its journal, lists its objects, and chooses a local folder for
 * temporary files.
 */
import { lstatSync, mkdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ThumbsError } from "../../basics/errors.ts";
import { canonicalPath } from "../../basics/files.ts";
import { shortHash } from "../../basics/hash.ts";
import { STATE_FOLDER } from "../../basics/paths.ts";
import { Bucket, BucketError, NO_CREDENTIALS } from "../../basics/s3-bucket.ts";
import { connect } from "../../basics/s3-client.ts";
import { asPrefix, parseBucketUrl, prefixUrl } from "../../basics/s3-url.ts";
import { Journal } from "../journal.ts";
import { LocalSegments } from "../local/segments.ts";
import type { Places } from "../store.ts";
import { BucketSegments } from "./segments.ts";
import { BucketStorage } from "./storage.ts";
import { abortUploadsIn } from "./upload.ts";

export async function bucketPlaces(url: string, runId: string, stateDir?: string): Promise<Places> {
  const { bucket: name = "", key = "" } = parseBucketUrl(url) ?? {};
  const unusable = (reason: string): ThumbsError =>
    new ThumbsError("BAD_OUTPUT", `cannot use the output ${url}: ${reason}`);
  const service = await connect();
  if (service.isAnonymous) throw unusable(NO_CREDENTIALS);
  const [bucket, prefix] = [new Bucket(service, name), asPrefix(key)];
  const top = stateDir === undefined ? privateFolder() : canonicalPath(stateDir);
  const runsFolder = join(top, shortHash(prefixUrl(name, prefix)));
  const stateFolder = stateDir === undefined ? undefined : runsFolder;
  const inBucket = new BucketSegments(bucket, `${prefix}${STATE_FOLDER}/`, runId);
  const journal = new Journal(
    stateFolder ? new LocalSegments(stateFolder, runsFolder, runId) : inBucket,
  );
  const storage = new BucketStorage(bucket, prefix, journal);
  try {
    if (stateFolder) await journal.refresh(inBucket);
    await journal.refresh();
    await storage.list();
  } catch (error) {
    throw error instanceof BucketError ? unusable(error.message) : error;
  }
  const beforeListing = new WeakSet(journal.entries());
  return {
    ...{ storage, journal, runId, runsFolder, stateFolder },
    prepare() {},
    salvage: (scratch) => abortUploadsIn(scratch, bucket),
    isUnlisted: (entry) => !beforeListing.has(entry),
  };
}

/**
 * Returns this user's folder for temporary files. Its name is fixed, so that a later run can clean
 * up after a killed one.
 */
function privateFolder(): string {
  const user = process.getuid?.();
  const folder = join(tmpdir(), `thumbs-runs-${user ?? "user"}`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const stats = lstatSync(folder);
  if (stats.isDirectory() && stats.uid === (user ?? stats.uid)) return folder;
  throw new ThumbsError(
    "BAD_OUTPUT",
    `${folder} belongs to another user, so temporary files cannot go there; set TMPDIR, or use --state-dir`,
  );
}
