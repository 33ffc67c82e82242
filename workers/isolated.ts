/** The entry of a child process that renders one task at a time, and can be killed. */

import type { Task } from "../src/image/job.ts";
import { render } from "../src/image/render.ts";

process.on("message", async (task: Task) => process.send?.(await render(task)));
// exit() would wait for native work that nobody wants any more.
process.on("disconnect", () => process.kill(process.pid, "SIGKILL"));
// A service manager signals every process; the parent decides what is finished first.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => {});
process.send?.("ready");
