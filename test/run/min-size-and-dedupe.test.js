import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { thumbs } from "batch-thumbs";
import { Digests } from "../../dist/src/basics/digests.js";
import { folder, ROOT, until } from "../helpers/command.js";
import { assertCard, jpeg, png } from "../helpers/pictures.js";
import { toCsv, unpack, variant } from "../helpers/shards.js";
import { serve } from "../helpers/web-server.js";

const [A, B] = [await jpeg(), await jpeg(80, 80)];

test("--min-size skips by the short side, on a rerun too", async () => {
  const dir = folder({ "in/a.jpg": A, "in/tall.png": await png(79, 300) });
  const expected = { "a.jpg": "done", "tall.png": "TOO_SMALL" };
  const { code, outcomes } = await dir.run("in", "out", "--min-size", 80);
  assert.deepEqual([code, outcomes, dir.list("out")], [0, expected, ["a_thumb.jpg"]]);
  assert.equal((await dir.run("in", "out", "--min-size", 81)).summary.skipped, 2);
});

test("--dedupe keeps the first of a folder's copies, and hides no failure", async () => {
  const dir = folder({
    "in/a/1.jpg": A,
    "in/b/2.jpg": A,
    "in/b/3.jpg": variant(A, "x"),
    "in/c/4.jpg": "broken",
    "in/c/5.jpg": "broken",
  });
  const outcomes = (kept) => ({
    "a/1.jpg": kept,
    "b/2.jpg": "DUPLICATE",
    "b/3.jpg": kept,
    "c/4.jpg": "NOT_AN_IMAGE",
    "c/5.jpg": "NOT_AN_IMAGE",
  });
  assert.deepEqual((await dir.run("in", "out", "--dedupe")).outcomes, outcomes("done"));
  assert.deepEqual(dir.list("out"), ["a/1_thumb.jpg", "b/3_thumb.jpg"]);
  assert.deepEqual((await dir.run("in", "out", "--dedupe")).outcomes, outcomes("fresh"));

  await dir.run("in", "later");
  assert.deepEqual(
    (await dir.run("in", "later", "--dedupe", "--prune")).outcomes,
    outcomes("fresh"),
  );
  assert.deepEqual(dir.tree("later"), dir.tree("out"));
});

test("--dedupe keeps the first URL of a list, though it answers last", async (t) => {
  const late = (response) => until(() => site.requests.length === 3).then(() => response.end(A));
  const site = await serve(t, { "/1.jpg": late, "/2.jpg": A, "/3.jpg": B });
  const dir = folder();
  const fromList = ["/1.jpg", "/2.jpg", "/3.jpg"].map(site.url);
  const options = { fromList, output: dir.path("out"), dedupe: true };
  const { results } = await thumbs(options);
  assert.equal(
    results.find(({ error }) => error).error.message,
    `it has the bytes of ${fromList[0]}`,
  );
  assert.deepEqual(dir.list(`out/${site.dir}`), ["1_thumb.jpg", "3_thumb.jpg"]);
  const { summary } = await thumbs({ ...options, revalidate: false });
  assert.deepEqual([summary.fresh, summary.skipped, site.requests.length], [2, 1, 4]);
});

test("the set of digests keeps every row as it grows", () => {
  const digestOf = (row) => createHash("sha256").update(`${row}`).digest("hex");
  const digests = new Digests();
  for (let row = 0; row < 30_000; row++) {
    assert.equal(digests.rowOf(digestOf(row)), undefined);
    digests.add(digestOf(row), row);
  }
  for (let row = 0; row < 30_000; row++) assert.equal(digests.rowOf(digestOf(row)), row);
});

test("the recipes give what loaders expect", async (t) => {
  const page = readFileSync(join(ROOT, "docs/datasets.md"), "utf8");
  const [fromTable, fromFolder] = page.match(/(?<=^thumbs ).*/gm).map((line) => line.split(" "));
  const large = await jpeg(600, 400);
  const site = await serve(t, {
    "/a.jpg": large,
    "/copy.jpg": large,
    "/icon.jpg": await jpeg(32, 32),
  });
  const dir = folder({
    "captions.csv": toCsv(
      ["/a.jpg", "/copy.jpg", "/icon.jpg"].map((path) => [site.url(path), "a cat"]),
    ),
    "raw/cat/a.jpg": large,
    "raw/cat/copy.jpg": large,
    "raw/dog/b.png": await png(100, 150),
  });

  assert.equal((await dir.thumbs(...fromTable)).code, 0);
  assert.deepEqual(readdirSync(dir.path("shards")).sort(), ["00000.jsonl", "00000.tar"]);
  const members = unpack(dir.path("shards/00000.tar"));
  assert.deepEqual([Object.keys(members).length, `${members["000000000.txt"]}`], [3, "a cat"]);
  await assertCard(members["000000000.jpg"], "384x256");

  assert.equal((await dir.thumbs(...fromFolder)).code, 0);
  assert.deepEqual(readdirSync(dir.path("train")).sort(), ["cat", "dog"]);
  assert.deepEqual(dir.list("train"), ["cat/a_thumb.jpg", "dog/b_thumb.jpg"]);
  for (const name of dir.list("train")) await assertCard(dir.path("train", name), "224x224");
  assert.equal((await dir.run(...fromFolder)).summary.fresh, 2);
});
