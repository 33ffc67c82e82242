import type { Threads } from "./local.ts";

/** No pool: jobs run on the calling thread, `capacity` at a time. */
export const callingThread = (capacity: number): Threads => ({
  capacity,
  run: async (task) => (await import("../image/render.ts")).render(task),
  close: async () => {},
});
