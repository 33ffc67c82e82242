/** The whole job, once: plan → execute and commit → count → prune → report. */

import { asCompleted } from "../basics/as-completed.ts";
import { endsRun, toFailure } from "../basics/errors.ts";
import type { Executor } from "../executors/executor.ts";
import type { Roots } from "../executors/queue/message.ts";
import type { Settings } from "../options/settings.ts";
import type { FileResult, RunEvent } from "../report/results.ts";
import { cancelled } from "../report/results.ts";
import type { Batch } from "../sources/source.ts";
import { OutputFolder } from "../store/folder.ts";
import { Store } from "../store/store.ts";
import { count, emptySummary } from "./counter.ts";
import { Finishing } from "./finishing.ts";
import { readLogos } from "./logos.ts";
import { type Planned, planBatch } from "./planning.ts";
import { processSource } from "./process.ts";

export interface Hooks {
  signal?: AbortSignal;
  /** A pass begins. The total is unknown while sources are still being found. */
  onStart?(total: number | undefined): void;
  /** Something to say at once, such as that a queue has no worker. */
  onNotice?(message: string): void;
}

export interface Run {
  settings: Settings;
  roots: Roots;
  hooks: Hooks;
  stop: AbortController;
  executor(expectedJobs: number | undefined): Promise<Executor>;
}

export async function* pass(batch: Batch, run: Run, startedAt: number): AsyncGenerator<RunEvent> {
  const { settings, roots, hooks, stop } = run;
  const { signal } = stop;
  const store = new Store(new OutputFolder(roots.output), roots.input, settings);
  const logos = await readLogos(settings.presets, store.folder.pathOf(".thumbs"));
  const planned = planBatch(batch, { ...settings, presets: logos.presets }, store);
  const finishing = new Finishing(batch, settings, store);
  const total = Array.isArray(planned) ? planned.length : undefined;
  const executor = await run.executor(total);
  const context = {
    settings,
    store,
    signal,
    executor,
    throttle: settings.rate
      ? new (await import("../basics/throttle.ts")).Throttle(settings.rate)
      : undefined,
  };
  const summary = emptySummary();

  async function work(one: Planned): Promise<FileResult | undefined> {
    const result = await processSource(one, context);
    if (one.source.columns) result.columns = one.source.columns;
    if (result.status !== "failed") return result;
    if (!endsRun(result.error)) return batch.postpones?.(one.source) ? undefined : result;
    // The first to meet a full disk reports it, for all.
    if (signal.aborted) return cancelled(result.source);
    stop.abort();
    return result;
  }
  const inFlight = (): number => executor.capacity + (batch.lookahead?.() ?? 0);

  store.begin();
  try {
    if (!settings.dryRun) logos.copyTo(store.scratchPath);
    hooks.onStart?.(total);
    try {
      for await (const result of asCompleted(planned, inFlight, work, stop)) {
        if (!result) continue;
        count(summary, result);
        finishing.take(result);
        yield result;
      }
      if (!signal.aborted) await finishing.finish(summary);
    } catch (error) {
      // With nothing done yet, the run could not start.
      if (summary.total === 0) throw error;
      summary.errors = [toFailure(error, "UNREADABLE")];
    }
  } finally {
    store.close();
  }
  if (batch.notes?.length) summary.notes = [...batch.notes, ...(summary.notes ?? [])];
  summary.seconds = Math.round(performance.now() - startedAt) / 1000;
  yield summary;
}
