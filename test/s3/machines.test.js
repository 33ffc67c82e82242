import assert from "node:assert/strict";
import { test } from "node:test";
import { thumbs } from "batch-thumbs";
import fc from "fast-check";
import { folder, SEEDED, until } from "../helpers/command.js";
import { jpeg, manyJpegs } from "../helpers/pictures.js";
import { bucket, isOfObject, proxy, scratchIn, start } from "../helpers/s3.js";

const COUNT = 10;
const many = await manyJpegs(COUNT);
const [dir, store] = [folder(many), await bucket(many)];
await dir.run("in", "out");
await dir.run("in", "shards", "--tar", 2);

/** The outputs are the same, and the journal knows them so well that a rerun reads no picture. */
async function assertAsUnbroken(prefix, flags) {
  const [, tar] = flags;
  assert.deepEqual(await store.tree(prefix), dir.tree(tar ? "shards" : "out"));
  const { env, requests } = await proxy();
  const { AWS_ENDPOINT_URL } = process.env;
  Object.assign(process.env, env);
  const { summary } = await thumbs({
    input: store.url("in"),
    output: store.url(prefix),
    tar,
  }).finally(() => Object.assign(process.env, { AWS_ENDPOINT_URL }));
  assert.equal(summary.fresh, COUNT);
  assert.ok(requests.length > 0);
  assert.deepEqual(
    requests.filter((one) => isOfObject(one) && /\.(jpg|tar)$/.test(one.key)),
    [],
  );
}

test("after each of 20 kills, the next run ends as an unbroken one does", async () => {
  const moments = fc.sample(fc.noBias(fc.integer({ min: 1, max: COUNT + 1 })), {
    ...SEEDED,
    numRuns: 20,
  });
  for (const [round, moment] of moments.entries()) {
    const flags = round % 3 === 0 ? ["--tar", 2] : [];
    const args = [store.url("in"), store.url(`out${round}`), ...flags];
    let left = moment;
    const { env } = await proxy(
      ({ method }) => method === "PUT" && --left === 0 && doomed.child.kill("SIGKILL"),
    );
    const doomed = start(dir, env, ...args);
    assert.equal((await doomed.ended).signal, "SIGKILL");
    const next = await start(dir, {}, ...args).ended;
    assert.equal(next.code, 0, next.stdout + next.stderr);
    await assertAsUnbroken(`out${round}`, flags);
    assert.deepEqual(scratchIn(dir), []);
  }
});

test("a run that is killed has recorded all but its last few seconds", async () => {
  const args = [store.url("in"), store.url("stuck")];
  const { env } = await proxy(({ key }) => key === "in/d0/0.jpg" && new Promise(() => {}));
  const doomed = start(dir, env, ...args);
  await until(async () => {
    const journal = Object.values(await store.files("stuck/.thumbs")).join("");
    return journal.match(/"output":\{[^}]*"etag"/g)?.length === COUNT - 1;
  });
  doomed.child.kill("SIGKILL");
  await doomed.ended;
  const { summary } = await start(dir, {}, ...args).ended;
  assert.deepEqual([summary.fresh, summary.done], [COUNT - 1, 1]);
});

test("what a killed run uploaded is ours under other options, to replace and to prune", async () => {
  for (const [round, flags] of [
    ["-s", 64],
    ["-f", "webp", "--prune"],
  ].entries()) {
    const args = [store.url("in"), store.url(`killed${round}`)];
    const arrived = new Set();
    const { env } = await proxy(async (request) => {
      if (request.method !== "PUT" || !isOfObject(request)) return;
      if (arrived.add(request.key).size < COUNT) return;
      await until(async () => (await store.list(`killed${round}`)).length === COUNT - 1);
      doomed.child.kill("SIGKILL");
      await new Promise(() => {});
    });
    const doomed = start(dir, env, ...args);
    assert.equal((await doomed.ended).signal, "SIGKILL");
    const { summary } = await start(dir, {}, ...args, ...flags).ended;
    assert.deepEqual([summary.done, (await store.list(`killed${round}`)).length], [COUNT, COUNT]);
  }
});

test("four machines that share only the bucket end as one does", async () => {
  for (const flags of [[], ["--tar", 2]]) {
    const prefix = `shared${flags.length}`;
    const args = [store.url("in"), store.url(prefix), ...flags];
    const runs = [1, 2, 3, 4].map((n) => start(folder(), {}, ...args, "--shard", `${n}/4`).ended);
    for (const { code, stdout } of await Promise.all(runs)) assert.equal(code, 0, stdout);
    await assertAsUnbroken(prefix, flags);
  }
});

test("a second machine, with its checkout at another path, replaces an edited picture's output", async () => {
  const [small, large] = [await jpeg(90, 90), await jpeg(200, 300)];
  for (const [round, flags] of [[], ["--tar", 20]].entries()) {
    const run = (files, prefix, ...more) =>
      folder(files).run("in", store.url(`${prefix}${round}`), ...flags, ...more);
    await run(many, "second");
    const second = await run({ ...many, "in/d0/0.jpg": large }, "second");
    assert.deepEqual([second.code, second.summary.done], [0, 1], second.stdout);

    // With its only picture replaced, nothing but the id can show that the input is the same.
    await run({ "in/a.jpg": small }, "single", "--input-id", "site");
    const unnamed = await run({ "in/a.jpg": large }, "single");
    assert.match(unnamed.stdout, /--input-id/);
    const named = await run({ "in/a.jpg": large }, "single", "--input-id", "site");
    assert.deepEqual(named.outcomes, { "a.jpg": "done" });
  }
});

test("merging the journal keeps what another machine made meanwhile", async () => {
  const shard = (n) => [store.url("in"), store.url("out"), "--shard", `${n}/2`];
  for (const n of [1, 2, 3, 4, 5]) await store.write(`out/.thumbs/journal-old-${n}.log`, "");
  let second;
  const { env } = await proxy(async ({ method }) => {
    if (method === "PUT") second ??= start(folder(), {}, ...shard(2)).ended;
    await second;
  });
  assert.equal((await start(dir, env, ...shard(1)).ended).code, 0);
  assert.ok((await store.list("out/.thumbs")).every((name) => name.endsWith(".merged.log")));
  await assertAsUnbroken("out", []);
});
