import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { cpSync, existsSync, rmSync, statSync, truncateSync } from "node:fs";
import { test } from "node:test";
import { thumbs } from "batch-thumbs";
import { all, folder, until } from "../../helpers/command.js";
import { dataSet } from "../../helpers/data-set.js";
import { assertCard, jpeg, png } from "../../helpers/pictures.js";
import { needs } from "../../helpers/platform.js";
import { tableOf, toCsv, unpack } from "../../helpers/shards.js";
import { serve, status } from "../../helpers/web-server.js";

const [A, B] = [await jpeg(), await jpeg(80, 80)];
const shardsOf = (dir, output = "out") => dir.list(output).filter((name) => name.endsWith(".tar"));
const identity = (path) => statSync(path).ino;

test(
  "a table becomes shards of consecutive rows, each with a table of outcomes",
  needs("tar"),
  async (t) => {
    const site = await serve(t, {
      "/a.jpg": A,
      "/b.png": await png(),
      "/small.jpg": await jpeg(60, 40),
      "/noai.jpg": (response) => response.writeHead(200, { "x-robots-tag": "noai" }).end(A),
    });
    const caption = 'a "cat",\r\n猫 😀';
    const rows = [
      { url: site.url("/a.jpg"), caption, width: 7, tags: ["x"] },
      { url: site.url("/gone.jpg"), caption: "gone" },
      { url: site.url("/b.png") },
      { url: site.url("/small.jpg") },
      { url: site.url("/noai.jpg") },
      { caption: "no URL" },
      { url: site.url("/a.jpg"), caption: "again" },
    ];
    const dir = folder({ "t.jsonl": rows.map((row) => JSON.stringify(row)).join("\n") });
    const flags = ["--tar", 3, "-s", 60, "--min-size", 41];
    const { code, summary, files } = await dir.run("--from-list", "t.jsonl", "out", ...flags);
    assert.deepEqual([code, summary.done, summary.skipped, summary.failed], [1, 3, 2, 2]);
    assert.deepEqual(shardsOf(dir), ["00000.tar", "00001.tar", "00002.tar"]);

    const members = unpack(dir.path("out/00000.tar"));
    assert.deepEqual(
      Object.keys(members),
      ["000000000", "000000002"].flatMap((key) => [`${key}.jpg`, `${key}.txt`, `${key}.json`]),
    );
    await assertCard(members["000000000.jpg"], "60x40");
    await assertCard(members["000000002.jpg"], "60x40");
    assert.deepEqual([`${members["000000000.txt"]}`, `${members["000000002.txt"]}`], [caption, ""]);
    assert.deepEqual(JSON.parse(members["000000000.json"]), {
      key: "000000000",
      source: rows[0].url,
      url: rows[0].url,
      caption,
      status: "done",
      width: 60,
      height: 40,
      bytes: members["000000000.jpg"].length,
      original_width: 120,
      original_height: 80,
      original_bytes: A.length,
      sha256: createHash("sha256").update(A).digest("hex"),
      input_width: 7,
      tags: ["x"],
    });
    assert.deepEqual(unpack(dir.path("out/00001.tar")), {});
    assert.deepEqual(
      [0, 1, 2].map((n) =>
        tableOf(dir, `out/0000${n}.jsonl`).map((row) => row.error_code ?? row.caption),
      ),
      [[caption, "HTTP_STATUS", undefined], ["TOO_SMALL", "OPTED_OUT", "BAD_ROW"], ["again"]],
    );
    const last = files.find(({ columns }) => columns.caption === "again");
    assert.deepEqual(
      [last.outputs[0].path, last.outputs[0].member],
      ["00002.tar", "000000006.jpg"],
    );
  },
);

test("a rerun asks only for the rows that failed for a passing reason", async (t) => {
  const answers = { "/1.jpg": undefined, "/4.jpg": status(500), "/5.jpg": "<p>Sign in" };
  const { dir, run, assertLikeClean } = await dataSet(t, 8, answers);
  await run();
  const before = shardsOf(dir).map((name) => identity(dir.path("out", name)));
  const untouched = () =>
    shardsOf(dir).map((name, n) => identity(dir.path("out", name)) === before[n]);
  const again = await run();
  assert.deepEqual([again.asked, again.fresh, again.failed], [["/4.jpg"], 5, 3]);
  assert.deepEqual(untouched(), [true, true, true]);

  answers["/4.jpg"] = B;
  const mended = await run();
  assert.deepEqual([mended.asked, mended.done, untouched()], [["/4.jpg"], 1, [true, false, true]]);
  assert.deepEqual((await run()).asked, []);
  await assertLikeClean();
  assert.equal((await run({ force: true })).asked.length, 8);
});

