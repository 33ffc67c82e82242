// Kills the CLI at seeded random moments. Usage: npm run soak -- [kills] [seed]
import assert from "node:assert/strict";
import { readdirSync, renameSync, rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { fixture, folder } from "../helpers/command.js";
import { jpeg, manyJpegs, png } from "../helpers/pictures.js";

const [kills = 100, seed = 1] = process.argv.slice(2).map(Number);
const dir = folder({
  ...(await manyJpegs(150)),
  "in/phone.heic": fixture("formats/card.heic"),
  "second/own/a.jpg": await jpeg(500, 300),
  "second/own/b.png": await png(300, 500),
});
const flags = (size) => ["-s", size, "-f", "jpeg,webp", "--manifest", "--prune"];

let isRenamed = false;
function rename() {
  const names = isRenamed ? ["renamed", "d2"] : ["d2", "renamed"];
  renameSync(...names.map((name) => dir.path("in", name)));
  isRenamed = !isRenamed;
}

// Changing the size makes runs replace outputs as well as add them.
const SIZES = [64, 96];
let milliseconds = 0;
const clean = [];
for (const _ of ["as it is", "renamed"]) {
  for (const size of SIZES) {
    const output = `clean-${clean.length}`;
    await dir.run("second", output, ...flags(size));
    const manifest = dir.tree(output);
    const start = performance.now();
    await dir.run("in", output, ...flags(size));
    milliseconds = performance.now() - start;
    clean.push(dir.tree(output), manifest);
  }
  rename();
}

const steps = fc.record({
  percent: fc.noBias(fc.nat(100)),
  size: fc.constantFrom(...SIZES),
  event: fc.noBias(fc.nat(9)),
});
for (const input of ["second", "in"]) await dir.run(input, "out", ...flags(SIZES[0]));
let landed = 0;
for (const { percent, size, event } of fc.sample(steps, { seed, numRuns: kills * 10 })) {
  if (event === 0)
    for (const name of ["d0", "d1"])
      rmSync(dir.path("out", name), { recursive: true, force: true });
  if (event === 1) rename();
  const run = dir.start([event >= 8 ? "second" : "in", "out", ...flags(size)]);
  await Promise.race([sleep((milliseconds * percent) / 100), run.ended]);
  run.child.kill("SIGKILL");
  const { code, signal, stderr } = await run.ended;
  assert.ok(signal || code === 0, stderr);
  const tree = dir.tree("out");
  for (const [path, hash] of Object.entries(tree))
    assert.ok(
      clean.some((one) => one[path] === hash),
      `${path} is not a whole output`,
    );
  assert.ok(tree["own/a_thumb.webp"] && tree["phone_thumb.webp"], "an input lost an output");
  if (signal && ++landed === kills) break;
}

assert.equal(landed, kills);
if (isRenamed) rename();
for (const input of ["second", "in"])
  assert.equal((await dir.run(input, "out", ...flags(SIZES[0]))).code, 0);
assert.deepEqual(dir.tree("out"), clean[0]);
assert.deepEqual(
  readdirSync(dir.path("out/.thumbs")).filter((name) => !name.startsWith("journal-")),
  [],
);
console.log(`${landed} kills; the final tree is that of a clean run`);
