import assert from "node:assert/strict";
import { test } from "node:test";
import { Depth } from "../../dist/src/executors/depth.js";

test("a worker holds more tasks only while the storage is slow", () => {
  const depth = new Depth(3, 15);
  const after = (...jobs) => {
    for (let count = 0; count < 8; count++) depth.learnFrom(jobs[count % jobs.length]);
    return depth.tasks;
  };
  assert.equal(after({ ms: 40, readMs: 1 }), 3);
  assert.equal(after({ ms: 40, readMs: 1 }, { ms: 40, readMs: 30 }), 3);
  assert.ok(after({ ms: 60, readMs: 20 }) >= 6);
  assert.equal(after({ ms: 200, readMs: 250 }), 15);
  assert.equal(after({ ms: 40 }), 3);
});
