import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { folder, ROOT } from "./helpers/command.js";
import { assertCard, jpeg, png } from "./helpers/pictures.js";
import { needs } from "./helpers/platform.js";
import { toCsv, unpack } from "./helpers/shards.js";
import { serve } from "./helpers/web-server.js";

test("the recipes give what loaders expect", needs("tar"), async (t) => {
  const commandIn = (page, pattern) =>
    pattern.exec(readFileSync(join(ROOT, "docs", page), "utf8"))[1].split(" ");
  const fromTable = commandIn("datasets.md", /^thumbs (.*)/m);
  const fromFolder = commandIn("recipes.md", /^thumbs (raw .*?) --json/m);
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
