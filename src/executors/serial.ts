import type { Threads } from "./local.ts";

let renderer: Promise<typeof import("../image/render.ts")> | undefined;

/** No pool: jobs run on the calling thread, `capacity` at a time. */
export const callingThread = (capacity: number): Threads => ({
  capacity,
  async run(task) {
    // Each import() would go through the module loader again.
    renderer ??= import("../image/render.ts");
    return (await renderer).render(task);
  },
  close: async () => {},
});
