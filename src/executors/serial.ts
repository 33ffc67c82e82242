import { pathToFileURL } from "node:url";
import pLimit from "p-limit";
import type { Attempt, Task } from "../image/job.ts";
import { entryPath } from "./entries.ts";
import type { Threads } from "./executor.ts";

type WorkerModule = { default(task: Task): Promise<Attempt>; stopIdleChildren(): Promise<void> };

let renderer: Promise<WorkerModule> | undefined;

/** Runs tasks on the calling thread, with no pool, up to `capacity` at a time. */
export function callingThread(capacity: number): Threads {
  // The renderer is loaded from the same bundled file that worker threads start from, so that the
  // package needs only one copy of the decoders.
  const entry = pathToFileURL(entryPath("render")).href;
  const turns = pLimit(capacity);
  return {
    capacity,
    async run(task) {
      // The promise is kept, because a repeated import() goes through the module loader again.
      renderer ??= import(entry);
      return turns((await renderer).default, task);
    },
    close: async () => (await renderer)?.stopIdleChildren(),
  };
}
