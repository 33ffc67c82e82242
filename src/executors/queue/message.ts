/**
 * The messages that go through the queue, and the checks that each side makes before it uses one.
 */
import { existsSync, realpathSync } from "node:fs";
import { join, relative } from "node:path";
import * as v from "valibot";
import { ThumbsError } from "../../basics/errors.ts";
import { isWithin, staysInside, toPosix } from "../../basics/paths.ts";
import type { Job, Outcome } from "../../image/job.ts";
import { RECIPE } from "../../plan/recipe-schema.ts";

/** The input and output folders on one machine. A message's paths are relative to these. */
export interface Roots {
  input: string;
  output: string;
}

export interface Message {
  /**
   * The job's `path` is relative to the input or the output root, as `root` says. Its `scratch`,
   * the folder for temporary files, is always relative to the output root.
   */
  job: Job & { root: keyof Roots };
  renderer: string;
}

/**
 * The schema that a worker checks each message against. It covers only the fields that the worker's
 * safety depends on, and the others pass unchecked. If a job gets a new field that names a file,
 * add it here, and to `toMessage` and `acceptJob`.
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

/**
 * The schema for a worker's answer. The process that submitted the job moves the files that the
 * answer names, so their names must not lead out of the job's folder for temporary files.
 */
const OUTCOME = v.variant("kind", [
  v.object({
    kind: v.literal("rendered"),
    files: v.array(v.object({ temporary: v.pipe(v.string(), v.check(staysInside)) })),
  }),
  v.object({ kind: v.literal("failed"), error: v.object({ message: v.string() }) }),
]);

export function acceptOutcome(data: unknown): Outcome {
  if (v.is(OUTCOME, data)) return data as Outcome;
  const message =
    "a worker's answer could not be understood; install the same version of thumbs on every machine";
  return { kind: "failed", error: { code: "JOB_REFUSED", message } };
}

/** Makes a job's paths relative to `shared`, the folders that the workers see as their roots. */
export function toMessage(job: Job, shared: Roots, renderer: string): Message {
  const rebase = (root: keyof Roots, path: string): string => toPosix(relative(shared[root], path));
  // A downloaded source lies in the scratch folder, which is under the output root.
  const root = isWithin(job.scratch, job.path) ? "output" : "input";
  const paths = { path: rebase(root, job.path), scratch: rebase("output", job.scratch) };
  return { job: { ...job, ...paths, root }, renderer };
}

const refusal = (why: string): ThumbsError =>
  new ThumbsError("JOB_REFUSED", `a worker refused it: ${why}`);

/**
 * Returns the job in a message with this machine's paths, or throws if this worker must not run it.
 * `roots` must have no symbolic links in them.
 */
export function acceptJob(data: unknown, roots: Roots, renderer: string): Job {
  const parsed = v.safeParse(MESSAGE, data);
  if (!parsed.success)
    throw refusal(
      "the job could not be understood; install the same version of thumbs on every machine",
    );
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
