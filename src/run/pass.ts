/** The whole job, once: plan → execute and commit → count → prune → report. */

import { asCompleted } from "../model/as-completed.ts";
import { endsRun, toFailure } from "../model/errors.ts";
import { cancelled } from "../model/results.ts";
import type { Settings } from "../model/settings.ts";
import type { Batch, Executor, FileResult, Roots, RunEvent } from "../model/types.ts";
import { OutputFolder } from "../store/folder.ts";
import { Store } from "../store/store.ts";
import { count, emptySummary } from "./counter.ts";
import { dispatcher } from "./dispatch.ts";
import { Finishing } from "./finishing.ts";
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
  const planned = planBatch(batch, settings, store);
  const finishing = new Finishing(batch, settings, store);
  const total = Array.isArray(planned) ? planned.length : undefined;
  const executor = await run.executor(total);
  const context = {
    settings,
    roots,
    store,
    signal,
    execute: await dispatcher(executor, settings.rate, signal),
  };
  const summary = emptySummary();

  async function work(one: Planned): Promise<FileResult | undefined> {
    const result = await processSource(one, context);
    if (result.status !== "failed") return result;
    if (!endsRun(result.error)) return batch.postpones?.(one.source) ? undefined : result;
    // The first to meet a full disk reports it, for all.
    if (signal.aborted) return cancelled(result.source);
    stop.abort();
    return result;
  }
  const inFlight = (): number =>
    executor.capacity + (total === undefined ? settings.connections : 0);

  store.begin();
  try {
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
