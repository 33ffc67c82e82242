#!/usr/bin/env node
// All workers share libuv's pool, which has 4 threads unless this is set before its first use. In
// an ES module that would be too late, so the entry is CommonJS.
import os = require("node:os");

const wasSet = process.env.UV_THREADPOOL_SIZE !== undefined;
const cores = os.availableParallelism();
// Three for each core render, and the rest wait on slow storage.
process.env.UV_THREADPOOL_SIZE ??= String(3 * cores + 18);

if (process.platform === "win32" && !wasSet && cores > 4) {
  // On Windows, libuv sees only the environment that the process started with.
  const { spawnSync }: typeof import("node:child_process") = require("node:child_process");
  process.on("SIGINT", () => {});
  const command = [...process.execArgv, ...process.argv.slice(1)];
  process.exitCode = spawnSync(process.execPath, command, { stdio: "inherit" }).status ?? 1;
} else {
  const { main }: typeof import("./src/cli/main.ts") = require("#bundle/cli.js");
  void main(process.argv.slice(2));
}
