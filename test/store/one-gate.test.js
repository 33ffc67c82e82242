// Every way of writing a file keeps sources, other photos and edits.
import assert from "node:assert/strict";
import { statSync, utimesSync } from "node:fs";
import { test } from "node:test";
import { thumbsStream } from "batch-thumbs";
import { LocalStorage } from "../../dist/src/store/local/storage.js";
import { until } from "../helpers/command.js";
import { assertCard, CARD, card, jpeg } from "../helpers/pictures.js";
import { dated, place, rewriteJournal } from "../helpers/place.js";

const [A, B] = await Promise.all([90, 80].map((width) => jpeg(width, 40)));
const BY_SKU = { name: "{column:sku}.{ext}", fromList: "t.csv" };
const messageOf = ({ results }) => results.find(({ error }) => error)?.error.message;

test("--force keeps a photo that was taken at another time, whatever its size", async () => {
  const dir = place({
    "a.jpg": await dated("2024:06:15 10:00:00"),
    "b.jpg": await dated("2024:06:15 10:00:07"),
    "plain.jpg": A,
    "out/a_thumb.jpg": await dated("2024:06:15 10:00:07"),
  });
  const before = dir.tree(".");
  for (const [input, output] of [
    ["a.jpg", "b.jpg"],
    ["plain.jpg", "b.jpg"],
    ["a.jpg", "out"],
  ]) {
    const run = await dir.run(input, { output, force: true, size: "original" });
    assert.match(messageOf(run), /taken at another time/);
  }
  for (const [path, hash] of Object.entries(before)) assert.equal(dir.tree(".")[path], hash);
});

test("--force keeps the next photo of a burst, and replaces a conversion of the same photo", async () => {
  const [first, second] = await Promise.all(
    [1801, 1800].map((width) => dated("2024:06:15 10:00:00", width, 1200)),
  );
  const dir = place({ "a.jpg": first, "b.jpg": second });
  const options = { force: true, size: "original" };
  const { outcomes } = await dir.run("a.jpg", { ...options, output: "b.jpg" });
  assert.deepEqual([outcomes, dir.read("b.jpg")], [{ "a.jpg": "UNSAFE_OUTPUT" }, second]);
  for (const quality of [50, 60]) {
    const again = { ...options, output: "c.jpg", metadata: "details", quality };
    assert.equal((await dir.run("a.jpg", again)).done, 1);
  }
});

test("a refusal says only what is known of the file in the way", async () => {
  const dir = place({ "a.jpg": A, "cut.jpg": B.subarray(0, 100) });
  await dir.run("a.jpg", { output: "s.jpg", size: 50 });
  const second = await dir.run("a.jpg", { output: "s.jpg", size: 20 });
  assert.match(messageOf(second), /^s\.jpg exists, and thumbs has no record of making it/);
  const damaged = await dir.run("a.jpg", { output: "cut.jpg", force: true });
  assert.match(messageOf(damaged), /^cut\.jpg is a picture that thumbs cannot read/);
});

test("an earlier output that any row names is a source, and is not replaced", async () => {
  const others = Array.from({ length: 40 }, (_, n) => `b.jpg,other-${n}`);
  for (const [rows, options] of [
    [["out/1.jpg,1"], {}],
    [["a.jpg,1", ...others, "out/1.jpg,2"], {}],
    [["a.jpg,1", ...others, "out/1.jpg,2"], { exclude: "1.jpg" }],
    [["a.jpg,1", "out/1.jpg,2"], { include: "a.jpg", force: true }],
  ]) {
    const dir = place({ "a.jpg": A, "b.jpg": B, "t.csv": "url,sku\na.jpg,1" });
    await dir.run(".", BY_SKU);
    const before = dir.read("out/1.jpg");
    dir.write("t.csv", ["url,sku", ...rows].join("\n"));
    const run = await dir.run(".", { ...BY_SKU, size: "50%", serial: true, ...options });
    assert.match(messageOf(run), /sources are never replaced/);
    assert.deepEqual([run.failed, dir.read("out/1.jpg")], [1, before]);
  }
});

