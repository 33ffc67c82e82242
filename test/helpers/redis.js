import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { Redis } from "ioredis";
import { folder, until } from "./command.js";

export async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

/** A real server that keeps nothing on disk, so a restart loses every job. */
export async function startRedis(t, port, flags = []) {
  port ??= await freePort();
  const usual = `--port ${port} --bind 127.0.0.1 --requirepass hunter2 --save`.split(" ");
  const server = spawn("redis-server", [...usual, "", ...flags], { cwd: folder().root });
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

/** Three real nodes. Gives the first. */
export async function startCluster(t) {
  const nodes = [];
  for (const slots of [
    [0, 5000],
    [5001, 10_000],
    [10_001, 16_383],
  ]) {
    const bus = await freePort();
    const node = await startRedis(t, undefined, [
      "--cluster-enabled",
      "yes",
      "--cluster-port",
      bus,
    ]);
    await node.client.cluster("ADDSLOTSRANGE", ...slots);
    for (const { client } of nodes) await client.cluster("MEET", "127.0.0.1", node.port, bus);
    nodes.push(node);
  }
  for (const { client } of nodes)
    await until(async () => (await client.cluster("INFO")).includes("cluster_state:ok"));
  return { ...nodes[0], nodes };
}
