/** What travels through the queue, and the checks a worker makes before it trusts any of it. */
import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { ThumbsError } from "../../model/errors.ts";
import { FORMATS } from "../../model/formats.ts";
import { isWithin, staysInside } from "../../model/paths.ts";
import type { Job, Roots } from "../../model/types.ts";

export interface Message {
  job: Job;
  renderer: string;
}

const side = v.optional(v.pipe(v.number(), v.integer(), v.minValue(1)));

const MESSAGE: v.GenericSchema<unknown, Message> = v.object({
  renderer: v.string(),
  job: v.object({
    root: v.picklist(["input", "output"]),
    path: v.string(),
    scratch: v.pipe(v.string(), v.regex(/(^|\/)\.thumbs\/run-[\w-]+$/)),
    placeholder: v.boolean(),
    maxPixels: v.number(),
    timeout: v.number(),
    recipes: v.array(
      v.object({
        width: side,
        height: side,
        fit: v.picklist(["inside", "cover", "contain", "outside"]),
        position: v.string(),
        background: v.tuple([v.number(), v.number(), v.number(), v.number()]),
        enlarge: v.boolean(),
        format: v.picklist(FORMATS),
        quality: v.number(),
        lossless: v.boolean(),
        metadata: v.picklist(["none", "copyright", "all"]),
        decode: v.picklist(["reduced", "full"]),
      }),
    ),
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
  return job;
}
