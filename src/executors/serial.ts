import pLimit from "p-limit";
import type { Attempt, Task } from "../image/job.ts";
import type { Threads } from "./executor.ts";

type Entry = { default(task: Task): Promise<Attempt>; stopIdleChildren(): Promise<void> };

/** The workers' own entry, so that the package holds the decoders once. */
const ENTRY: string = "#bundle/render.js";
let renderer: Promise<Entry> | undefined;

/** No pool: jobs run on the calling thread, `capacity` at a time. */
export function callingThread(capacity: number): Threads {
  const turns = pLimit(capacity);
  return {
    capacity,
    async run(task) {
      // Each import() would go through the module loader again.
      renderer ??= import(ENTRY);
      return turns((await renderer).default, task);
    },
    close: async () => (await renderer)?.stopIdleChildren(),
  };
}
