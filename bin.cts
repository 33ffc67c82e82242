#!/usr/bin/env node
// All workers share libuv's thread pool, which has only 4 threads unless UV_THREADPOOL_SIZE is set
// before the pool's first use. An ES module would set it too late, so this entry point is CommonJS.
import os = require("node:os");

const wasSet = process.env.UV_THREADPOOL_SIZE !== undefined;
const cores = os.availableParallelism();
// The pool gets three threads per core for rendering, and 18 more that can wait on slow storage.
process.env.UV_THREADPOOL_SIZE ??= String(3 * cores + 18);

/**
 * Runs the command again in a child process, on the same console and streams. Returns the child's
 * exit code, or undefined if it could not be started.
 */
function restart(): number | undefined {
  const { spawnSync }: typeof import("node:child_process") = require("node:child_process");
  // The console sends Ctrl-C to both processes. The parent ignores it, so that the child decides
  // when to stop. If the parent is killed, Windows ends the child too, since libuv puts children in
  // a job object.
  const ignore = (): void => {};
  process.on("SIGINT", ignore);
  const command = [...process.execArgv, ...process.argv.slice(1)];
  const { status, signal } = spawnSync(process.execPath, command, { stdio: "inherit" });
  if (signal) return 128 + os.constants.signals[signal];
  if (status === null) process.off("SIGINT", ignore);
  return status ?? undefined;
}

// On Windows, libuv sees only the environment that the process started with. So on a machine with
// more than 4 cores, the command restarts itself to get the larger pool.
const exitCode = process.platform === "win32" && !wasSet && cores > 4 ? restart() : undefined;
if (exitCode === undefined) {
  type Cli = typeof import("./src/cli/main.ts");
  const start = ({ main }: Cli): void => void main(process.argv.slice(2));
  const entry = "#bundle/cli.js";
  // `require` is quicker than `import`, but on Node 20 it bypasses the loader of Yarn's
  // Plug'n'Play. So `import` is used under Plug'n'Play.
  if (process.versions.pnp) void import(entry).then(start);
  else {
    type Early = typeof import("./src/executors/head-start.ts");
    (require("#bundle/head-start.js") as Early).headStart(process.argv.slice(2));
    start(require(entry));
  }
} else process.exitCode = exitCode;
