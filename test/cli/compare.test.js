import assert from "node:assert/strict";
import { mkdirSync, readdirSync } from "node:fs";
import { test } from "node:test";
import { all, folder } from "../helpers/command.js";
import { manyJpegs } from "../helpers/pictures.js";

test("bench times serial and pooled runs, and leaves nothing behind", async () => {
  const dir = folder(await manyJpegs(6));
  mkdirSync(dir.path("tmp"));
  const { code, events } = await dir.start(["bench", "in", "--json", "-j", 3], {
    env: all(["TMPDIR", "TEMP"], dir.path("tmp")),
  }).ended;
  assert.equal(code, 0);
  assert.deepEqual(
    events.map(({ workers, images, identical }) => [workers, images, identical]),
    [0, 1, 2, 3].map((workers) => [workers, 6, true]),
  );
  for (const { seconds, startSeconds, warmImagesPerSecond } of events)
    assert.ok(
      Math.abs(startSeconds + 6 / warmImagesPerSecond - seconds) < 1e-6,
      "the parts add up",
    );
  assert.deepEqual(
    [readdirSync(dir.path("tmp")), readdirSync(dir.root).sort()],
    [[], ["in", "tmp"]],
  );
  assert.match(
    (await dir.thumbs("bench", "in", "-j", 1)).stdout,
    /^1 worker +[\d.]+ +[\d.]+x +[\d.]+ +[\d.]+ +[\d.]+x █+$/m,
  );
});
