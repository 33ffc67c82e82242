import { createRequire } from "node:module";
import type { Piscina } from "piscina";
import type { Threads } from "./local.ts";
import { usableCores } from "./machine.ts";

const ENTRY = new URL("../../workers/render.js", import.meta.url).href;

/** Workers start as jobs arrive, so a run with nothing to do starts none. */
export function workerPool(workers: number): Threads {
  // A second task keeps a worker busy while sharp works on a thread of libuv's. That can fill a
  // second core, so it is left out when the user has asked to keep some cores free.
  const tasksEach = workers >= usableCores() ? 2 : 1;
  let pool: Piscina | undefined;
  const start = (): Piscina => {
    const library: typeof import("piscina") = createRequire(import.meta.url)("piscina");
    const started = new library.Piscina({
      filename: ENTRY,
      minThreads: 1,
      maxThreads: workers,
      concurrentTasksPerWorker: tasksEach,
      idleTimeout: Number.POSITIVE_INFINITY,
      execArgv: [],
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
