/**
 * Ends a child process and its group when its parent has gone, which closes its standard input.
 * It has a thread of its own, since the child's may be busy in WebAssembly for minutes.
 */
import { readSync } from "node:fs";

try {
  readSync(0, Buffer.alloc(1));
} finally {
  process.kill(process.platform === "win32" ? process.pid : -process.pid, "SIGKILL");
}
