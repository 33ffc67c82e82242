/** What every kind of pass has around its work: the store's life, the count and the summary. */
import { endsRun, toFailure } from "../basics/errors.ts";
import type { Executor } from "../executors/executor.ts";
import type { Roots } from "../executors/queue/message.ts";
import type { Settings } from "../options/settings.ts";
import { cancelled, type FileResult, type RunEvent, type Summary } from "../report/results.ts";
import type { Batch } from "../sources/source.ts";
import type { Store } from "../store/store.ts";
import { count, emptySummary } from "./counter.ts";
import type { WatchMemory } from "./watch-memory.ts";

export interface Hooks {
  signal?: AbortSignal;
  /** A pass begins. The total is unknown while sources are still being found. */
  onStart?(total: number | undefined): void;
  /** How many sources have been worked on, where their results come later. */
  onProgress?(finished: number): void;
  /** Something to say at once, such as that a queue has no worker. */
  onNotice?(message: string): void;
}

/** What the passes of a run share. */
export interface Run {
  settings: Settings;
  roots: Roots;
  /** The folders that sources are named from. */
  inputs: string[];
  hooks: Hooks;
  stop: AbortController;
  watch?: WatchMemory;
  executor(expectedJobs: number | undefined): Promise<Executor>;
}

/** Gets ready, and gives the events of the work itself. */
export type Pass = (batch: Batch, run: Run, startedAt: number) => Promise<AsyncGenerator<RunEvent>>;

interface Frame {
  store: Pick<Store, "begin" | "close">;
  batch: Batch;
  hooks: Hooks;
  signal: AbortSignal;
  startedAt: number;
  total: number | undefined;
}

/** `finish` is called only if every source was seen. */
export async function* framed(
  { store, batch, hooks, signal, startedAt, total }: Frame,
  results: () => AsyncIterable<FileResult | undefined>,
  finish: (summary: Summary) => Promise<void>,
): AsyncGenerator<RunEvent> {
  const summary = emptySummary();
  store.begin();
  try {
    hooks.onStart?.(total);
    for await (const result of results()) {
      if (!result) continue;
      count(summary, result);
      yield result;
    }
    if (!signal.aborted) await finish(summary);
  } catch (error) {
    // With nothing done yet, the run could not start.
    if (summary.total === 0) throw error;
    summary.errors = [toFailure(error, "UNREADABLE")];
  } finally {
    store.close();
  }
  const { notes = [], passedOver } = batch;
  if (notes.length > 0) summary.notes = [...notes, ...(summary.notes ?? [])];
  if (passedOver?.clips || passedOver?.others) summary.passedOver = passedOver;
  summary.seconds = Math.round(performance.now() - startedAt) / 1000;
  yield summary;
}

/** Stops the run at a failure such as a full disk. The first to meet it reports it, for all. */
export function stopsRun(result: FileResult, stop: AbortController): FileResult {
  if (!result.error || !endsRun(result.error)) return result;
  if (stop.signal.aborted) return cancelled(result.source);
  stop.abort();
  return result;
}
