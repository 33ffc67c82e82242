import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { test } from "node:test";
import { all, folder } from "../helpers/command.js";
import { jpeg, manyJpegs } from "../helpers/pictures.js";

const A = await jpeg(600, 400);

test("runs at the same time, even with different options, do not corrupt each other", async () => {
  const dir = folder(await manyJpegs(60));
  const runs = await Promise.all([50, 50, 70].map((size) => dir.run("in", "out", "-s", size)));
  assert.deepEqual(
    runs.map(({ code }) => code),
    [0, 0, 0],
  );
  assert.equal((await dir.run("in", "out", "-s", 50)).code, 0);
  await dir.run("in", "clean", "-s", 50);
  assert.deepEqual(dir.tree("out"), dir.tree("clean"));
});

test("three shards at once make what one run makes, and prune only their own", async () => {
  const dir = folder({ ...(await manyJpegs(45)), ...all(["in/x.jpg", "in/x.png", "in/x.gif"], A) });
  const flags = ["-f", "webp", "--manifest", "--placeholder", "--prune"];
  await dir.run("in", "one", ...flags);
  const shards = await Promise.all(
    [1, 2, 3].map((index) => dir.run("in", "out", ...flags, "--shard", `${index}/3`)),
  );
  assert.equal(
    shards.reduce((sum, { summary }) => sum + summary.done, 0),
    48,
  );
  assert.equal((await dir.run("in", "out", ...flags)).summary.fresh, 48);
  assert.deepEqual(dir.tree("out"), dir.tree("one"));

  const gone = shards[0].files.find(({ source }) => !source.startsWith("x"));
  rmSync(dir.path("in", gone.source));
  assert.deepEqual((await dir.run("in", "out", ...flags, "--shard", "2/3")).summary.pruned, []);
  assert.deepEqual((await dir.run("in", "out", ...flags, "--shard", "1/3")).summary.pruned, [
    gone.outputs[0].path,
  ]);
});
