/** What travels through the queue, and the checks a worker makes before it trusts any of it. */
import { existsSync, realpathSync } from "node:fs";
import { join, relative } from "node:path";
import * as v from "valibot";
import { ThumbsError } from "../../basics/errors.ts";
import { isWithin, staysInside, toPosix } from "../../basics/paths.ts";
import type { Job, Outcome } from "../../image/job.ts";
import { RECIPE } from "../../plan/recipe-schema.ts";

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

/**
 * Only what a worker's safety rests on is checked, and a job's other fields pass as they are. One
 * that names a file has to be added here, and to the two functions below.
 */
const MESSAGE = v.object({
  renderer: v.string(),
  job: v.looseObject({
    root: v.picklist(["input", "output"]),
    path: v.string(),
    scratch: v.pipe(v.string(), v.regex(/(^|\/)\.thumbs\/run-[\w-]+$/)),
    placeholder: v.boolean(),
    maxPixels: v.number(),
    timeout: v.number(),
    recipes: v.array(RECIPE),
  }),
});

/** The submitter moves the files that an outcome names, so those must be in its scratch folder. */
const OUTCOME = v.variant("kind", [
  v.object({
    kind: v.literal("rendered"),
    files: v.array(v.object({ temporary: v.pipe(v.string(), v.check(staysInside)) })),
  }),
  v.object({ kind: v.literal("failed"), error: v.object({ message: v.string() }) }),
]);

export function acceptOutcome(data: unknown): Outcome {
  if (v.is(OUTCOME, data)) return data as Outcome;
  const message = "a worker's answer is not one that this version of thumbs knows";
  return { kind: "failed", error: { code: "JOB_REFUSED", message } };
}

/** `shared` are the folders that the workers' roots stand for. */
export function toMessage(job: Job, shared: Roots, renderer: string): Message {
  const rebase = (root: keyof Roots, path: string): string => toPosix(relative(shared[root], path));
  // A download is in the scratch folder.
  const root = isWithin(job.scratch, job.path) ? "output" : "input";
  const paths = { path: rebase(root, job.path), scratch: rebase("output", job.scratch) };
  return { job: { ...job, ...paths, root }, renderer };
}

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
