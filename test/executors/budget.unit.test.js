import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate } from "node:timers/promises";
import fc from "fast-check";
import { MemoryBudget } from "../../dist/src/executors/budget.js";
import { SEEDED } from "../helpers/command.js";

test("the memory budget is never overspent, and what exceeds it runs alone", async () => {
  const holds = fc.asyncProperty(fc.array(fc.integer({ min: 1, max: 150 })), async (amounts) => {
    const budget = new MemoryBudget(100);
    const running = new Map();
    const spend = (amount, index) =>
      budget.spend(amount, async () => {
        running.set(index, amount);
        assert.ok(running.size === 1 || [...running.values()].reduce((a, b) => a + b) <= 100);
        await setImmediate();
        running.delete(index);
      });
    await Promise.all(amounts.map(spend));
  });
  await fc.assert(holds, SEEDED);
});
