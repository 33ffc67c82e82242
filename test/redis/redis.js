import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { Redis } from "ioredis";
import { until } from "../helpers.js";

export async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

/** A real server that keeps nothing on disk, so a restart loses every job. */
export async function startRedis(t, port) {
  port ??= await freePort();
  const server = spawn("redis-server", [
    "--port",
    port,
    "--bind",
    "127.0.0.1",
    "--save",
    "",
    "--requirepass",
    "hunter2",
  ]);
  let log = "";
  server.stdout.on("data", (text) => {
    log += text;
  });
  await once(server, "spawn");
  await until(() => log.includes("Ready to accept"));
  const url = `redis://:hunter2@127.0.0.1:${port}`;
  const client = new Redis(url, { maxRetriesPerRequest: null }).on("error", () => {});
  const exited = once(server, "exit");
  const stop = () => {
    client.disconnect();
    server.kill("SIGKILL");
    return exited;
  };
  t.after(stop);
  return { url, port, client, stop };
}
