/**
 * Parses and builds `s3://bucket/key` URLs. As in the AWS command line, a key is never
 * percent-decoded.
 */

export const isBucketUrl = (text: string): boolean => /^s3:\/\//i.test(text);

/**
 * Splits an `s3://` URL into its bucket and key. Returns undefined unless the bucket has a plain
 * name, so `s3://user:password@host` is refused.
 */
export function parseBucketUrl(url: string): { bucket: string; key: string } | undefined {
  const parts = /^s3:\/\/([\w.-]+)(?:\/(.*))?$/is.exec(url);
  return parts ? { bucket: parts[1], key: parts[2] ?? "" } : undefined;
}

export const EXPECTED_BUCKET_URL =
  "expected s3://bucket/key; credentials come from the AWS_* variables and files";

/** Turns `photos` into the key prefix `photos/`. The top of the bucket has the empty prefix. */
export const asPrefix = (key: string): string => key.replace(/\/*$/, "/").replace(/^\/$/, "");

/**
 * Returns the `s3://` URL of a key prefix. The URL never ends in the prefix's final slash, so that
 * one prefix always has one spelling.
 */
export const prefixUrl = (bucket: string, prefix: string): string =>
  `s3://${bucket}/${prefix}`.slice(0, -1);
