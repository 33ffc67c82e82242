/** One source: fetch it if it is remote, drop what is fresh, execute the rest, commit. */
import { type Failure, isSkip, ThumbsError, toFailure, unreadable } from "../basics/errors.ts";
import type { Throttle } from "../basics/throttle.ts";
import type { Executor } from "../executors/executor.ts";
import type { Settings } from "../options/settings.ts";
import { showPattern } from "../plan/naming.ts";
import type { Target } from "../plan/targets.ts";
import type { FileResult, Output } from "../report/results.ts";
import { cancelled } from "../report/results.ts";
import type { Acquired, Source } from "../sources/source.ts";
import { commit } from "../store/commit.ts";
import { intactEntry, madeFrom } from "../store/freshness.ts";
import type { Entry } from "../store/journal-format.ts";
import type { Store } from "../store/store.ts";
import type { Planned } from "./planning.ts";

export interface Context {
  settings: Settings;
  store: Store;
  signal: AbortSignal;
  executor: Executor;
  throttle?: Throttle;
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
  let file: Acquired | "unchanged" | undefined;
  try {
    const intact = targets.map((target) =>
      settings.force ? undefined : intactEntry(store, source.id, target),
    );
    const isKnown = isComplete(intact) && isWhole(intact, settings);
    file = await source.acquire(isKnown ? intact[0].input : undefined, store.scratchPath);
    if (file === "unchanged")
      return successful(source, targets, intact as Entry[], "fresh", 0, context);
    return await update(source, targets, intact, file, context);
  } catch (error) {
    if (signal.aborted && !(error instanceof ThumbsError)) return cancelled(source.id);
    return unsuccessful(source, toFailure(unreadable(error), "UNREADABLE"));
  } finally {
    if (file !== "unchanged") file?.release();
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
  file: Acquired,
  context: Context,
): Promise<FileResult> {
  const { settings, store } = context;
  const { path, stamp } = file;
  const entries = await Promise.all(intact.map((entry) => madeFrom(store, entry, file)));
  if (isComplete(entries) && isWhole(entries, settings))
    return successful(source, targets, entries, "fresh", 0, context);

  const stale = targets.filter((_, index) => !entries[index]);
  if (settings.dryRun) return intended(source, stale, stamp.bytes);
  const known = entries.find((entry) => entry?.placeholder)?.placeholder;
  if (!file.isPaced) await context.throttle?.take(context.signal);
  const outcome = await context.executor.run(
    {
      path,
      scratch: store.scratchPath,
      recipes: stale.map(({ recipe }) => recipe),
      placeholder: settings.placeholder && !known,
      maxPixels: settings.maxPixels,
      colour: settings.gallery,
      video: settings.video,
      minSize: settings.minSize,
      timeout: settings.timeout,
    },
    context.signal,
  );
  if (outcome.kind === "cancelled") return cancelled(source.id);
  if (outcome.kind === "failed") return unsuccessful(source, outcome.error);

  const placeholder = outcome.placeholder ?? known;
  const made = commit(store, source, stale, outcome, { placeholder, stamp });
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
    ...entries[0].details,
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
  status: isSkip(error) ? "skipped" : "failed",
  error,
});
