import { tryStat } from "../basics/files.ts";
import type { Stamp } from "../basics/stamp.ts";
import type { Source } from "../sources/source.ts";

/**
 * Returns a source's modification time for `--keep-times`. It is undefined for a pipe, or a
 * download with no Last-Modified header.
 */
export function modifiedAt({ location }: Source, { validators }: Stamp): number | undefined {
  const time = validators
    ? Date.parse(validators.lastModified ?? "")
    : location && tryStat(location)?.mtimeMs;
  return Number.isFinite(time) ? (time as number) : undefined;
}
