// fixtures/journal-v2 is what commit 3c7434c wrote, from fixtures/jpeg/420.jpg and 444.jpg at -s 24.
import assert from "node:assert/strict";
import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { thumbs } from "batch-thumbs";
import { fixture, folder, ROOT } from "../helpers/command.js";

function released() {
  const dir = folder({
    "in/a.jpg": fixture("jpeg/420.jpg"),
    "in/sub/b.jpg": fixture("jpeg/444.jpg"),
  });
  cpSync(join(ROOT, "fixtures/journal-v2"), dir.root, { recursive: true });
  async function rerun(output, options) {
    const before = dir.tree(output);
    const { results } = await thumbs({ output: dir.path(output), size: 24, ...options });
    assert.deepEqual(dir.tree(output), before);
    return results.map(({ status, error }) => error?.message ?? status).sort();
  }
  return { dir, rerun, input: dir.path("in") };
}

test("a released folder is fresh, with its journal inside it or in a state folder", async () => {
  const { dir, rerun, input } = released();
  assert.deepEqual(await rerun("folder", { input, manifest: true }), ["fresh", "fresh"]);
  for (const _ of [1, 2])
    assert.deepEqual(await rerun("published", { input, stateDir: dir.path("state") }), [
      "fresh",
      "fresh",
    ]);
  assert.equal(readdirSync(dir.path("state")).length, 1);
});

test("released shards are fresh, with no request", async () => {
  const { dir, rerun, input } = released();
  assert.deepEqual(await rerun("classes", { input, tar: 2 }), ["fresh", "fresh"]);
  // Nothing listens at the list's address, so a request would fail its row.
  const list = { fromList: dir.path("list.csv"), tar: 2, retries: 0 };
  assert.deepEqual(await rerun("shards", list), [
    "fresh",
    "fresh",
    "the server answered 404 Not Found",
  ]);
});

test("released shards keep their pictures under a higher limit, though their links are dead", async () => {
  const { dir } = released();
  const list = { fromList: dir.path("list.csv"), tar: 2, retries: 0, maxBytes: 3e8 };
  const { summary } = await thumbs({ ...list, output: dir.path("shards"), size: 24 });
  assert.deepEqual([summary.fresh, summary.errors], [2, undefined]);
});

test("shards are written byte for byte as they were released", async () => {
  const { dir, input } = released();
  await thumbs({ input, output: dir.path("again"), size: 24, tar: 2 });
  assert.deepEqual(dir.tree("again"), dir.tree("classes"));
});
