/** Finds the relative paths by which a gallery made with `--originals` links to its sources. */
import nodePath, { posix } from "node:path";
import { SCHEME } from "../../basics/paths.ts";

/** Matches the scheme and the bucket of an `s3://bucket/key` URL. */
const BUCKET = /^s3:\/\/[^/]+/i;

/**
 * Returns the relative path from the output folder to a source, with `/` between its parts.
 * `output` and `source` are each an absolute path or an `s3://` URL. Returns undefined if they lie
 * on different Windows drives or in different buckets, or if only one is in a bucket. Tests pass
 * Windows' path rules as `system`.
 */
export function pathToOriginal(
  output: string,
  source: string,
  system = nodePath,
): string | undefined {
  if (BUCKET.exec(output)?.[0] !== BUCKET.exec(source)?.[0]) return undefined;
  if (SCHEME.test(output))
    return posix.relative(output.replace(BUCKET, "/"), source.replace(BUCKET, "/"));
  const path = system.relative(output, source);
  return system.isAbsolute(path) ? undefined : path.replaceAll(system.sep, "/");
}
