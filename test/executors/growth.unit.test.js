import assert from "node:assert/strict";
import { test } from "node:test";
import { growing } from "../../dist/src/executors/growth.js";

/** Four workers of three tasks each, of which `taken` have been handed over `ms` ago. */
function capacityAfter(t, { expected, taken = 0, ms = 0 }) {
  let now = 1000;
  t.mock.method(performance, "now", () => now);
  const threads = growing({ capacity: 12, run() {} }, 4, expected);
  for (let count = 0; count < taken; count++) threads.run();
  now += ms;
  return threads.capacity;
}

test("a few quick jobs are left to half of the workers", (t) => {
  assert.equal(capacityAfter(t, { expected: 20 }), 6);
  assert.equal(capacityAfter(t, { expected: 20, taken: 12, ms: 150 }), 6);
});

test("many jobs get every worker at once, and a few slow ones soon", (t) => {
  assert.equal(capacityAfter(t, { expected: 200 }), 12);
  assert.equal(capacityAfter(t, { expected: 20, taken: 6, ms: 200 }), 12);
});
