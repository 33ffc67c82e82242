/**
 * Kills this child process and its process group once the parent process has gone. It detects that
 * by waiting for the end of standard input. It runs on its own thread, because the main thread may
 * be busy in WebAssembly for minutes.
 */
import { readSync } from "node:fs";

try {
  readSync(0, Buffer.alloc(1));
} finally {
  process.kill(process.platform === "win32" ? process.pid : -process.pid, "SIGKILL");
}
