import { createRequire } from "node:module";
import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import type { Piscina } from "piscina";
import { joinBytes } from "../basics/join-bytes.ts";
import type { Attempt, Task } from "../image/job.ts";
import { Depth } from "./depth.ts";
import { entryPath } from "./entries.ts";
import type { Threads } from "./executor.ts";
import { usableCores } from "./machine.ts";

const TIDY_MS = 1000;
/** The most extra tasks that a worker is given when its tasks have to wait for slow storage. */
const MAX_WAITING_READS = 12;

export interface Pool extends Threads {
  /** Stops the idle ffmpeg processes that workers keep between photos. The workers keep running. */
  tidy(): Promise<void>;
}

/**
 * Creates a pool of up to `workers` threads. `ahead` is the number of threads to start right away.
 * Another thread starts when the running threads have all the tasks they can take. With
 * `startsEagerly`, another thread starts as soon as every running thread has one task.
 */
export function workerPool(workers: number, { startsEagerly = false, ahead = 0 } = {}): Pool {
  const filename = entryPath("render");
  // Each worker gets three tasks at once, so that it stays busy while sharp works on libuv's
  // threads. But three tasks can use more than one core. So if there are fewer workers than cores,
  // as when the user asked for fewer, each worker gets only one task.
  const working = workers >= usableCores() ? 3 : 1;
  const depth = new Depth(working, working + MAX_WAITING_READS);
  let pool: Piscina | undefined;
  /**
   * The number of warm-up tasks still running, one for each thread that was started ahead. They do
   * not count as load, or Piscina would start extra workers.
   */
  let warming = 0;
  const closing: Promise<void>[] = [];
  const start = (): Piscina => {
    const library: typeof import("piscina") = createRequire(import.meta.url)("piscina");
    const started = new library.Piscina({
      filename,
      minThreads: Math.max(1, ahead),
      maxThreads: workers,
      concurrentTasksPerWorker: depth.max,
      loadBalancer: (_, all) => {
        const full = startsEagerly && all.length < workers ? 1 : depth.tasks + Math.sign(warming);
        const free = all.filter(({ currentUsage }) => currentUsage < full);
        return free.sort((a, b) => a.currentUsage - b.currentUsage)[0] ?? null;
      },
      idleTimeout: Number.POSITIVE_INFINITY,
      execArgv: [],
      // Piscina's use of Atomics to wait for tasks is turned off. A worker already has its next
      // task when it finishes one, so Atomics would only add overhead. Piscina's timings are turned
      // off because nothing reads them.
      atomics: "disabled",
      recordTiming: false,
      // The young generation of the heap is kept small. Pixels live outside the JavaScript heap, so
      // V8's default size would only keep 32 MB of garbage in each worker.
      resourceLimits: { maxYoungGenerationSizeMb: 6 },
    });
    // When a worker dies soon after it starts, Piscina does not replace it, and queued tasks wait
    // for ever. So the pool is closed whenever a worker dies, which rejects the queued tasks. The
    // next task starts a new pool.
    started.once("workerDestroy", () => {
      if (pool !== started) return;
      pool = undefined;
      closing.push(
        setImmediate()
          .then(() => started.close({ force: true }))
          .catch(() => {}),
      );
    });
    return started.on("error", () => {});
  };
  for (; warming < ahead; warming++) {
    pool ??= start();
    const end = (): number => warming--;
    pool.run(undefined, { name: "warmUp" }).then(end, end);
  }
  return {
    get capacity(): number {
      return workers * depth.tasks;
    },
    async run(task) {
      // Posting the source's bytes to a worker would copy their whole ArrayBuffer twice, and block
      // the event loop. So `joinBytes` copies them a piece at a time, with pauses, and the new
      // buffer is transferred to the worker.
      const bytes = task.job.bytes && (await joinBytes([task.job.bytes]));
      const sent: Task = bytes ? { ...task, job: { ...task.job, bytes } } : task;
      pool ??= start();
      const attempt: Attempt = await pool.run(sent, { transferList: bytes ? [bytes.buffer] : [] });
      if (attempt.kind === "rendered") depth.learnFrom(attempt);
      return attempt;
    },
    tidy: () => tidy(pool),
    async close() {
      const last = pool;
      pool = undefined;
      await tidy(last);
      await Promise.all([last?.destroy(), ...closing]);
    },
  };
}

async function tidy(pool: Piscina | undefined): Promise<void> {
  // Ask the workers to stop their idle ffmpeg processes, since a process that outlived its thread
  // would stay a zombie. One task is sent for each thread, and Piscina gives one to each idle
  // worker.
  const tidying = pool?.threads.map(() => pool.run(undefined, { name: "stopIdleChildren" }));
  await Promise.race([Promise.allSettled(tidying ?? []), sleep(TIDY_MS, 0, { ref: false })]);
}

/**
 * Wraps a shared pool so that it runs at most `capacity` tasks at once. The rest wait here, where
 * they can still be cancelled. Closing the wrapper leaves the workers running.
 */
export function limited(threads: Pool, capacity = threads.capacity): Pool {
  const turns = pLimit(capacity);
  return {
    capacity,
    run: (task, signal) =>
      turns((): Attempt | Promise<Attempt> =>
        signal.aborted ? { kind: "cancelled" } : threads.run(task, signal),
      ),
    tidy: threads.tidy,
    close: threads.tidy,
  };
}
