import assert from "node:assert/strict";
import { mkdirSync, symlinkSync } from "node:fs";
import { test } from "node:test";
import { Queue, QueueEvents } from "bullmq";
import { rendererVersion } from "../../dist/src/basics/version.js";
import { fixture, folder, until } from "../helpers/command.js";
import { machines } from "../helpers/machines.js";
import { manyJpegs, SLOW_SVG } from "../helpers/pictures.js";
import { needs } from "../helpers/platform.js";
import { freePort, startRedis } from "../helpers/redis.js";

const FILES = {
  ...(await manyJpegs(400)),
  "in/phone.heic": fixture("formats/card.heic"),
  "in/bad.jpg": "x",
};
const reference = folder(FILES);
const local = await reference.run("in", "out", "--manifest");

async function setUp(t, files = FILES) {
  const redis = await startRedis(t);
  const { dir, worker, submit } = machines(t, redis.url, files);
  const assertLikeLocal = async (run) => {
    const { code, files, outcomes, stdout, stderr } = await run.ended;
    assert.deepEqual(
      [code, files.length, outcomes],
      [local.code, local.files.length, local.outcomes],
    );
    assert.deepEqual(dir.tree("out"), reference.tree("out"));
    assert.doesNotMatch(stdout + stderr, /hunter2/);
  };
  return { redis, dir, worker, submit, assertLikeLocal };
}

const jobKeys = async ({ client }) =>
  (await client.keys("bull:thumbs:*-*-*")).filter((key) => !key.endsWith(":lock"));

test("two workers give a local run's tree; the queue stays bounded, and ends empty", async (t) => {
  const { redis, dir, worker, submit, assertLikeLocal } = await setUp(t);
  const run = submit();
  await until(() => run.stderr.includes("no worker is serving"));
  const waiting = await jobKeys(redis);
  assert.equal(waiting.length, 256);
  const { job } = JSON.parse(await redis.client.hget(waiting[0], "data"));
  assert.deepEqual([job.root, dir.list("in").includes(job.path)], ["input", true]);
  const workers = await Promise.all([worker(), worker()]);
  await assertLikeLocal(run);
  assert.deepEqual(await jobKeys(redis), []);
  await t.test("SIGTERM ends each, with its count", needs("signals"), async () => {
    for (const one of workers) {
      one.child.kill("SIGTERM");
      const { code, stderr } = await one.ended;
      assert.equal(code, 143);
      assert.match(stderr, /^[1-9]\d* jobs served/m);
      assert.doesNotMatch(stderr, /hunter2/);
    }
  });
});

test("a killed worker's jobs are done by another", async (t) => {
  const { worker, submit, assertLikeLocal } = await setUp(t);
  const [victim] = await Promise.all([worker(), worker()]);
  const run = submit();
  await until(() => run.files.length > 30);
  victim.child.kill("SIGKILL");
  await assertLikeLocal(run);
});

test("Redis may restart and lose everything", async (t) => {
  const { redis, worker, submit, assertLikeLocal } = await setUp(t);
  await Promise.all([worker(), worker()]);
  const run = submit();
  await until(() => run.files.length > 30);
  await redis.stop();
  await until(() => run.stderr.includes("lost Redis"));
  await startRedis(t, redis.port);
  await assertLikeLocal(run);
});

test("a killed submitter is run again", async (t) => {
  const { redis, dir, worker, submit } = await setUp(t);
  await Promise.all([worker(), worker()]);
  const first = submit();
  await until(() => first.files.length > 30);
  first.child.kill("SIGKILL");
  await first.ended;
  const { summary } = await submit().ended;
  assert.ok(summary.fresh >= 29);
  assert.deepEqual(
    [summary.fresh + summary.done, dir.tree("out"), await jobKeys(redis)],
    [401, reference.tree("out"), []],
  );
});

test("two submitters do not mix results", async (t) => {
  const { dir, worker, submit } = await setUp(t);
  await worker();
  const roots = ["--input-root", "in", "--output-root", "out"];
  const runs = await Promise.all(
    [40, 60].map((size) => submit("in/d1", `out/${size}`, "-s", size, ...roots).ended),
  );
  for (const [index, size] of [40, 60].entries()) {
    assert.deepEqual(
      [...new Set(runs[index].files.map(({ outputs }) => outputs[0].width))],
      [size],
    );
    assert.equal(dir.list(`out/${size}`).length, 133);
  }
});

test("Ctrl-C withdraws the waiting jobs, with or without Redis", needs("signals"), async (t) => {
  for (const losesRedis of [false, true]) {
    const { redis, submit } = await setUp(t);
    const run = submit();
    await until(() => run.stderr.includes("no worker"));
    if (losesRedis) await redis.stop();
    run.child.kill("SIGINT");
    const { code, summary } = await run.ended;
    assert.deepEqual([code, summary.cancelled], [130, 402]);
    if (!losesRedis) assert.deepEqual(await jobKeys(redis), []);
  }
});

test("--timeout holds on a worker", async (t) => {
  const { worker, submit } = await setUp(t, { "in/slow.svg": SLOW_SVG });
  await worker();
  assert.deepEqual((await submit("in", "out", "--timeout", 0.5).ended).outcomes, {
    "slow.svg": "TIMEOUT",
  });
});

test("a worker refuses a job that points outside its roots", async (t) => {
  const { redis, dir, worker } = await setUp(t, {
    "in/a.jpg": FILES["in/d0/0.jpg"],
    "secret.jpg": FILES["in/d0/0.jpg"],
  });
  for (const path of ["out/.thumbs/run-1", ".thumbs/run-1"])
    mkdirSync(dir.path(path), { recursive: true });
  await worker();
  const [queue, events] = [Queue, QueueEvents].map(
    (Kind) => new Kind("thumbs", { connection: redis.client }),
  );
  const good = {
    root: "input",
    path: "a.jpg",
    scratch: ".thumbs/run-1",
    recipes: [],
    placeholder: true,
    maxPixels: 1e9,
    timeout: 60,
  };
  const outcome = async (changes, renderer = rendererVersion()) => {
    const { kind, error } = await (
      await queue.add("x", { job: { ...good, ...changes }, renderer })
    ).waitUntilFinished(events);
    return error?.code ?? kind;
  };
  assert.equal(await outcome({}), "rendered");
  const bad = [
    { path: "../secret.jpg" },
    { path: dir.path("secret.jpg") },
    { scratch: "../.thumbs/run-1" },
    { root: "etc" },
  ];
  for (const changes of bad) assert.equal(await outcome(changes), "JOB_REFUSED");
  assert.equal(await outcome({}, "older"), "JOB_REFUSED");
  await t.test("or leads there by a link", needs("symlinks"), async () => {
    symlinkSync("../secret.jpg", dir.path("in/link.jpg"));
    assert.equal(await outcome({ path: "link.jpg" }), "JOB_REFUSED");
  });
  await Promise.all([queue.close(), events.close()]);
});

test("no Redis, or a wrong password, is said at once", async (t) => {
  const { port } = await startRedis(t);
  const dir = folder({ "in/a.jpg": "x" });
  for (const [url, reason] of [
    [`127.0.0.1:${await freePort()}`, /ECONNREFUSED/],
    [`127.0.0.1:${port}`, /WRONGPASS/],
  ]) {
    const { code, stderr } = await dir.run("in", "out", "--queue", `redis://:letmein@${url}`);
    assert.equal(code, 2);
    assert.match(stderr, reason);
    assert.doesNotMatch(stderr, /letmein/);
  }
});
