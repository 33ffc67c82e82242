// A shard gives up a picture only with --prune.

import assert from "node:assert/strict";
import { mkdirSync, renameSync, rmSync } from "node:fs";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { thumbs } from "batch-thumbs";
import { folder } from "../../helpers/command.js";
import { dataSet } from "../../helpers/data-set.js";
import { assertCard, jpeg } from "../../helpers/pictures.js";
import { needs } from "../../helpers/platform.js";
import { tableOf, toCsv, unpack } from "../../helpers/shards.js";
import { status } from "../../helpers/web-server.js";

const [A, B] = [await jpeg(), await jpeg(80, 80)];
const captionsIn = (dir) =>
  dir
    .list("out")
    .filter((name) => name.endsWith(".tar"))
    .flatMap((name) => Object.entries(unpack(dir.path("out", name))))
    .flatMap(([member, bytes]) =>
      member.endsWith(".txt") ? `${bytes}`.replace("number ", "") : [],
    );

/** Finished shards, whose links have since expired. */
async function expired(t, count) {
  const answers = {};
  const set = await dataSet(t, count, answers);
  await set.run();
  for (let n = 0; n < count; n++) answers[`/${n}.jpg`] = status(403);
  return { ...set, answers, before: set.dir.tree("out") };
}

test("with its links expired, a shard outlasts new limits, --force and a new size", async (t) => {
  const { dir, run, before } = await expired(t, 3);
  const raised = await run({ maxBytes: 3e8 });
  assert.deepEqual([raised.fresh, raised.asked], [3, []]);
  const forced = await run({ force: true, prune: true });
  assert.match(forced.results[0].error.message, /403.*keeps its earlier picture/);
  const resized = await run({ size: 30 });
  assert.match(resized.errors[0].message, /lose 3 pictures \(3 now HTTP_STATUS\).*--prune/);
  assert.deepEqual(dir.tree("out"), before);
});

test("rows keep their pictures as they cross into other shards", needs("tar"), async (t) => {
  const { site, dir, rows, run, before } = await expired(t, 7);
  const [first] = rows.splice(0, 1);
  const refused = await run();
  assert.match(refused.errors[0].message, /lose 1 picture \(1 no longer in the input\)/);
  assert.deepEqual([refused.done, dir.tree("out")], [0, before]);

  rows.splice(0, 0, [site.url("/new.jpg"), "new"], first);
  const moved = await run();
  assert.deepEqual([moved.failed, moved.asked], [0, ["/new.jpg"]]);
  assert.deepEqual(captionsIn(dir), ["new", ..."0123456"]);

  rows.reverse().splice(-2);
  assert.deepEqual((await run({ prune: true })).pruned, ["00002.tar", "00002.jsonl"]);
  assert.deepEqual(captionsIn(dir), [..."654321"]);
});

test("a kill while rows are crossing loses none of them", needs("tar"), async (t) => {
  const { dir, rows, run } = await expired(t, 6);
  const killer = fileURLToPath(new URL("../../helpers/kill-at.cjs", import.meta.url));
  let kills = 0;
  for (let step = 3; step < 16; step += 2) {
    dir.write("t.csv", toCsv(rows.reverse()));
    const args = ["--from-list", "t.csv", "out", "--tar", 3, "--prune"];
    const { signal } = await dir.start(args, { node: ["-r", killer], env: { KILL_AT: step } })
      .ended;
    kills += Number(signal !== null);
    assert.deepEqual((await run({ prune: true })).asked, []);
    assert.deepEqual(
      captionsIn(dir),
      rows.map(([, caption]) => caption.at(-1)),
    );
  }
  assert.ok(kills >= 3);
});

test("another list replaces no shard, through a pipe or with a row in common", async (t) => {
  const { site, dir, rows, run } = await dataSet(t, 3);
  const piped = (table) => {
    const running = dir.start(["--from-list", "-", "out", "--tar", 3, "--prune", "--json"]);
    running.child.stdin.end(toCsv(table));
    return running.ended;
  };
  await piped(rows);
  const before = dir.tree("out");
  assert.equal((await piped(rows)).summary.fresh, 3);
  const other = [rows[0], [site.url("/other.jpg"), "other"]];
  assert.match((await piped(other)).stderr, /samples of another input/);
  assert.equal((await run()).fresh, 3);
  dir.write("val.csv", toCsv(other));
  const val = { fromList: dir.path("val.csv") };
  await assert.rejects(run({ ...val, prune: true }), { code: "NAME_COLLISION" });
  assert.match(
    (await run({ ...val, force: true })).errors[0].message,
    /2 of another input.*--input-id/,
  );
  assert.deepEqual(dir.tree("out"), before);
  assert.equal((await run({ ...val, force: true, prune: true })).done, 2);
});

