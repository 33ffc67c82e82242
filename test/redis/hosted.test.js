// Redis as services offer it: with limited users, behind TLS, in a cluster, and full.

import assert from "node:assert/strict";
import { once } from "node:events";
import { cpSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { createServer } from "node:tls";
import { pathToFileURL } from "node:url";
import { queueExecutor } from "../../dist/src/executors/queue/submit.js";
import { toSettings } from "../../dist/src/options/settings.js";
import { folder, ROOT, until } from "../helpers/command.js";
import { machines } from "../helpers/machines.js";
import { assertCard, jpeg } from "../helpers/pictures.js";
import { needs } from "../helpers/platform.js";
import { startCluster, startRedis } from "../helpers/redis.js";
import { certificate, closedNetwork } from "../helpers/web-server.js";

const FILES = { "in/a.jpg": await jpeg(), "in/b.jpg": await jpeg() };

async function assertDone(dir, run) {
  const { outcomes, stderr } = await run.ended;
  assert.deepEqual(outcomes, { "a.jpg": "done", "b.jpg": "done" }, stderr);
  await assertCard(dir.path("out/a_thumb.jpg"), "120x80");
}

async function userOf({ client, port }, ...rules) {
  await client.acl("SETUSER", "app", "on", ">pw", "~bull:*", "+@all", ...rules);
  return `redis://app:pw@127.0.0.1:${port}`;
}

/** A submitter in this process, which gives up after 2 s, with one job sent. */
async function impatient(t, url, dir, create = queueExecutor) {
  const notices = [];
  const roots = { input: dir.path("in"), output: dir.path("out") };
  const executor = await create(toSettings({ queue: url }), roots, (text) => notices.push(text), 2);
  t.after(() => executor.close());
  const scratch = dir.path("out/.thumbs/run-1");
  mkdirSync(scratch, { recursive: true });
  const job = {
    path: dir.path("in/a.jpg"),
    scratch,
    recipes: [],
    placeholder: true,
    maxPixels: 1e9,
    timeout: 60,
  };
  return { executor, notices, outcome: executor.run(job, new AbortController().signal) };
}

test("a user without CLIENT LIST waits for workers, counts them, and never gives up", async (t) => {
  const url = await userOf(await startRedis(t), "-@admin");
  const { dir, worker } = machines(t, url, FILES);
  const { executor, notices, outcome } = await impatient(t, url, dir);
  await sleep(3500);
  await Promise.all([worker(), worker()]);
  assert.equal((await outcome).kind, "rendered");
  await until(() => executor.capacity === 512);
  assert.deepEqual(
    notices.map((text) => text.slice(0, 9)),
    ["no worker"],
  );
});

test("a cluster works, whichever node is named", async (t) => {
  for (const { url } of (await startCluster(t)).nodes.slice(0, 2)) {
    const { dir, worker, submit } = machines(t, url, FILES);
    const serving = await worker();
    await assertDone(dir, submit());
    serving.child.kill("SIGTERM");
    const { code } = await serving.ended;
    await t.test("SIGTERM ends a worker", needs("signals"), () => assert.equal(code, 143));
  }
});

test("rediss:// names the server that it wants", needs("openssl"), async (t) => {
  const redis = await startRedis(t);
  const { tls, env } = certificate(folder(), "redis.test");
  const front = createServer(tls, (socket) => {
    if (socket.servername !== "redis.test") socket.destroy();
    else pipeline(socket, connect(redis.port, "127.0.0.1"), socket, () => {});
  });
  await once(front.listen(0, "127.0.0.1"), "listening");
  t.after(() => front.close());
  const { port } = front.address();
  const network = closedNetwork({ "redis.test": ["127.0.0.1"] }, [port], env);
  const { dir, worker, submit } = machines(
    t,
    `rediss://:hunter2@redis.test:${port}`,
    FILES,
    network,
  );
  await worker();
  await assertDone(dir, submit());
});

test("a Redis that is full at the start is reported in its words", async (t) => {
  const { url, client } = await startRedis(t);
  await client.config("SET", "maxmemory", 1);
  const { worker, submit } = machines(t, url, FILES);
  for (const { code, stderr } of [await submit().ended, await (await worker()).ended]) {
    assert.match(stderr, /cannot use Redis at .*OOM command not allowed/);
    assert.equal(code, 2);
  }
});

test(
  "when Redis fills up, both sides say so and back off, and go on once it has room",
  needs("signals"),
  async (t) => {
    const { url, client } = await startRedis(t);
    const { dir, worker, submit } = machines(t, url, FILES);
    const serving = await worker();
    serving.child.kill("SIGSTOP");
    const run = submit();
    await until(async () => (await client.llen("bull:thumbs:wait")) === 2);
    await client.config("SET", "maxmemory", 1);
    await client.config("RESETSTAT");
    serving.child.kill("SIGCONT");
    await until(() =>
      [serving, run].every(({ stderr }) => stderr.includes("OOM command not allowed")),
    );
    await sleep(1000);
    const refused = Number(/errorstat_OOM:count=(\d+)/.exec(await client.info("errorstats"))[1]);
    assert.ok(refused < 50, `${refused} commands were refused`);
    await client.config("SET", "maxmemory", 0);
    await assertDone(dir, run);
  },
);

test("a refusal that lasts ends the run, with its reason", async (t) => {
  const redis = await startRedis(t);
  for (const command of ["xread", "eval"]) {
    const url = await userOf(redis, `-${command}`);
    const { notices, outcome } = await impatient(t, url, folder(FILES));
    const { code, message } = (await outcome).error;
    assert.equal(code, "QUEUE_UNAVAILABLE");
    assert.match(message, new RegExp(`has refused commands for 2 s: NOPERM.*${command}`));
    assert.equal(notices.filter((text) => text.includes("NOPERM")).length, 1);
  }
});

test("the oldest ioredis that is supported works", needs("symlinks"), async (t) => {
  const { url } = await startRedis(t);
  const install = folder();
  for (const path of ["dist", "package.json"])
    cpSync(join(ROOT, path), install.path(path), { recursive: true });
  mkdirSync(install.path("node_modules"));
  for (const name of readdirSync(join(ROOT, "node_modules"))) {
    const target = name === "ioredis" ? "ioredis-oldest" : name;
    symlinkSync(join(ROOT, "node_modules", target), install.path("node_modules", name));
  }
  const old = await import(pathToFileURL(install.path("dist/src/executors/queue/submit.js")));
  const { dir, worker } = machines(t, url, FILES);
  await worker();
  assert.equal((await (await impatient(t, url, dir, old.queueExecutor)).outcome).kind, "rendered");
});
