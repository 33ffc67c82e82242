/** The entry of a child process that renders one task at a time, and can be killed. */
import { Worker } from "node:worker_threads";
import type { Reply, Request } from "../src/executors/child.ts";
import render from "./render.ts";

new Worker(new URL("./watchdog.js", import.meta.url)).on("error", () => {
  // Without a thread to spare, the parent's end is noticed between pictures.
  process.on("disconnect", () => process.kill(process.pid, "SIGKILL"));
});
const pieces: Buffer[] = [];
process.on("message", async (request: Request) => {
  if (typeof request === "string") return void pieces.push(Buffer.from(request, "base64"));
  const { task, hasBytes } = request;
  if (hasBytes) task.job.bytes = Buffer.concat(pieces.splice(0));
  const attempt = await render(task);
  const buffers = attempt.kind === "rendered" ? attempt.buffers?.splice(0) : undefined;
  process.send?.({
    attempt,
    buffers: buffers?.map(({ data, ...size }) => ({
      ...size,
      base64: Buffer.from(data).toString("base64"),
    })),
    memory: process.memoryUsage.rss(),
  } satisfies Reply);
});
// A service manager signals every process; the parent decides what is finished first.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => {});
process.send?.("ready");
