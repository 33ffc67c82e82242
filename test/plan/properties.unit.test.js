import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate } from "node:timers/promises";
import fc from "fast-check";
import { asCompleted } from "../../dist/src/basics/as-completed.js";
import { shardOf } from "../../dist/src/basics/hash.js";
import { contentHasher, trustedTime } from "../../dist/src/basics/stamp.js";
import { Budget } from "../../dist/src/executors/budget.js";
import { toSettings } from "../../dist/src/options/settings.js";
import { LONGEST_SIDE } from "../../dist/src/plan/formats.js";
import { layOut } from "../../dist/src/plan/geometry.js";
import { planner } from "../../dist/src/plan/targets.js";
import { SEEDED } from "../helpers/command.js";

test("a layout keeps its shape, its box and its format's limit, and is never upscaled", () => {
  const side = fc.integer({ min: 1, max: 70000 });
  const format = fc.constantFrom(...Object.keys(LONGEST_SIDE));
  const fits = fc.property(
    side,
    side,
    side,
    fc.option(side, { nil: undefined }),
    format,
    (w, h, width, height, format) => {
      const layout = layOut(
        { width: w, height: h },
        { width, height, format, fit: "inside", enlarge: false },
      );
      assert.ok(layout.width >= 1 && layout.width <= Math.min(w, width, LONGEST_SIDE[format]));
      assert.ok(
        layout.height >= 1 && layout.height <= Math.min(h, height ?? h, LONGEST_SIDE[format]),
      );
      assert.ok(
        Math.abs(layout.width - w / layout.shrink) <= 1 &&
          Math.abs(layout.height - h / layout.shrink) <= 1,
      );
      assert.ok(
        [w, width, LONGEST_SIDE[format]].includes(layout.width) ||
          [height, LONGEST_SIDE[format]].includes(layout.height),
      );
    },
  );
  fc.assert(fits, SEEDED);
});

test("no two sources share an output, in any order and on any file system", () => {
  const name = fc
    .tuple(
      fc.constantFrom("a", "A", "a.png", "a.JPG", "\u00e9", "e\u0301"),
      fc.constantFrom("jpg", "JPG", "jpeg", "png", "webp", "heic", "svg"),
    )
    .map((parts) => parts.join("."));
  const formats = fc.uniqueArray(fc.constantFrom("auto", "jpeg", "webp", "png"), { minLength: 1 });
  const folds = fc.constantFrom(
    (path) => path,
    (path) => path.toLowerCase(),
    (path) => path.normalize().toLowerCase(),
  );
  const distinct = fc.property(
    fc.uniqueArray(name, { size: "medium", maxLength: 15 }),
    formats,
    folds,
    (files, format, fold) => {
      const plan = (siblings) => {
        const targetsOf = planner(toSettings({ format }).presets, "", fold);
        return files.map((file) =>
          targetsOf({ id: file, name: file, siblings }).map(({ pattern }) => pattern),
        );
      };
      const paths = plan(files).flatMap((own) => [...new Set(own.map(fold))]);
      assert.equal(new Set(paths).size, paths.length);
      assert.deepEqual(plan(files.toReversed()), plan(files));
    },
  );
  fc.assert(distinct, SEEDED);
});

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

test("a content hash depends on every byte, and not on how they are split", () => {
  const hash = (...pieces) => {
    const hasher = contentHasher();
    for (const piece of pieces) hasher.update(piece);
    return hasher.digest();
  };
  const holds = fc.property(
    fc.uint8Array({ minLength: 1, maxLength: 300, size: "max" }),
    fc.nat(),
    (bytes, place) => {
      const at = place % bytes.length;
      assert.equal(hash(bytes.subarray(0, at), bytes.subarray(at)), hash(bytes));
      assert.notEqual(hash(bytes.with(at, bytes[at] ^ 1)), hash(bytes));
    },
  );
  fc.assert(holds, SEEDED);
});

test("an mtime within a clock tick of the read is not trusted", () => {
  assert.deepEqual(
    [trustedTime(5000.5, 5005), trustedTime(5000.5, 5100), trustedTime(5000, 6500)],
    [-1, 5000.5, -1],
  );
});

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

test("the memory budget is never overspent, and what exceeds it runs alone", async () => {
  const holds = fc.asyncProperty(fc.array(fc.integer({ min: 1, max: 150 })), async (amounts) => {
    const budget = new Budget(100);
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
