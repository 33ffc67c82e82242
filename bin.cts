#!/usr/bin/env node
// All workers share libuv's pool, which has 4 threads unless this is set before its first use. In
// an ES module that would be too late, so the entry is CommonJS.
import os = require("node:os");

const wasSet = process.env.UV_THREADPOOL_SIZE !== undefined;
const cores = os.availableParallelism();
// Three for each core render, and the rest wait on slow storage.
process.env.UV_THREADPOOL_SIZE ??= String(3 * cores + 18);

/** Runs the command again, on the same console and streams. Gives nothing if it cannot be started. */
function restart(): number | undefined {
  const { spawnSync }: typeof import("node:child_process") = require("node:child_process");
  // The console sends Ctrl-C to both processes, and the second decides when to stop. If this one is
  // killed, Windows ends the second with it, since libuv puts children in a job object.
  const ignore = (): void => {};
  process.on("SIGINT", ignore);
  const command = [...process.execArgv, ...process.argv.slice(1)];
  const { status, signal } = spawnSync(process.execPath, command, { stdio: "inherit" });
  if (signal) return 128 + os.constants.signals[signal];
  if (status === null) process.off("SIGINT", ignore);
  return status ?? undefined;
}

// On Windows, libuv sees only the environment that the process started with.
const exitCode = process.platform === "win32" && !wasSet && cores > 4 ? restart() : undefined;
if (exitCode === undefined) {
  type Cli = typeof import("./src/cli/main.ts");
  const start = ({ main }: Cli): void => void main(process.argv.slice(2));
  const entry = "#bundle/cli.js";
  // require is quicker, but on Node 20 it passes by the loader of Yarn's Plug'n'Play.
  if (process.versions.pnp) void import(entry).then(start);
  else {
    type Early = typeof import("./src/executors/head-start.ts");
    (require("#bundle/head-start.js") as Early).headStart(process.argv.slice(2));
    start(require(entry));
  }
} else process.exitCode = exitCode;