test("a row that was forbidden is tried again when the list is signed again", async (t) => {
  const signed = (signature) => `/0.jpg?X-Amz-Signature=${signature}`;
  const { site, rows, run } = await dataSet(t, 2, { [signed("old")]: status(403) });
  rows[0][0] = site.url(signed("old"));
  await run();
  assert.deepEqual((await run()).asked, []);
  rows[0][0] = site.url(signed("new"));
  const { done, fresh, asked } = await run();
  assert.deepEqual([done, fresh, asked], [1, 1, [signed("new")]]);
});

test("a body that ends early with no length is fetched again", async (t) => {
  let asked = 0;
  const cutOnce = ({ socket }) =>
    socket.end(
      Buffer.concat([Buffer.from("HTTP/1.0 200 OK\r\n\r\n"), asked++ ? A : A.subarray(0, -300)]),
    );
  const { dir, run } = await dataSet(t, 1, { "/0.jpg": cutOnce });
  await run();
  assert.equal(tableOf(dir, "out/00000.jsonl")[0].retry, true);
  asked = 0;
  assert.deepEqual([(await run({ retries: 1 })).done, asked], [1, 2]);
});

test(
  "from a folder, a picture's .txt twin is its caption, and a missing disk loses nothing",
  needs("tar"),
  async () => {
    const dir = folder({
      "in/a.jpg": A,
      "in/A.TXT": "\ufeffa cat\r\n",
      "in/disk/b.jpg": B,
      "in/notes.txt": "x",
    });
    const run = async (options) =>
      (await thumbs({ input: dir.path("in"), output: dir.path("out"), tar: 5, ...options }))
        .summary;
    assert.deepEqual((await run()).otherFiles, { txt: 1 });
    assert.deepEqual(captionsIn(dir), ["a cat", ""]);
    rmSync(dir.path("in/disk"), { recursive: true });
    mkdirSync(dir.path("in/disk"));
    assert.match((await run({ prune: true })).errors[0].message, /1 out of reach/);
    await assertCard(unpack(dir.path("out/00000.tar"))["000000001.jpg"], "80x80");
  },
);

test("a refused run adds no second copy, and one machine drops no picture that is another's", async (t) => {
  const { site, dir, rows, run, before } = await expired(t, 4);
  rows.splice(
    0,
    1,
    ...["/x.jpg", "/y.jpg", "/z.jpg", "/w.jpg"].map((path) => [site.url(path), path]),
  );
  assert.equal((await run()).errors[0].code, "PRUNE_REFUSED");
  assert.match(
    (await run({ shard: "1/2", prune: true })).errors[0].message,
    /2 moving to another machine/,
  );
  assert.deepEqual(dir.tree("out"), before);
});

test(
  "names that differ only in letter case keep their own captions",
  needs("letterCase"),
  async () => {
    const captions = { "in/AB.txt": "upper", "in/ab.txt": "lower" };
    const dir = folder({ "in/AB.jpg": A, "in/Ab.jpg": A, "in/ab.jpg": B, ...captions });
    await thumbs({ input: dir.path("in"), output: dir.path("out"), tar: 5 });
    const members = unpack(dir.path("out/00000.tar"));
    assert.deepEqual(
      [0, 1, 2].map((row) => `${members[`00000000${row}.txt`]}`),
      ["upper", "", "lower"],
    );
  },
);

test("a caption that is not UTF-8 fails its row", async () => {
  const dir = folder({ "in/a.jpg": A, "in/a.txt": Buffer.from("café", "utf16le") });
  const { results } = await thumbs({ input: dir.path("in"), output: dir.path("out"), tar: 5 });
  assert.match(results[0].error.message, /caption: it is not UTF-8/);
});

test("a renamed file is no loss, and a refused run leaves the classes' numbers alone", async () => {
  const dir = folder({ "in/cat/1.jpg": A, "in/cat/2.jpg": B, "in/dog/3.jpg": await jpeg(50, 50) });
  const run = async () =>
    (await thumbs({ input: dir.path("in"), output: dir.path("out"), tar: 2 })).summary;
  await run();
  renameSync(dir.path("in/cat/1.jpg"), dir.path("in/cat/0.jpg"));
  assert.equal((await run()).errors, undefined);
  const before = dir.tree("out");
  dir.write("in/ant/4.jpg", await jpeg(60, 60));
  rmSync(dir.path("in/cat/0.jpg"));
  assert.deepEqual([(await run()).errors[0].code, dir.tree("out")], ["PRUNE_REFUSED", before]);
});
