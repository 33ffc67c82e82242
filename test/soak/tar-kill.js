// Kills runs that write shards, at seeded moments. Usage: node test/soak/tar-kill.js [kills] [seed]
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { folder, until } from "../helpers/command.js";
import { jpeg } from "../helpers/pictures.js";
import { toCsv, variant } from "../helpers/shards.js";
import { serve } from "../helpers/web-server.js";

const [kills = 20, seed = 1] = process.argv.slice(2).map(Number);
const [ROWS, ROWS_PER_SHARD] = [300, 10];
const picture = await jpeg();
const rowOf = (url) => Number.parseInt(url.slice(1), 10);
/** Every fifth row is a copy of an earlier one. */
const contentOf = (row) => (row % 5 === 4 ? row >> 1 : row);
const cleanups = [];
const site = await serve({ after: (cleanup) => cleanups.push(cleanup) }, (url) =>
  rowOf(url) % 37 === 0 ? undefined : variant(picture, contentOf(rowOf(url))),
);
const rows = Array.from({ length: ROWS }, (_, row) => [site.url(`/${row}.jpg`), `row ${row}`]);
const dir = folder({ "t.csv": toCsv(rows) });
const start = (output, size) =>
  dir.start([
    ...["--from-list", "t.csv", output, "--tar", ROWS_PER_SHARD, "-s", size],
    ...["--dedupe", "--rate", 0, "--connections", 8, "--json"],
  ]);

// Changing the size makes runs replace shards as well as add them.
const SIZES = [64, 96];
const clean = new Map();
for (const size of SIZES) {
  await start(`clean-${size}`, size).ended;
  clean.set(size, dir.tree(`clean-${size}`));
}

const tree = () => (existsSync(dir.path("out")) ? dir.tree("out") : {});
/** Checks that no row is requested whose shard was finished. */
async function resume(size, stop) {
  const before = tree();
  site.requests.length = 0;
  const run = start("out", size);
  await stop?.(run);
  const { signal, stderr } = await run.ended;
  assert.doesNotMatch(stderr, /OUTPUT_EXISTS|^thumbs: /m);
  for (const { url } of site.requests) {
    const name = `${Math.floor(rowOf(url) / ROWS_PER_SHARD)}`.padStart(5, "0");
    const isFinished = [".tar", ".jsonl"].every(
      (end) => before[name + end] === clean.get(size)[name + end],
    );
    assert.ok(!isFinished, `${url} was requested again`);
  }
  // What a killed run had already sent must not be counted against the next.
  await until(
    () => new Promise((resolve) => site.server.getConnections((_, open) => resolve(open === 0))),
  );
  return signal;
}

const steps = fc.record({
  requests: fc.noBias(fc.integer({ min: 1, max: 120 })),
  milliseconds: fc.noBias(fc.nat(30)),
  size: fc.constantFrom(...SIZES),
});
let landed = 0;
for (const { requests, milliseconds, size } of fc.sample(steps, { seed, numRuns: kills * 10 })) {
  const signal = await resume(size, async ({ child }) => {
    await until(() => site.requests.length >= requests || child.exitCode !== null);
    await sleep(milliseconds);
    child.kill("SIGKILL");
  });
  for (const [name, hash] of Object.entries(tree()))
    assert.ok(
      SIZES.some((one) => clean.get(one)[name] === hash),
      `${name} is not whole`,
    );
  if (signal && ++landed === kills) break;
}

assert.equal(landed, kills);
await resume(SIZES[0]);
assert.deepEqual(tree(), clean.get(SIZES[0]));
for (const cleanup of cleanups) cleanup();
console.log(`${landed} kills; the shards are those of an unbroken run`);
