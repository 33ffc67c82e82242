import assert from "node:assert/strict";
import { test } from "node:test";
import { shardOf } from "../../dist/src/basics/hash.js";

test("shards are even, and never change", () => {
  const counts = [0, 0, 0, 0];
  for (let index = 0; index < 4000; index++) counts[shardOf(`d/${index}.jpg`, 4) - 1]++;
  assert.ok(
    counts.every((count) => count > 900),
    `${counts}`,
  );
  assert.equal(shardOf("trip/a.jpg", 1000), 669);
  assert.equal(shardOf("\u00e9.jpg", 1000), shardOf("e\u0301.jpg", 1000));
});