test("changed rows or options make a shard stale", needs("tar"), async (t) => {
  const { site, rows, dir, run, assertLikeClean } = await dataSet(t, 5);
  await run();
  rows[1][1] = "reworded";
  rows.splice(3, 0, [site.url("/new.jpg"), "put in"]);
  const planned = await run({ dryRun: true });
  assert.deepEqual([planned.asked, planned.fresh], [[], 2]);
  assert.deepEqual((await run()).asked, ["/new.jpg"]);
  assert.equal(`${unpack(dir.path("out/00000.tar"))["000000001.txt"]}`, "reworded");
  await assertLikeClean();

  assert.equal((await run({ size: 30, format: "png" })).done, 6);
  await assertCard(unpack(dir.path("out/00001.tar"))["000000005.png"], "30x20");
  assert.equal((await run({ size: 30, format: "png", minSize: 81 })).skipped, 6);

  assert.match((await run({ tar: 6 })).notes[0], /from 00001\.tar on .* --prune/);
  assert.deepEqual((await run({ tar: 6, prune: true })).pruned, ["00001.tar", "00001.jsonl"]);
  await assertLikeClean({ tar: 6 });
  await assert.rejects(run({ size: [32, 64] }), /one size, density and format/);
});

test("a shard replaces nothing of the user's, nor another list's", async (t) => {
  const { site, dir, run, assertLikeClean } = await dataSet(t, 9);
  dir.write("out/00000.tar", "mine");
  dir.write("out/00001.jsonl", "mine too");
  const refused = await run();
  assert.deepEqual([refused.failed, refused.asked.length], [6, 3]);
  assert.ok(refused.results.every(({ error }) => !error || error.code === "OUTPUT_EXISTS"));
  assert.equal(`${dir.read("out/00000.tar")} ${dir.read("out/00001.jsonl")}`, "mine mine too");
  await run({ force: true });

  dir.write("other.txt", site.url("/other.jpg"));
  const other = run({ fromList: dir.path("other.txt"), prune: true });
  await assert.rejects(other, { code: "NAME_COLLISION" });
  cpSync(dir.path("t.csv"), dir.path("renamed.csv"));
  assert.equal((await run({ fromList: dir.path("renamed.csv") })).fresh, 9);

  truncateSync(dir.path("out/00000.tar"), 1000);
  rmSync(dir.path("out/00001.tar"));
  assert.equal((await run()).done, 6);
  rmSync(dir.path("out/.thumbs"), { recursive: true });
  assert.equal((await run()).failed, 0);
  await assertLikeClean();

  dir.write("out/00002.jsonl", `${dir.read("out/00002.jsonl")}\n`);
  assert.match((await run()).results.find(({ error }) => error).error.message, /has been edited/);
});

test("machines take whole shards, and together make what one makes", async (t) => {
  const { dir, run, assertLikeClean } = await dataSet(t, 10);
  for (const index of [1, 2, 3]) await run({ shard: `${index}/3` }, `part-${index}`);
  assert.deepEqual(shardsOf(dir, "part-1"), ["00000.tar", "00003.tar"]);
  for (const index of [1, 2, 3])
    cpSync(dir.path(`part-${index}`), dir.path("out"), { recursive: true });
  const whole = await run();
  assert.deepEqual([whole.fresh, whole.asked], [10, []]);
  await assertLikeClean();
});

test("duplicates across shards follow the list, as rows come and go", async (t) => {
  const answers = { "/0.jpg": status(500), "/2.jpg": B, "/4.jpg": B, "/7.jpg": B };
  const { site, rows, dir, run, assertLikeClean } = await dataSet(t, 8, answers);
  const dropped = () =>
    [0, 1, 2]
      .flatMap((n) => tableOf(dir, `out/0000${n}.jsonl`))
      .filter((row) => row.error_code === "DUPLICATE")
      .map((row) => `${Number(row.key)} of ${Number(/\d+/.exec(row.error_message))}`);
  const dedupe = true;
  await run({ dedupe });
  assert.deepEqual(dropped(), ["4 of 2", "7 of 2"]);

  answers["/0.jpg"] = B;
  assert.match((await run({ dedupe })).errors[0].message, /lose 1 picture \(1 now DUPLICATE\)/);
  assert.deepEqual((await run({ dedupe, prune: true })).asked, ["/0.jpg"]);
  assert.deepEqual(dropped(), ["2 of 0", "4 of 0", "7 of 0"]);
  // The first answers last.
  answers["/0.jpg"] = (response) =>
    until(() => site.requests.length === 8).then(() => response.end(B));
  await assertLikeClean({ dedupe });

  rows[0][0] = rows[2][0] = site.url("/1.jpg");
  await run({ dedupe, prune: true });
  assert.deepEqual(dropped(), ["1 of 0", "2 of 0", "7 of 4"]);
  await assertLikeClean({ dedupe });
  assert.deepEqual((await run()).asked, ["/7.jpg"]);
  assert.deepEqual(dropped(), []);
});

