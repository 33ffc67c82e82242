// For the tests that involve ffmpeg, which they must also pass without.

import { spawnSync } from "node:child_process";
import { chmodSync, existsSync } from "node:fs";
import { findFfmpeg } from "../../dist/src/basics/ffmpeg-path.js";
import { until } from "./command.js";
import { needs } from "./platform.js";

export const FFMPEG = findFfmpeg();
export const needsFfmpeg = { skip: !FFMPEG && "there is no ffmpeg" };
export const needsShell = needs("shell", "ps");

export const runWith = (ffmpeg, dir, ...args) =>
  dir.start(["--json", ...args], { env: { THUMBS_FFMPEG: ffmpeg } }).ended;

/** A script in ffmpeg's place. It notes its process, for `started`. */
export function standIn(dir, script) {
  dir.write("ffmpeg.sh", `#!/bin/sh\necho $$ >> '${dir.path("pids")}'\n${script}\n`);
  chmodSync(dir.path("ffmpeg.sh"), 0o755);
  return dir.path("ffmpeg.sh");
}

/** One that never answers, and has a child of its own. */
export const stuck = (dir) => standIn(dir, `sleep 600 & echo $! >> '${dir.path("pids")}'; wait`);

export const started = (dir) =>
  existsSync(dir.path("pids")) ? `${dir.read("pids")}`.split("\n").filter(Boolean) : [];

const isRunning = (pid) =>
  /^\s*[^Z\s]/.test(`${spawnSync("ps", ["-o", "stat=", "-p", pid]).stdout}`);

export const untilAllHaveEnded = (dir) =>
  until(() => !started(dir).some(isRunning), "ffmpeg to end");
