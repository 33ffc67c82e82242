/** `s3://bucket/key`. As in the AWS command line, the key is literal: nothing in it is decoded. */

export const isBucketUrl = (text: string): boolean => /^s3:\/\//i.test(text);

/** Gives nothing unless the bucket has a plain name, so that no password is taken for one. */
export function parseBucketUrl(url: string): { bucket: string; key: string } | undefined {
  const parts = /^s3:\/\/([\w.-]+)(?:\/(.*))?$/is.exec(url);
  return parts ? { bucket: parts[1], key: parts[2] ?? "" } : undefined;
}

export const EXPECTED_BUCKET_URL =
  "expected s3://bucket/key; credentials come from the AWS_* variables and files";

/** How the keys in a "folder" begin. */
export const asPrefix = (key: string): string => key.replace(/\/*$/, "/").replace(/^\/$/, "");

/** The one spelling of a prefix's URL, with no slash at its end. */
export const prefixUrl = (bucket: string, prefix: string): string =>
  `s3://${bucket}/${prefix}`.slice(0, -1);
