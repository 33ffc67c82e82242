/**
 * Chooses where jobs run: through a queue, on worker threads, on this thread, or in child
 * processes.
 */
import { randomUUID } from "node:crypto";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { extname, join } from "node:path";
import { isMainThread } from "node:worker_threads";
import { SCHEME } from "../basics/paths.ts";
import type { Attempt, Job, Outcome } from "../image/job.ts";
import type { Executor, ExecutorOptions, Threads } from "./executor.ts";
import { takeStartedPool } from "./head-start.ts";
import { memoryBudget, usableCores, workerCount } from "./machine.ts";
import { limited, type Pool, workerPool } from "./pool.ts";
import type { Processes } from "./process.ts";
import type { Roots } from "./queue/message.ts";
import { callingThread } from "./serial.ts";

/**
 * A run with at most this many jobs uses the shared pool of threads, because starting a pool of its
 * own would be slower.
 */
const FEW_JOBS = 4;
/**
 * The most bytes that one job may use on a thread. A picture that needs more goes to a child
 * process, because a thread does not give memory back.
 */
const MAX_THREAD_MEMORY = 400e6;

export { workerCount };

export async function chooseExecutor(
  options: ExecutorOptions,
  roots: Roots,
  expectedJobs: number | undefined,
  notify: (message: string) => void = () => {},
): Promise<Executor> {
  const jobs = workerCount(options.jobs);
  const started = takeStartedPool(options.queue || options.serial ? 0 : jobs);
  if (options.queue && !options.dryRun)
    return (await import("./queue/submit.ts")).queueExecutor(options, roots, notify);
  if (options.serial) return localExecutor(callingThread(1), 1);
  const expected = options.watch ? undefined : expectedJobs;
  if (!started && expected !== undefined && expected <= FEW_JOBS)
    return localExecutor(limited(warmPool(), options.jobs && jobs), jobs);
  return localExecutor(started ?? workerPool(jobs), jobs);
}

let sharedThreads: Pool | undefined;
let shared: Pick<Executor, "run"> | undefined;

/**
 * Returns the pool that `thumbnail()` and small runs share. It is never closed, but while it is
 * idle it does not keep the program running.
 */
function warmPool(): Pool {
  sharedThreads ??= limited(workerPool(workerCount(undefined), { startsEagerly: true }));
  return sharedThreads;
}

/**
 * Returns the executor that all `thumbnail()` calls share. Here a job fails if it waits longer than
 * its timeout for a child process, because a server can make calls faster than they are rendered. A
 * batch run has no such limit: it controls how fast it submits jobs, and a good file must not fail
 * for being queued behind slow ones.
 */
export function sharedExecutor(): Pick<Executor, "run"> {
  if (!shared) {
    const executor = localExecutor(warmPool(), workerCount(undefined), { limitsWait: true });
    shared = isMainThread ? executor : closedWhenIdle(executor);
  }
  return shared;
}

/**
 * Wraps an executor so that its child processes are ended whenever its last running job finishes.
 * This is for calls from a worker thread, which can be terminated at any time. A child that
 * outlives its thread is never reaped, and stays a zombie.
 */
function closedWhenIdle(executor: Executor): Pick<Executor, "run"> {
  let running = 0;
  return {
    async run(job, signal, kill) {
      running++;
      const outcome = await executor.run(job, signal, kill);
      if (--running === 0) await executor.close();
      return outcome;
    },
  };
}

/**
 * Returns an executor that tries each job on `threads` first. If the thread hands the job back, as
 * too risky or too large, it runs in one of up to `maxProcesses` child processes.
 */
export function localExecutor(
  threads: Threads,
  maxProcesses: number,
  { limitsWait = false } = {},
): Executor {
  const half = memoryBudget() / 2;
  let processes: Promise<Processes> | undefined;

  async function route(
    job: Job,
    signal: AbortSignal,
    kill?: AbortSignal,
    copyPath?: string,
  ): Promise<Outcome> {
    const memory = Math.min(MAX_THREAD_MEMORY, half / threads.capacity);
    const task = { job, memory, isolated: false, copyPath };
    // When a worker dies, all its tasks are lost. Each is tried again in a child process, where
    // only the one that caused the crash fails.
    const failed: Attempt = { kind: "handed back", reason: "failed" };
    const attempt = job.isSuspect ? failed : await threads.run(task, signal).catch(() => failed);
    if (attempt.kind !== "handed back") return attempt;
    processes ??= import("./process.ts").then(
      ({ Processes }) =>
        new Processes(Math.min(maxProcesses, Math.max(2, usableCores())), half, limitsWait),
    );
    return (await processes).run(task, attempt, signal, kill);
  }

  return {
    get capacity(): number {
      return threads.capacity;
    },
    run(job, signal, kill) {
      if (!job.bytes && !SCHEME.test(job.path)) return route(job, signal, kill);
      const copyPath = join(tmpdir(), `thumbs-${randomUUID()}${extname(job.path)}`);
      // `rm` honours `maxRetries` only with `recursive`, so that is set although this is a file.
      const remove = () =>
        rm(copyPath, { force: true, recursive: true, maxRetries: 5 }).catch(() => {});
      return route(job, signal, kill, copyPath).finally(remove);
    },
    async close() {
      await Promise.all([threads.close(), (await processes)?.close()]);
    },
  };
}
