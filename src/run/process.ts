/** One source: acquire it, drop what is fresh, reuse or render the rest, commit. */
import { ThumbsError, toFailure, unreadable } from "../basics/errors.ts";
import { shortHash } from "../basics/hash.ts";
import { contentReader } from "../basics/stamp.ts";
import type { Settings } from "../options/settings.ts";
import { cancelled, type FileResult } from "../report/results.ts";
import type { Acquired, Source } from "../sources/source.ts";
import { commit } from "../store/commit.ts";
import { intactEntry, isSameSourceVersion, madeFrom } from "../store/freshness.ts";
import type { Entry } from "../store/journal-format.ts";
import type { Store } from "../store/store.ts";
import { jobFor, sidecarOf } from "./jobs.ts";
import type { Planned } from "./planning.ts";
import { intended, successful, unsuccessful } from "./records.ts";
import type { Renderer } from "./renderer.ts";

export interface Context {
  settings: Settings;
  store: Store;
  signal: AbortSignal;
  renderer: Renderer;
  /** Nothing counts as fresh. */
  rendersAll: boolean;
}

/** One for each target: its entry, or nothing where it has to be made. */
type Entries = (Entry | undefined)[];

/** Whether every target has an entry, with all that the result needs. */
const isComplete = (entries: Entries, { placeholder }: Settings): entries is Entry[] =>
  !entries.includes(undefined) && (!placeholder || entries.some((entry) => entry?.placeholder));

export async function processSource(
  { source, targets, problem }: Planned,
  { settings, store, signal, renderer, rendersAll }: Context,
  acquire: Source["acquire"] = (known, scratch) => source.acquire(known, scratch),
): Promise<FileResult> {
  if (signal.aborted) return cancelled(source.id);
  if (problem) return unsuccessful(source.id, problem);

  function ended(entries: Entry[], status: "done" | "fresh", ms = 0): FileResult {
    for (const [index, { path }] of entries.entries())
      if (path !== targets[index].pattern) store.claims.claim(path, source.id);
    return successful(entries, { status, ms, targets, placeholder: settings.placeholder });
  }

  let file: Acquired | "unchanged" | undefined;
  try {
    const sidecar = sidecarOf(source);
    const conditions = { sidecar: sidecar && shortHash(sidecar), minSize: settings.minSize };
    const intact = targets.map((target) =>
      rendersAll ? undefined : intactEntry(store, source.id, target, conditions),
    );
    const isKnown =
      isComplete(intact, settings) && intact.every((one) => isSameSourceVersion(one, intact[0]));
    const known = isKnown ? intact[0]?.input : undefined;
    file = await acquire(known, store.scratchPath);
    if (file === "unchanged") return ended(intact as Entry[], "fresh");

    const { path, stamp } = file;
    const hashOf = contentReader(path);
    const entries: Entries = await Promise.all(
      intact.map((entry) => entry && madeFrom(store, entry, source, stamp, hashOf)),
    );
    if (isComplete(entries, settings)) return ended(entries, "fresh");
    const stale = targets.filter((_, index) => !entries[index]);
    if (settings.dryRun) return intended(source.id, stale, stamp.bytes);

    const had = entries.find((entry) => entry?.placeholder)?.placeholder;
    const wanted = { ...conditions, targets: stale, placeholder: settings.placeholder && !had };
    const recipes = stale.map(({ recipe }) => recipe);
    const job = {
      path,
      scratch: store.scratchPath,
      recipes,
      sidecar,
      placeholder: wanted.placeholder,
    };
    const reused = rendersAll ? undefined : await store.earlierWork.copyFor(stamp, hashOf, wanted);
    const outcome = reused ?? (await renderer.render(source, file, jobFor(settings, job)));
    if (outcome.kind === "cancelled") return cancelled(source.id);
    if (outcome.kind === "failed") return unsuccessful(source.id, outcome.error);

    const placeholder = outcome.placeholder ?? had;
    const made = commit(store, source, stale, outcome, { ...conditions, placeholder, stamp });
    const all = entries.map((entry) => {
      if (!entry) return made.shift() as Entry;
      return outcome.placeholder ? store.amend(entry, { placeholder }) : entry;
    });
    return ended(all, "done", Math.round(outcome.ms));
  } catch (error) {
    if (signal.aborted && !(error instanceof ThumbsError)) return cancelled(source.id);
    return unsuccessful(source.id, toFailure(unreadable(error), "UNREADABLE"));
  } finally {
    if (file !== "unchanged") file?.release();
  }
}
