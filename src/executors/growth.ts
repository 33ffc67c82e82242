/**
 * A worker costs as much as twenty photos, to start and to compile its decoder. Half of them find
 * idle cores for that. The others take time from the work, so they wait until it would repay them.
 */
import type { Threads } from "./executor.ts";

const REPAYS_MS = 400;
/** What a job is taken to need of a worker, until the clock shows more. */
const MIN_JOB_MS = 10;

export const firstWorkers = (workers: number): number => Math.ceil(workers / 2);

/** Asks for fewer jobs at a time until then, as a pool starts a worker only when the others are full. */
export function growing(pool: Threads, workers: number, expectedJobs: number): Threads {
  const first = firstWorkers(workers);
  let [taken, startedAt, hasGrown] = [0, 0, false];
  return {
    get capacity(): number {
      const pace = taken && (performance.now() - startedAt) / taken;
      hasGrown ||= (expectedJobs - taken) * Math.max(pace, MIN_JOB_MS / first) > REPAYS_MS;
      return hasGrown ? pool.capacity : (pool.capacity / workers) * first;
    },
    run(task, signal) {
      if (taken++ === 0) startedAt = performance.now();
      return pool.run(task, signal);
    },
    close: () => pool.close(),
  };
}