test("--force keeps a file of the user's that a list names and a filter leaves out", async () => {
  const dir = place({ "a.jpg": A, "out/a_thumb.jpg": B, "list.txt": "a.jpg\nout/a_thumb.jpg" });
  const { outcomes } = await dir.run(".", { fromList: "list.txt", include: "a.jpg", force: true });
  assert.deepEqual([outcomes, dir.read("out/a_thumb.jpg")], [{ "a.jpg": "UNSAFE_OUTPUT" }, B]);
});

test("a run that is stopped before its list ends replaces nothing", async () => {
  const dir = place({ "a.jpg": A, "b.jpg": B, "out/a_thumb.jpg": "mine" });
  const run = dir.start(["--from-list", "-", "out", "--force", "--serial", "--json"]);
  run.child.stdin.write("b.jpg\na.jpg\n");
  await until(() => run.files.length > 0);
  run.child.kill("SIGINT");
  await run.ended;
  assert.equal(`${dir.read("out/a_thumb.jpg")}`, "mine");
});

test("a local write or removal refuses a file that has changed since it was judged", async () => {
  const dir = place({ "out/old": "old", new: "new" });
  const storage = new LocalStorage(dir.path("out"));
  const judged = storage.stat("old");
  dir.write("out/old", "edited");
  const refusal = { code: "OUTPUT_EXISTS" };
  await assert.rejects(storage.put("old", dir.path("new"), judged), refusal);
  await assert.rejects(storage.put("old", dir.path("new"), undefined), refusal);
  await assert.rejects(storage.remove("old", judged), refusal);
  assert.equal(`${dir.read("out/old")}`, "edited");
  await storage.put("old", dir.path("new"), storage.stat("old"));
  assert.equal(`${dir.read("out/old")}`, "new");
});

test("with --keep-times, an older output from a backup is not fresh", async () => {
  const greys = (level) => card(64, 64, { colours: CARD.map(() => [level, level, level]) });
  for (const isOldJournal of [false, true]) {
    const dir = place({});
    const outputOf = async (level) => {
      dir.write("in/a.jpg", await greys(level).jpeg().toBuffer());
      utimesSync(dir.path("in/a.jpg"), 1e9, 1e9);
      await dir.run("in", { keepTimes: true });
      return dir.read("out/a_thumb.jpg");
    };
    const [older, newer] = [await outputOf(200), await outputOf(210)];
    assert.equal(older.length, newer.length);
    if (isOldJournal) await rewriteJournal(dir, (record) => delete record.output?.ctime);
    dir.write("out/a_thumb.jpg", older);
    utimesSync(dir.path("out/a_thumb.jpg"), 1e9, 1e9);
    assert.equal((await dir.run("in", { keepTimes: true })).done, 1);
    assert.deepEqual(dir.read("out/a_thumb.jpg"), newer);
    assert.equal(statSync(dir.path("out/a_thumb.jpg")).mtimeMs, 1e12);
    assert.equal((await dir.run("in", { keepTimes: true })).fresh, 1);
  }
});

test("a stopped run neither prunes nor writes its reports", async () => {
  const dir = place({ "in/a.jpg": A, "in/b.jpg": B, "in/gone.jpg": A });
  await dir.run("in");
  dir.remove("in/gone.jpg");
  const stop = new AbortController();
  const paths = { input: dir.path("in"), output: dir.path("out") };
  const options = { ...paths, prune: true, manifest: true, gallery: true, signal: stop.signal };
  const statuses = [];
  for await (const { status } of thumbsStream(options)) {
    statuses.push(status);
    stop.abort();
  }
  assert.equal(statuses[0], "fresh");
  assert.deepEqual(dir.list("out"), ["a_thumb.jpg", "b_thumb.jpg", "gone_thumb.jpg"]);
  await assertCard(dir.path("out/gone_thumb.jpg"), "90x40");
});

test("--force keeps an undated second photo that a shell's glob has named as the output", async () => {
  const first = await jpeg(600, 400);
  for (const second of [await jpeg(601, 400), await jpeg(300, 400)]) {
    for (const size of [256, "original"]) {
      const dir = place({ "a.jpg": first, "b.jpg": second, "other/b.jpg": second });
      const run = await dir.run("a.jpg", { output: "b.jpg", force: true, size });
      assert.match(messageOf(run), /not a smaller copy.*add an output folder/);
      assert.deepEqual(dir.read("b.jpg"), second);
      assert.equal((await dir.run("a.jpg", { output: "other/b.jpg", force: true, size })).done, 1);
    }
  }
});
