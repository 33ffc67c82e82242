/** Where a job runs: through a queue, on the pool, on this thread, or in a process of its own. */
import type { Attempt } from "../image/job.ts";
import type { Executor, ExecutorOptions, Threads } from "./executor.ts";
import { memoryBudget, usableCores } from "./machine.ts";
import { workerPool } from "./pool.ts";
import type { Processes } from "./process.ts";
import type { Roots } from "./queue/message.ts";
import { callingThread } from "./serial.ts";

/** A worker takes as long to start as the calling thread does over this many photos. */
const MAX_JOBS_WITHOUT_POOL = 4;
/** Threads keep the memory they have used, so they take only pictures of ordinary size. */
const MAX_THREAD_MEMORY = 400e6;
/** What a worker holds with its codecs loaded and a photo in hand. */
const WORKER_MEMORY = 100e6;

export async function chooseExecutor(
  options: ExecutorOptions,
  roots: Roots,
  expectedJobs: number | undefined,
  notify: (message: string) => void = () => {},
): Promise<Executor> {
  if (options.queue && !options.dryRun)
    return (await import("./queue/submit.ts")).queueExecutor(options, roots, notify);
  if (options.serial) return localExecutor(callingThread(1), 1);
  const jobs = workerCount(options.jobs);
  const isFew = expectedJobs !== undefined && expectedJobs <= MAX_JOBS_WITHOUT_POOL;
  const isPoolWanted = !isFew || options.jobs || options.watch;
  return localExecutor(isPoolWanted ? workerPool(jobs) : callingThread(jobs), jobs);
}

/** Workers beyond twice the cores, or beyond what memory allows, would only take memory. */
export function workerCount(asked: number | undefined): number {
  const cores = usableCores();
  const affordable = Math.floor(memoryBudget() / 2 / WORKER_MEMORY);
  return Math.max(1, Math.min(asked ?? cores, 2 * cores, affordable));
}

/** Tries a job on `threads`. One that is handed back goes to one of up to `maxProcesses` children. */
export function localExecutor(threads: Threads, maxProcesses: number): Executor {
  const half = memoryBudget() / 2;
  let processes: Promise<Processes> | undefined;
  return {
    get capacity(): number {
      return threads.capacity;
    },
    async run(job, signal) {
      const memory = Math.min(MAX_THREAD_MEMORY, half / threads.capacity);
      // A dead worker takes its other tasks with it. Tried alone, only the culprit fails again.
      const failed: Attempt = { kind: "handed back", reason: "failed" };
      const attempt = job.isSuspect
        ? failed
        : await threads.run({ job, memory, isolated: false }).catch(() => failed);
      if (attempt.kind !== "handed back") return attempt;
      processes ??= import("./process.ts").then(
        ({ Processes }) => new Processes(Math.min(maxProcesses, Math.max(2, usableCores())), half),
      );
      return (await processes).run(job, attempt, signal);
    },
    async close() {
      await Promise.all([threads.close(), (await processes)?.close()]);
    },
  };
}
