import { tryStat } from "../basics/files.ts";
import type { Stamp } from "../basics/stamp.ts";
import type { Source } from "../sources/source.ts";

/** When a source was last modified, for `--keep-times`. A pipe does not say, nor does every server. */
export function modifiedAt({ location }: Source, { validators }: Stamp): number | undefined {
  const time = validators
    ? Date.parse(validators.lastModified ?? "")
    : location && tryStat(location)?.mtimeMs;
  return Number.isFinite(time) ? (time as number) : undefined;
}
