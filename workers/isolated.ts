/** The entry of a child process that renders one task at a time, and can be killed. */
import { Worker } from "node:worker_threads";
import type { ChildReply, ChildRequest } from "../src/executors/child.ts";
import render from "./render.ts";

new Worker(new URL("./watchdog.js", import.meta.url)).on("error", () => {
  // The watchdog thread kills this process when its parent has gone. If that thread cannot start,
  // this handler does so instead, though it can run only when the event loop is free.
  process.on("disconnect", () => process.kill(process.pid, "SIGKILL"));
});
const pieces: Uint8Array[] = [];
process.on("message", async (request: ChildRequest) => {
  if (request instanceof Uint8Array) return void pieces.push(request);
  const { task, hasBytes } = request;
  if (hasBytes) task.job.bytes = Buffer.concat(pieces.splice(0));
  const attempt = await render(task);
  process.send?.({ attempt, memory: process.memoryUsage.rss() } satisfies ChildReply);
});
// A service manager sends its stop signal to every process of the service. This child ignores the
// signal, so that the parent can finish the running jobs first.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => {});
process.send?.("ready");
