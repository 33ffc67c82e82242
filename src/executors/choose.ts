import { realPathOf } from "../model/paths.ts";
import type { Settings } from "../model/settings.ts";
import type { Executor, Roots } from "../model/types.ts";
import { localExecutor } from "./local.ts";
import { usableCores } from "./machine.ts";
import { workerPool } from "./pool.ts";
import { callingThread } from "./serial.ts";
import { sharingWith } from "./sharing.ts";

/** A worker takes as long to start as the calling thread does over this many photos. */
const TOO_FEW_FOR_A_POOL = 4;
/** A small picture takes about a fifth of its time on the thread that hands it to sharp. */
const MOST_CORES_A_THREAD_FEEDS = 4;

export async function chooseExecutor(
  settings: Settings,
  roots: Roots,
  expectedJobs: number | undefined,
  notify: (message: string) => void = () => {},
): Promise<Executor> {
  if (settings.queue && !settings.dryRun) {
    const shared = {
      input: realPathOf(settings.inputRoot ?? roots.input),
      output: realPathOf(settings.outputRoot ?? roots.output),
    };
    return (await import("./queue/submit.ts")).queueExecutor(settings, roots, shared, notify);
  }
  if (settings.serial) return localExecutor(callingThread(1), roots, 1);
  const jobs = settings.jobs ?? usableCores();
  if (settings.jobs) return localExecutor(workerPool(jobs), roots, jobs);
  const isFew = !settings.watch && (expectedJobs ?? Number.POSITIVE_INFINITY) <= TOO_FEW_FOR_A_POOL;
  if (isFew) return localExecutor(callingThread(jobs), roots, jobs);
  const pool = workerPool(jobs);
  return localExecutor(jobs <= MOST_CORES_A_THREAD_FEEDS ? sharingWith(pool) : pool, roots, jobs);
}
