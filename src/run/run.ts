/** Chooses where sources come from and where jobs go, and makes a pass over each batch. */
import { setMaxListeners } from "node:events";
import { realPathOf } from "../basics/paths.ts";
import type { Executor } from "../executors/executor.ts";
import { chooseExecutor } from "../executors/route.ts";
import { badOption, type Settings } from "../options/settings.ts";
import type { RunEvent } from "../report/results.ts";
import { chooseSources } from "../sources/choose.ts";
import { type Hooks, pass } from "./pass.ts";
import { onlyNews } from "./watch-news.ts";

export async function* run(settings: Settings, hooks: Hooks = {}): AsyncGenerator<RunEvent> {
  if (settings.output === undefined) throw badOption("output: expected a folder, got nothing");
  const output = realPathOf(settings.output);
  const stop = new AbortController();
  const abort = (): void => stop.abort();
  setMaxListeners(0, stop.signal);
  if (hooks.signal?.aborted) abort();
  hooks.signal?.addEventListener("abort", abort);

  let chosen: Executor | undefined;
  try {
    const { root, batches } = await chooseSources(settings, output, stop.signal);
    const roots = { input: root, output };
    const executor = async (expectedJobs: number | undefined): Promise<Executor> => {
      chosen ??= await chooseExecutor(settings, roots, expectedJobs, hooks.onNotice);
      return chosen;
    };
    const report = settings.watch ? onlyNews() : undefined;
    for await (const list of batches) {
      const startedAt = performance.now();
      const events = pass(list(), { settings, roots, hooks, stop, executor }, startedAt);
      yield* report?.(events) ?? events;
    }
  } finally {
    hooks.signal?.removeEventListener("abort", abort);
    abort();
    await chosen?.close();
  }
}
