/** One source: fetch it if it is remote, drop what is fresh, execute the rest, commit. */
import { randomUUID } from "node:crypto";
import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { type Failure, ThumbsError, toFailure, unreadable } from "../model/errors.ts";
import { showPattern } from "../model/naming.ts";
import type { Target } from "../model/plan.ts";
import { cancelled } from "../model/results.ts";
import type { Settings } from "../model/settings.ts";
import type {
  FileResult,
  Job,
  Outcome,
  Output,
  Roots,
  Source,
  Validators,
} from "../model/types.ts";
import { commit } from "../store/commit.ts";
import { intactEntry, madeFrom } from "../store/freshness.ts";
import type { Entry } from "../store/journal-format.ts";
import type { Store } from "../store/store.ts";
import type { Planned } from "./planning.ts";

export interface Context {
  settings: Settings;
  roots: Roots;
  store: Store;
  signal: AbortSignal;
  execute(job: Job): Promise<Outcome>;
}

/** One for each target: its entry, or nothing where it has to be rendered. */
type Entries = (Entry | undefined)[];

const isComplete = (entries: Entries): entries is Entry[] => !entries.includes(undefined);

export async function processSource(
  { source, targets, problem }: Planned,
  context: Context,
): Promise<FileResult> {
  const { settings, store, signal } = context;
  if (signal.aborted) return cancelled(source.id);
  if (problem) return unsuccessful(source, problem);
  const download = source.download && `${store.scratch}/${randomUUID()}`;
  try {
    const intact = targets.map((target) =>
      settings.force ? undefined : intactEntry(store, source.id, target),
    );
    if (!download)
      return await update(source, targets, intact, { root: "input", path: source.id }, context);
    if (settings.dryRun) return intended(source, targets, 0);

    const asksIfChanged = isComplete(intact) && isWhole(intact, settings);
    const validators = await source.download?.(
      store.folder.pathOf(download),
      asksIfChanged ? intact[0].validators : undefined,
    );
    if (!validators && asksIfChanged)
      return successful(source, targets, intact, "fresh", 0, context);
    return await update(
      source,
      targets,
      intact,
      { root: "output", path: download, validators },
      context,
    );
  } catch (error) {
    if (signal.aborted && !(error instanceof ThumbsError)) return cancelled(source.id);
    return unsuccessful(source, toFailure(unreadable(error), "UNREADABLE"));
  } finally {
    if (download) rmSync(store.folder.pathOf(download), { force: true });
  }
}

/** Whether the entries are of one version of the source, with all that the result needs. */
const isWhole = (entries: Entry[], { placeholder }: Settings): boolean =>
  entries.every(({ input }) => input.hash === entries[0].input.hash) &&
  (!placeholder || entries.some((entry) => entry.placeholder));

async function update(
  source: Source,
  targets: Target[],
  intact: Entries,
  file: Pick<Job, "root" | "path"> & { validators?: Validators },
  context: Context,
): Promise<FileResult> {
  const { settings, store, roots } = context;
  const { root, path, validators } = file;
  let entries = intact;
  let bytes = 0;
  if (settings.dryRun || intact.some(Boolean)) {
    const absolute = (root === "input" && source.realPath) || join(roots[root], path);
    const stats = statSync(absolute);
    bytes = stats.size;
    entries = await madeFrom(store, intact, { path: absolute, stats, validators });
  }
  if (isComplete(entries) && isWhole(entries, settings))
    return successful(source, targets, entries, "fresh", 0, context);

  const stale = targets.filter((_, index) => !entries[index]);
  if (settings.dryRun) return intended(source, stale, bytes);
  const known = entries.find((entry) => entry?.placeholder)?.placeholder;
  const outcome = await context.execute({
    root,
    path,
    scratch: store.scratch,
    recipes: stale.map(({ recipe }) => recipe),
    placeholder: settings.placeholder && !known,
    maxPixels: settings.maxPixels,
    timeout: settings.timeout,
  });
  if (outcome.kind === "cancelled") return cancelled(source.id);
  if (outcome.kind === "failed") return unsuccessful(source, outcome.error);

  const placeholder = outcome.placeholder ?? known;
  const made = commit(store, source, stale, outcome, { placeholder, validators });
  const all = entries.map((entry) => {
    if (!entry) return made.shift() as Entry;
    return outcome.placeholder ? store.amend(entry, { placeholder }) : entry;
  });
  return successful(source, targets, all, "done", Math.round(outcome.ms), context);
}

function successful(
  { id }: Source,
  targets: Target[],
  entries: Entry[],
  status: "done" | "fresh",
  ms: number,
  { settings, store }: Context,
): FileResult {
  const outputs: Output[] = [];
  for (const [index, { path, output }] of entries.entries()) {
    // Sizes beyond the source's own come to one file if the template names them by width.
    if (outputs.some((other) => other.path === path)) continue;
    if (path !== targets[index].pattern) store.claims.claim(path, id);
    const { recipe, preset } = targets[index];
    const { width, height, bytes } = output;
    outputs.push({ path, format: recipe.format, width, height, bytes, ...(preset && { preset }) });
  }
  const { width, height, bytes } = entries[0].input;
  const placeholder =
    settings.placeholder && entries.find((entry) => entry.placeholder)?.placeholder;
  return {
    type: "file",
    source: id,
    status,
    width,
    height,
    bytes,
    outputs,
    ...(placeholder && { placeholder }),
    ms,
  };
}

/** A dry run opens no picture, so it knows names and not sizes. */
function intended({ id }: Source, targets: Target[], bytes: number): FileResult {
  const unknown = { width: 0, height: 0, bytes: 0 };
  const outputs = targets.map(({ pattern, recipe }) => ({
    path: showPattern(pattern),
    format: recipe.format,
    ...unknown,
  }));
  return { type: "file", source: id, status: "done", ...unknown, bytes, outputs, ms: 0 };
}

const unsuccessful = ({ id }: Source, error: Failure): FileResult => ({
  type: "file",
  source: id,
  status: error.code === "CAMERA_RAW" ? "skipped" : "failed",
  error,
});
