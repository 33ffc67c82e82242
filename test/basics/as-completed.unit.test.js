import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate } from "node:timers/promises";
import fc from "fast-check";
import { asCompleted } from "../../dist/src/basics/as-completed.js";
import { SEEDED } from "../helpers/command.js";

test("the loop keeps to its limit and yields every result once, however work interleaves", async () => {
  const completes = fc.asyncProperty(
    fc.array(fc.nat(5)),
    fc.integer({ min: 1, max: 5 }),
    async (delays, limit) => {
      const results = [];
      let taken = 0;
      const pause = async (turns) => {
        for (let turn = 0; turn < turns; turn++) await setImmediate();
      };
      async function* items() {
        for (const [index, delay] of delays.entries()) {
          await pause(delay % 2);
          assert.ok(++taken - results.length <= limit + 1);
          yield index;
        }
      }
      const work = (index) => pause(delays[index]).then(() => index);
      for await (const result of asCompleted(items(), () => limit, work, new AbortController()))
        results.push(result);
      assert.deepEqual(
        results.sort((a, b) => a - b),
        [...delays.keys()],
      );
    },
  );
  await fc.assert(completes, SEEDED);
});
