import type { Attempt, Executor, Roots, Task } from "../model/types.ts";
import type { Isolation } from "./isolation.ts";
import { memoryBudget } from "./machine.ts";

/** Where a job is tried first: on this thread, or in the pool. */
export interface Threads {
  capacity: number;
  run(task: Task): Promise<Attempt>;
  close(): Promise<void>;
}

/** Threads keep the memory they have used, so they take only pictures of ordinary size. */
const MOST_THREAD_MEMORY = 400e6;

/** Runs jobs on this machine: on `threads` if they can, and otherwise in up to `processes` children. */
export function localExecutor(threads: Threads, roots: Roots, processes: number): Executor {
  const half = memoryBudget() / 2;
  const memory = Math.min(MOST_THREAD_MEMORY, half / threads.capacity);
  let isolation: Promise<Isolation> | undefined;
  return {
    capacity: threads.capacity,
    async run(job, signal) {
      // A dead worker takes its other tasks with it. Tried alone, only the culprit fails again.
      const attempt = await threads
        .run({ job, roots, memory, isolated: false })
        .catch((): Attempt => ({ kind: "isolate", memory: 0 }));
      if (attempt.kind !== "isolate") return attempt;
      isolation ??= import("./isolation.ts").then(
        ({ Isolation }) => new Isolation(roots, processes, half),
      );
      return (await isolation).run(job, attempt.memory, signal);
    },
    async close() {
      await Promise.all([threads.close(), (await isolation)?.close()]);
    },
  };
}
