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
/** For each worker, on top of those that have work to do. */
const MAX_WAITING_READS = 12;

export interface Pool extends Threads {
  /** Ends the ffmpeg processes that workers keep between photos, and leaves the workers. */
  tidy(): Promise<void>;
}

/**
 * But for the `ahead` that start now, workers start as jobs arrive. The next starts when the others
 * are full or, with `startsEagerly`, as soon as each has a task.
 */
export function workerPool(workers: number, { startsEagerly = false, ahead = 0 } = {}): Pool {
  const filename = entryPath("render");
  // Further tasks keep a worker busy while sharp works on libuv's threads. They can fill other
  // cores, so they are left out when the user has asked to keep some cores free.
  const working = workers >= usableCores() ? 3 : 1;
  const depth = new Depth(working, working + MAX_WAITING_READS);
  let pool: Piscina | undefined;
  /** A warm-up takes no job's place, or that job would start another worker. */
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
      // A worker always has its next task already, so these would only add to the cost of each.
      atomics: "disabled",
      recordTiming: false,
      // Pixels live outside the heap, and the default would hold 32 MB of garbage in each worker.
      resourceLimits: { maxYoungGenerationSizeMb: 6 },
    });
    // When a worker dies early in its life, Piscina starts no other and its queue waits for ever.
    // So after any death the pool is closed, which rejects that queue, and a new one takes over.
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
      // A message would copy the whole ArrayBuffer behind the bytes, twice, and without a pause.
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
  // An ffmpeg that outlived its thread would never be reaped. Idle workers get one task each.
  const tidying = pool?.threads.map(() => pool.run(undefined, { name: "stopIdleChildren" }));
  await Promise.race([Promise.allSettled(tidying ?? []), sleep(TIDY_MS, 0, { ref: false })]);
}

/** Lends `threads` to at most `capacity` tasks at a time. The rest wait here, where they can be cancelled. */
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
