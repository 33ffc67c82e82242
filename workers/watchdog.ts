/**
 * Kills this child process and its group once the parent has gone, which shows as the end of
 * standard input. It runs on its own thread, because the main one may be busy in WebAssembly for
 * minutes.
 */
import { readSync } from "node:fs";

try {
  readSync(0, Buffer.alloc(1));
} finally {
  process.kill(process.platform === "win32" ? process.pid : -process.pid, "SIGKILL");
}