test("a folder's subfolders are classes, and a changed file is noticed", needs("tar"), async () => {
  const dir = folder({ "in/dog/a.jpg": A, "in/cat/b.png": await png(), "in/cat/old/c.jpg": B });
  const run = () => thumbs({ input: dir.path("in"), output: dir.path("out"), tar: 2 });
  await run();
  assert.deepEqual(JSON.parse(dir.read("out/classes.json")).classes, ["cat", "dog"]);
  const members = { ...unpack(dir.path("out/00000.tar")), ...unpack(dir.path("out/00001.tar")) };
  assert.deepEqual(
    [0, 1, 2].map(
      (n) => `${members[`00000000${n}.cls`]} ${JSON.parse(members[`00000000${n}.json`]).source}`,
    ),
    ["0 cat/b.png", "0 cat/old/c.jpg", "1 dog/a.jpg"],
  );
  assert.equal(Object.keys(members).length, 9);

  dir.write("in/dog/a.jpg", A);
  dir.write("in/cat/b.png", await png(50, 50));
  const { summary } = await run();
  assert.deepEqual([summary.done, summary.fresh], [1, 2]);
  const changed = unpack(dir.path("out/00000.tar"));
  await assertCard(changed["000000000.jpg"], "50x50");
  await assertCard(changed["000000001.jpg"], "80x80");
});

for (const [signal, options] of Object.entries({ SIGINT: needs("signals"), SIGKILL: {} })) {
  test(
    `after ${signal} the shards are whole, and only those in hand are redone`,
    options,
    async (t) => {
      const answers = { "/4.jpg": () => {} };
      const { rows, dir, run, assertLikeClean } = await dataSet(t, 9, answers);
      dir.write("t.csv", toCsv(rows));
      const stopped = dir.start(["--from-list", "t.csv", "out", "--tar", 3, "--rate", 0, "--json"]);
      await until(() => stopped.files.length === 6);
      stopped.child.kill(signal);
      const { summary } = await stopped.ended;
      if (signal === "SIGINT") assert.deepEqual([summary.done, summary.cancelled], [6, 3]);
      assert.equal(existsSync(dir.path("out/00001.tar")), false);
      delete answers["/4.jpg"];
      assert.deepEqual((await run()).asked, ["/3.jpg", "/4.jpg", "/5.jpg"]);
      await assertLikeClean();
    },
  );
}

test("a listed file gives the same bytes from any folder, and its absence empties no shard", async () => {
  const dir = folder({ "disk/a.jpg": A });
  dir.write("list.txt", dir.path("disk/a.jpg"));
  const run = (input) =>
    thumbs({ input, fromList: dir.path("list.txt"), output: dir.path("out"), tar: 5 });
  await run(dir.root);
  const before = dir.tree("out");
  assert.equal((await run(folder().root)).summary.fresh, 1);
  rmSync(dir.path("disk"), { recursive: true });
  assert.equal((await run(dir.root)).results[0].error.code, "UNREADABLE");
  assert.deepEqual(dir.tree("out"), before);
});

test(
  "a shard that cannot be written fails its rows, and leaves nothing",
  needs("ulimit"),
  async () => {
    const dir = folder(
      all(
        Array.from({ length: 41 }, (_, n) => `in/${n}.jpg`),
        A,
      ),
    );
    const via = ["sh", "-c", 'trap "" XFSZ; ulimit -f 64; exec "$@"', "sh"];
    const { code, summary, stderr } = await dir.start(["in", "out", "--tar", 40, "--json"], { via })
      .ended;
    assert.deepEqual([code, summary.failed, summary.done], [1, 40, 1]);
    assert.match(stderr, /cannot write 00000\.tar/);
    assert.deepEqual(dir.list("out"), ["00001.jsonl", "00001.tar"]);
  },
);
