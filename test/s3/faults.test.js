import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { test } from "node:test";
import sharp from "sharp";
import { ACCESS_KEY, SECRET_KEY } from "../helpers/ceph.js";
import { all, folder, until } from "../helpers/command.js";
import { assertCard, jpeg } from "../helpers/pictures.js";
import { bucket, isOfObject, proxy, refuse, scratchIn, start } from "../helpers/s3.js";

const photo = await jpeg(600, 400);
const other = await jpeg(400, 600);
const PAGE = 1000;

test("what cannot work exits 2 before any work, in the service's words", async () => {
  const [dir, store] = [folder({ "in/a.jpg": photo }), await bucket({ "in/a.jpg": photo })];
  dir.write("list", store.url("in/a.jpg"));
  const elsewhere = await proxy(() => refuse(301, "PermanentRedirect", "Use the other endpoint."));
  const [from, to] = [store.url("in"), store.url("out")];
  const cases = [
    [{ AWS_SECRET_ACCESS_KEY: "hunter2" }, [from, "out"], /SignatureDoesNotMatch/],
    [{ AWS_ACCESS_KEY_ID: "hunter2" }, ["in", to], /InvalidAccessKeyId/],
    [{ AWS_ACCESS_KEY_ID: "hunter2" }, ["--from-list", "list", "out"], /InvalidAccessKeyId/],
    [elsewhere.env, [from, to], /PermanentRedirect: Use the other endpoint/],
    [{ AWS_ACCESS_KEY_ID: "" }, ["--from-list", "list", "out"], /no AWS credentials were found/],
    [{}, ["s3://no-such-bucket/in", to], /NoSuchBucket/],
    [{}, [from, "s3://no-such-bucket"], /NoSuchBucket/],
    [{}, [store.url("i"), to], /nothing at or under/],
    [{}, ["s3://key:hunter2@bucket/in", "out"], /expected s3:\/\/bucket\/key/],
    [{}, ["in", store.url("small.jpg")], /end a prefix with \//],
    [{}, ["in", to, "--keep-times"], /--keep-times cannot be used with a bucket/],
    [{}, ["in", to, "--watch"], /--watch cannot be used with a bucket/],
    [{}, [from, "out", "--queue", "redis://127.0.0.1:1"], /--queue cannot be used with a bucket/],
  ];
  for (const [env, args, message] of cases) {
    const { code, stderr } = await dir.start(args, { env }).ended;
    assert.equal(code, 2, stderr);
    assert.match(stderr, message);
    assert.doesNotMatch(stderr, /hunter2/);
  }
  assert.deepEqual(await store.list("out"), []);
});

test("without the SDK it says what to install", async () => {
  const dir = folder({
    "in/a.jpg": photo,
    "hooks.mjs": `export const resolve = (name, context, next) => next(name.replace("@aws-sdk/", "@absent/"), context);`,
    "hide.mjs": `import { register } from "node:module"; register("./hooks.mjs", import.meta.url);`,
  });
  for (const args of [
    ["in", "s3://bucket/out"],
    ["s3://bucket/in", "out"],
  ]) {
    const { code, stderr } = await dir.start(args, { node: ["--import", "./hide.mjs"] }).ended;
    assert.equal(code, 2);
    assert.match(stderr, /npm install @aws-sdk\/client-s3/);
  }
});

test("an interrupt does not wait for a listing or a download that hangs", async () => {
  const [dir, store] = [folder(), await bucket({ "in/a.jpg": photo })];
  for (const hangs of [({ isListing }) => isListing, isOfObject]) {
    const { env } = await proxy(
      (request) => hangs(request) && new Promise(() => run.child.kill("SIGINT")),
    );
    const run = start(dir, env, store.url("in"), "out", "--prune");
    assert.equal((await run.ended).code, 130, run.stderr);
  }
});

test("SlowDown and cuts are outlasted, and an archived, vanished or replaced object fails alone", async () => {
  const names = ["archived", "cut", "replaced", "slow", "vanished"];
  const [dir, store] = [
    folder(),
    await bucket(
      all(
        names.map((name) => `in/${name}.jpg`),
        photo,
      ),
    ),
  ];
  const tries = new Map();
  const { env, requests } = await proxy(async ({ key }) => {
    const count = tries.set(key, (tries.get(key) ?? 0) + 1).get(key);
    // More often than the SDK tries by itself.
    if (key.includes("slow") && count <= 4) return refuse(503, "SlowDown");
    if (key === "in/cut.jpg" && count <= 5) return { cutAfter: 100 };
    if (key === "in/archived.jpg") return refuse(403, "InvalidObjectState", "It is archived.");
    if (key === "in/vanished.jpg") await store.remove(key);
    if (key === "in/replaced.jpg") await store.write(key, other);
  });
  const run = await start(dir, env, store.url("in"), store.url("out")).ended;
  const messageOf = (name) =>
    run.files.find(({ source }) => source === `${name}.jpg`).error.message;
  assert.deepEqual([run.code, run.summary.done], [1, 2]);
  assert.match(messageOf("archived"), /InvalidObjectState: It is archived/);
  assert.match(messageOf("vanished"), /NoSuchKey/);
  assert.match(messageOf("replaced"), /replaced since it was listed/);
  for (const bytes of Object.values(await store.files("out"))) await assertCard(bytes, "256x171");
  assert.ok(requests.some(({ headers }) => headers.range?.startsWith("bytes=500-")));
  const kept = `${run.stdout}${run.stderr}${Object.values(await store.files("out/.thumbs"))}`;
  assert.ok(kept.includes("cut_thumb") && !kept.includes(ACCESS_KEY) && !kept.includes(SECRET_KEY));
});

test("what someone writes during a run is neither replaced nor pruned", async () => {
  const [dir, store] = [folder(), await bucket(all(["in/changed.jpg", "in/gone.jpg"], photo))];
  const args = [store.url("in"), store.url("out"), "--prune"];
  await dir.run(...args);
  await store.remove("in/gone.jpg");
  for (const name of ["changed", "new"]) await store.write(`in/${name}.jpg`, other);
  const { env } = await proxy(async (request) => {
    if (isOfObject(request) && request.key.startsWith("out/"))
      await store.write(request.key, "someone's work");
  });
  const { outcomes, summary } = await start(dir, env, ...args).ended;
  assert.deepEqual(outcomes, all(["changed.jpg", "new.jpg"], "OUTPUT_EXISTS"));
  assert.match(summary.errors[0].message, /gone_thumb.jpg .* not removed/);
  assert.deepEqual(
    Object.values(await store.files("out")).map(String),
    Array(3).fill("someone's work"),
  );
});

test("a bucket that refuses writes, or only the journal's, is reported", async () => {
  const [dir, store] = [folder({ "in/a.jpg": photo }), await bucket()];
  for (const part of ["_thumb", ".thumbs/"]) {
    const { env } = await proxy(
      ({ method, key }) => method === "PUT" && key.includes(part) && refuse(403, "AccessDenied"),
    );
    const { code, stderr } = await dir.start(["in", store.url("out")], { env }).ended;
    assert.notEqual(code, 0);
    assert.match(stderr, /cannot write .*AccessDenied/);
  }
});

test("work starts with the first page, and a listing that breaks off prunes nothing", async () => {
  // The first page ends between two namesakes.
  const fillers = Array.from({ length: PAGE - 3 }, (_, n) => `in/b/${n}.dat`);
  const pictures = ["in/a.jpg", "in/a2.jpg", "in/c +%.heic", "in/c +%.jpg", "in/z.jpg"];
  const [dir, store] = [folder(), await bucket({ ...all(fillers, ""), ...all(pictures, photo) })];
  const args = [store.url("in"), store.url("out"), "--prune"];
  const isLater = ({ query }) => query.has("continuation-token");
  const waiting = await proxy(async (request) => {
    if (isLater(request)) await until(async () => (await store.list("out")).length === 2);
  });
  assert.equal((await start(dir, waiting.env, ...args).ended).summary.done, 5);
  const outputs = await store.list("out");
  assert.ok(outputs.includes("c +%.heic_thumb.jpg"), `${outputs}`);

  await store.remove("in/a2.jpg");
  await store.write("in/b/more.dat", "");
  const unfinished = { status: 200, body: "<ListBucketResult></ListBucketResult>" };
  for (const fault of [refuse(403, "AccessDenied"), { cutAfter: 200 }, unfinished]) {
    const { env } = await proxy((request) => isLater(request) && fault);
    const { code, summary } = await start(dir, env, ...args).ended;
    assert.notEqual(code, 0);
    assert.match(summary.errors[0].message, /cannot list/);
    assert.deepEqual(await store.list("out"), outputs);
  }
  assert.deepEqual((await dir.run(...args)).summary.pruned, ["a2_thumb.jpg"]);
});

test("a large shard goes up in parts, and one that fails or is killed is aborted", async () => {
  const raw = { width: 1800, height: 1800, channels: 3 };
  const noise = await sharp(randomBytes(1800 * 1800 * 3), { raw })
    .png()
    .toBuffer();
  const [dir, store] = [folder({ "in/noise.png": noise }), await bucket()];
  const flags = ["--tar", 1, "-s", 1800, "-f", "png"];
  const args = ["in", store.url("out"), ...flags];
  const isLastPart = ({ query }) => query.get("partNumber") === "2";
  const refusing = await proxy((request) => isLastPart(request) && refuse(400, "BadDigest"));
  assert.notEqual((await start(dir, refusing.env, ...args).ended).code, 0);
  assert.ok(refusing.requests.some(isLastPart));
  assert.deepEqual(await store.uploads(), []);

  const killing = await proxy((request) => isLastPart(request) && doomed.child.kill("SIGKILL"));
  const doomed = start(dir, killing.env, ...args);
  await doomed.ended;
  assert.equal((await store.uploads()).length, 1);
  assert.equal((await start(dir, {}, ...args).ended).code, 0);
  assert.deepEqual([await store.uploads(), scratchIn(dir)], [[], []]);
  await dir.run("in", "out", ...flags);
  assert.deepEqual(await store.tree("out"), dir.tree("out"));
  assert.equal((await dir.run(...args)).summary.fresh, 1);
});
