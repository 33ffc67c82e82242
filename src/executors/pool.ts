import { createRequire } from "node:module";
import type { Piscina } from "piscina";
import type { Threads } from "./local.ts";
import { usableCores } from "./machine.ts";

const require = createRequire(import.meta.url);

/** Workers start as jobs arrive, so a run with nothing to do starts none. */
export function workerPool(workers: number): Threads {
  // Further tasks keep a worker busy while sharp works on libuv's threads. They can fill other
  // cores, so they are left out when the user has asked to keep some cores free.
  const tasksEach = workers >= usableCores() ? 3 : 1;
  let pool: Piscina | undefined;
  const start = (): Piscina => {
    const library: typeof import("piscina") = require("piscina");
    const started = new library.Piscina({
      filename: require.resolve("#workers/render"),
      minThreads: 1,
      maxThreads: workers,
      concurrentTasksPerWorker: tasksEach,
      idleTimeout: Number.POSITIVE_INFINITY,
      execArgv: [],
      // A worker always has its next task already, so these would only add to the cost of each.
      atomics: "disabled",
      recordTiming: false,
      // Pixels live outside the heap, and the default would hold 32 MB of garbage in each worker.
      resourceLimits: { maxYoungGenerationSizeMb: 6 },
    });
    // The death of an idle worker concerns no job, and the pool replaces it.
    return started.on("error", () => {});
  };
  return {
    capacity: workers * tasksEach,
    async run(task) {
      pool ??= start();
      return pool.run(task);
    },
    close: async () => pool?.destroy(),
  };
}
