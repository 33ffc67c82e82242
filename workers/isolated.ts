/** The entry of a child process that renders one task at a time, and can be killed. */
import { Worker } from "node:worker_threads";
import type { Reply } from "../src/executors/process.ts";
import type { Task } from "../src/image/job.ts";
import { render } from "../src/image/render.ts";

new Worker(new URL("./watchdog.js", import.meta.url)).on("error", () => {
  // Without a thread to spare, the parent's end is noticed between pictures.
  process.on("disconnect", () => process.kill(process.pid, "SIGKILL"));
});
process.on("message", async (task: Task) => {
  const attempt = await render(task);
  process.send?.({ attempt, memory: process.memoryUsage.rss() } satisfies Reply);
});
// A service manager signals every process; the parent decides what is finished first.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => {});
process.send?.("ready");
