import pLimit from "p-limit";
import { stopIdleChildren } from "../image/decoders/idle-children.ts";
import type { Threads } from "./executor.ts";

let renderer: Promise<typeof import("../image/render.ts")> | undefined;

/** No pool: jobs run on the calling thread, `capacity` at a time. */
export function callingThread(capacity: number): Threads {
  const turns = pLimit(capacity);
  return {
    capacity,
    async run(task) {
      // Each import() would go through the module loader again.
      renderer ??= import("../image/render.ts");
      return turns((await renderer).render, task);
    },
    close: stopIdleChildren,
  };
}
