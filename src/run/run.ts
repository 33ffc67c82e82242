/** Chooses where sources come from and where jobs go, and makes a pass over each batch. */
import { setMaxListeners } from "node:events";
import { chooseExecutor } from "../executors/choose.ts";
import { realPathOf } from "../model/paths.ts";
import { badOption, type Settings } from "../model/settings.ts";
import type { Executor, RunEvent } from "../model/types.ts";
import { chooseSources } from "../sources/choose.ts";
import { type Hooks, pass } from "./pass.ts";
import { onlyNews } from "./watch-news.ts";

export async function* run(settings: Settings, hooks: Hooks = {}): AsyncGenerator<RunEvent> {
  if (settings.output === undefined) throw badOption("output: expected a folder, got nothing");
  const output = realPathOf(settings.output);
  const stop = new AbortController();
  const abort = (): void => stop.abort();
  setMaxListeners(0, stop.signal);
  const { root, batches } = await chooseSources(settings, output, stop.signal);
  const roots = { input: root, output };

  let executor: Executor | undefined;
  const context = {
    settings,
    roots,
    hooks,
    stop,
    async executor(expectedJobs: number | undefined): Promise<Executor> {
      executor ??= await chooseExecutor(settings, roots, expectedJobs, hooks.onNotice);
      return executor;
    },
  };
  const report = settings.watch ? onlyNews() : (events: AsyncIterable<RunEvent>) => events;

  if (hooks.signal?.aborted) abort();
  hooks.signal?.addEventListener("abort", abort);
  try {
    for await (const list of batches) {
      const startedAt = performance.now();
      yield* report(pass(list(), context, startedAt));
    }
  } finally {
    hooks.signal?.removeEventListener("abort", abort);
    abort();
    await executor?.close();
  }
}
