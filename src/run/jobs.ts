import { readFileSync, statSync } from "node:fs";
import { reasonOf, ThumbsError } from "../basics/errors.ts";
import type { Job } from "../image/job.ts";
import type { Settings } from "../options/settings.ts";
import type { Source } from "../sources/source.ts";

const MAX_SIDECAR_MEGABYTES = 20;

/** A job under the run's limits. */
export const jobFor = (
  { placeholder, gallery, video, pdf, minSize, maxPixels, timeout }: Settings,
  own: Pick<Job, "path" | "scratch" | "recipes"> & Partial<Job>,
): Job => ({ placeholder, colour: gallery, video, pdf, minSize, maxPixels, timeout, ...own });

/** The text of a source's XMP sidecar. One that cannot be read may hold a notice, so that fails. */
export function sidecarOf({ sidecar }: Source): string | undefined {
  if (sidecar === undefined) return undefined;
  try {
    const stats = statSync(sidecar, { throwIfNoEntry: false });
    if (!stats?.isFile()) return undefined;
    if (stats.size > MAX_SIDECAR_MEGABYTES * 1e6)
      throw new Error(`it is over ${MAX_SIDECAR_MEGABYTES} MB`);
    return readFileSync(sidecar, "utf8");
  } catch (error) {
    throw new ThumbsError("UNREADABLE", `cannot read its XMP sidecar: ${reasonOf(error)}`);
  }
}
