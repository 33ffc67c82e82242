/** Chooses where sources come from and where jobs go, and makes a pass over each batch. */
import { setMaxListeners } from "node:events";
import { realPathOf } from "../basics/paths.ts";
import type { Executor } from "../executors/executor.ts";
import { chooseExecutor } from "../executors/route.ts";
import type { Settings } from "../options/settings.ts";
import type { RunEvent } from "../report/results.ts";
import { chooseSources } from "../sources/choose.ts";
import { destinationOf } from "./destination.ts";
import type { Hooks, Pass } from "./frame.ts";
import { pass } from "./pass.ts";
import { WatchMemory } from "./watch-memory.ts";

export async function* run(settings: Settings, hooks: Hooks = {}): AsyncGenerator<RunEvent> {
  const makePass = await choosePass(settings);
  const output = realPathOf(settings.output ?? "");
  const stop = new AbortController();
  const abort = (): void => stop.abort();
  setMaxListeners(0, stop.signal);
  if (hooks.signal?.aborted) abort();
  hooks.signal?.addEventListener("abort", abort);

  let chosen: Executor | undefined;
  try {
    const { root, roots: inputs, batches } = await chooseSources(settings, output, stop.signal);
    const roots = { input: root, output };
    const executor = async (expectedJobs: number | undefined): Promise<Executor> => {
      chosen ??= await chooseExecutor(settings, roots, expectedJobs, hooks.onNotice);
      return chosen;
    };
    const watch = settings.watch ? new WatchMemory() : undefined;
    const shared = { settings, roots, inputs, hooks, stop, watch, executor };
    for await (const list of batches) {
      const startedAt = performance.now();
      const events = await makePass(await list(), shared, startedAt);
      yield* watch?.news(events) ?? events;
    }
  } finally {
    hooks.signal?.removeEventListener("abort", abort);
    abort();
    await chosen?.close();
  }
}

async function choosePass(settings: Settings): Promise<Pass> {
  if (destinationOf(settings) !== "folder")
    return (await import("./single.ts")).singlePass(settings);
  return settings.tar ? (await import("./tar/pass.ts")).tarPass : pass;
}
