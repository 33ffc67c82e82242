/** Results, from the journal's entries. */
import { type Failure, isSkip } from "../basics/errors.ts";
import { splitName } from "../basics/paths.ts";
import { formatOfExtension } from "../plan/extensions.ts";
import { showPattern } from "../plan/naming.ts";
import type { Target } from "../plan/targets.ts";
import type { FileResult, Output } from "../report/results.ts";
import type { Entry } from "../store/journal-format.ts";

type Made = Pick<Entry, "source" | "path" | "output" | "placeholder" | "details"> & {
  input: Pick<Entry["input"], "width" | "height" | "bytes">;
};

interface How {
  status: "done" | "fresh";
  ms?: number;
  /** One for each entry. */
  targets?: Pick<Target, "recipe" | "preset">[];
  placeholder?: boolean;
}

export function successful(entries: Made[], { status, ms = 0, targets, ...how }: How): FileResult {
  const outputs: Output[] = [];
  for (const [index, { path, output }] of entries.entries()) {
    // Sizes beyond the source's own come to one file if the template names them by width.
    if (outputs.some((other) => other.path === path)) continue;
    const { recipe, preset } = targets?.[index] ?? {};
    const format = recipe?.format ?? formatOfExtension(splitName(path).extension) ?? "jpeg";
    const { width, height, bytes } = output;
    outputs.push({ path, format, width, height, bytes, ...(preset && { preset }) });
  }
  const [{ source, input, details }] = entries;
  const placeholder = how.placeholder && entries.find((entry) => entry.placeholder)?.placeholder;
  return {
    type: "file",
    source,
    status,
    width: input.width,
    height: input.height,
    bytes: input.bytes,
    outputs,
    ...(placeholder && { placeholder }),
    ...details,
    ms,
  };
}

/** A dry run opens no picture, so it knows names and not sizes. */
export function intended(source: string, targets: Target[], bytes: number): FileResult {
  const unknown = { width: 0, height: 0, bytes: 0 };
  const outputs = targets.map(({ pattern, recipe }) => ({
    path: showPattern(pattern),
    format: recipe.format,
    ...unknown,
  }));
  return { type: "file", source, status: "done", ...unknown, bytes, outputs, ms: 0 };
}

export const unsuccessful = (source: string, error: Failure): FileResult => ({
  type: "file",
  source,
  status: isSkip(error) ? "skipped" : "failed",
  error,
});
