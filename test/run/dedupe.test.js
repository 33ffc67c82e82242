import assert from "node:assert/strict";
import { test } from "node:test";
import { thumbs } from "batch-thumbs";
import { folder, until } from "../helpers/command.js";
import { jpeg } from "../helpers/pictures.js";
import { variant } from "../helpers/shards.js";
import { serve } from "../helpers/web-server.js";

const [A, B] = [await jpeg(), await jpeg(80, 80)];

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
