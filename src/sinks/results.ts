/** Builds the result that a run reports for each source. */
import { type Failure, isSkip } from "../basics/errors.ts";
import { showPattern } from "../plan/naming.ts";
import { formatOf } from "../plan/recipe.ts";
import type { Target } from "../plan/targets.ts";
import { cancelled, type FileResult, type Output } from "../report/results.ts";
import type { Source } from "../sources/source.ts";
import type { Entry, Provenance } from "../store/journal-format.ts";
import type { Ending, RenderedEnding } from "./sink.ts";

/**
 * Collects the facts about a source that has just been rendered, such as its size, decoder and
 * details. They are used in its result, and stored in the journal for later runs.
 */
export function provenanceOf(source: string, ending: RenderedEnding): Provenance {
  const { stamp, content, width, height, decoder, details, placeholder } = ending;
  return { source, input: { ...stamp, ...content, width, height }, decoder, details, placeholder };
}

/** The result of a source whose outputs are all in place. `files[i]` is the output of `targets[i]`. */
export function successful(
  { source, input, details, placeholder }: Provenance,
  files: Pick<Entry, "path" | "output">[],
  targets: Target[],
  ending: Ending,
): FileResult {
  const outputs: Output[] = [];
  for (const [index, { path, output }] of files.entries()) {
    // With {width} in the name, two sizes can give the same file. It is listed once.
    if (outputs.some((other) => other.path === path)) continue;
    const { recipe, preset, density } = targets[index];
    const { width, height, bytes } = output;
    outputs.push({
      path,
      format: formatOf(recipe),
      width,
      height,
      bytes,
      ...(preset && { preset }),
      ...(density && { density }),
    });
  }
  return {
    type: "file",
    source,
    status: ending.kind === "fresh" ? "fresh" : "done",
    width: input.width,
    height: input.height,
    bytes: input.bytes,
    outputs,
    ...(placeholder && { placeholder }),
    ...details,
    ms: ending.kind === "rendered" ? Math.round(ending.ms) : 0,
  };
}

export const unsuccessful = (source: string, error: Failure): FileResult => ({
  type: "file",
  source,
  status: isSkip(error) ? "skipped" : "failed",
  error,
});

/**
 * Builds the result of a source that failed, was cancelled, or would have been rendered if this
 * were not a dry run. In a dry run, all dimensions and the outputs' byte counts are reported as 0,
 * since nothing was rendered.
 */
export function withoutPicture(source: string, ending: Ending, stale: Target[]): FileResult {
  if (ending.kind === "failed") return unsuccessful(source, ending.error);
  if (ending.kind !== "planned") return cancelled(source);
  const unknown = { width: 0, height: 0, bytes: 0 };
  const outputs = stale.map(({ pattern, recipe }) => ({
    path: showPattern(pattern),
    format: formatOf(recipe),
    ...unknown,
  }));
  const bytes = ending.stamp?.bytes ?? 0;
  return { type: "file", source, status: "done", ...unknown, bytes, outputs, ms: 0 };
}

export const withColumns = (result: FileResult, { columns }: Source): FileResult =>
  columns ? { ...result, columns } : result;
