// Kills the CLI at seeded random moments. Usage: npm run soak -- [kills] [seed]
import assert from "node:assert/strict";
import { readdirSync, rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { fixture, folder, manyJpegs } from "../helpers.js";

const [kills = 100, seed = 1] = process.argv.slice(2).map(Number);
const dir = folder({ ...(await manyJpegs(150)), "in/phone.heic": fixture("formats/card.heic") });
const flags = (size) => ["-s", size, "-f", "jpeg,webp", "--manifest", "--prune"];

// Changing the size makes runs replace outputs as well as add them.
const SIZES = [64, 96];
let milliseconds = 0;
const clean = [];
for (const size of SIZES) {
  const start = performance.now();
  await dir.run("in", `clean-${size}`, ...flags(size));
  milliseconds = performance.now() - start;
  clean.push(dir.tree(`clean-${size}`));
}

const steps = fc.record({
  percent: fc.noBias(fc.nat(100)),
  size: fc.constantFrom(...SIZES),
  wipes: fc.noBias(fc.nat(9)),
});
await dir.run("in", "out", ...flags(SIZES[0]));
let landed = 0;
for (const { percent, size, wipes } of fc.sample(steps, { seed, numRuns: kills * 10 })) {
  if (wipes === 0)
    for (const name of ["d0", "d1"])
      rmSync(dir.path("out", name), { recursive: true, force: true });
  const run = dir.start(["in", "out", ...flags(size)]);
  await Promise.race([sleep((milliseconds * percent) / 100), run.ended]);
  run.child.kill("SIGKILL");
  const { code, signal, stderr } = await run.ended;
  assert.ok(signal || code === 0, stderr);
  for (const [path, hash] of Object.entries(dir.tree("out"))) {
    assert.ok(
      clean.some((tree) => tree[path] === hash),
      `${path} is not a whole output`,
    );
  }
  if (signal && ++landed === kills) break;
}

assert.equal(landed, kills);
assert.equal((await dir.run("in", "out", ...flags(SIZES[0]))).code, 0);
assert.deepEqual(dir.tree("out"), clean[0]);
assert.deepEqual(
  readdirSync(dir.path("out/.thumbs")).filter((name) => !name.startsWith("journal-")),
  [],
);
console.log(`${landed} kills; the final tree is that of a clean run`);
