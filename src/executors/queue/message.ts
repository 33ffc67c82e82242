/** What travels through the queue, and the checks a worker makes before it trusts any of it. */
import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { ThumbsError } from "../../basics/errors.ts";
import { isWithin, staysInside } from "../../basics/paths.ts";
import type { Job } from "../../image/job.ts";
import { RECIPE } from "./recipe.ts";

/** The folders that a message's paths start from, on one machine. */
export interface Roots {
  input: string;
  output: string;
}

export interface Message {
  /** Its `path` is from `root`, and its `scratch` from the output root. */
  job: Job & { root: keyof Roots };
  renderer: string;
}

const MESSAGE: v.GenericSchema<unknown, Message> = v.object({
  renderer: v.string(),
  job: v.object({
    root: v.picklist(["input", "output"]),
    path: v.string(),
    scratch: v.pipe(v.string(), v.regex(/(^|\/)\.thumbs\/run-[\w-]+$/)),
    placeholder: v.boolean(),
    sidecar: v.optional(v.string()),
    minSize: v.optional(v.number()),
    maxPixels: v.number(),
    timeout: v.number(),
    recipes: v.array(RECIPE),
  }),
});

const refusal = (why: string): ThumbsError =>
  new ThumbsError("JOB_REFUSED", `a worker refused it: ${why}`);

/** Gives the job in a message, or throws if this worker must not run it. `roots` are real paths. */
export function acceptJob(data: unknown, roots: Roots, renderer: string): Job {
  const parsed = v.safeParse(MESSAGE, data);
  if (!parsed.success) throw refusal("it is not a job that this version of thumbs knows");
  const { job, renderer: wanted } = parsed.output;
  if (wanted !== renderer)
    throw refusal(`its renderer is ${renderer}, not ${wanted}; install the same versions`);
  for (const [root, path] of [
    [job.root, job.path],
    ["output", job.scratch],
  ] as const) {
    if (!staysInside(path)) throw refusal(`${path} is outside its --${root}-root`);
    const absolute = join(roots[root], path);
    if (!existsSync(absolute))
      throw refusal(`${path} is not under its --${root}-root; is that the same storage?`);
    if (!isWithin(roots[root], realpathSync.native(absolute)))
      throw refusal(`${path} leads outside its --${root}-root`);
  }
  return {
    ...job,
    path: join(roots[job.root], job.path),
    scratch: join(roots.output, job.scratch),
  };
}
