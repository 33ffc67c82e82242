// What limits the speed-up on many cores: measured on the cores that there are, and predicted for more.
// Usage: node bench/cores.js <folder of camera JPEGs> [count] (needs Linux and GNU time)
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { hardware, median, printTable, scratchFolder, THUMBS, timed } from "./measure.js";
import { photosIn } from "./photos.js";
import { build, camera } from "./workloads.js";

/** Enough for a worker's decoder to be compiled. */
const WARM_COUNT = 100;
const PREDICTED_COUNT = 5000;
const photos = photosIn(process.argv[2]);
const count = Number(process.argv[3] ?? PREDICTED_COUNT);
const scratch = scratchFolder();
const [output, probe, report] = ["out", "probe.cjs", "report"].map((name) => join(scratch, name));
writeFileSync(
  probe,
  `const fs = require("node:fs");
  process.on("exit", () => fs.writeFileSync(${JSON.stringify(report)}, fs.readFileSync("/proc/thread-self/schedstat")));`,
);

async function measure(cores, files, turns) {
  const [node, bin] = THUMBS;
  const pinned = ["taskset", "-c", `0-${cores - 1}`];
  const argv = [...pinned, node, "-r", probe, bin, join(scratch, `${files}`), output];
  const runs = [];
  while (runs.length < turns) {
    rmSync(output, { recursive: true, force: true });
    const run = await timed({ argv });
    runs.push({ ...run, main: Number.parseInt(readFileSync(report, "utf8"), 10) / 1e9 });
  }
  const typical = (key) => [key, median(runs.map((run) => run[key]))];
  return { cores, ...Object.fromEntries(["seconds", "megabytes", "main"].map(typical)) };
}

for (const files of [1, WARM_COUNT, count])
  await build({ ...camera, count: files }, photos, join(scratch, `${files}`));
const all = availableParallelism();
const [single, warm] = [await measure(all, 1, 5), await measure(1, WARM_COUNT, 3)];
const runs = [];
for (let cores = 1; cores < 2 * all; cores *= 2)
  runs.push(await measure(Math.min(cores, all), count, cores < 4 ? 1 : 3));

const [first, last] = [runs[0], runs.at(-1)];
const serial = single.seconds;
const perPhoto = (first.seconds - warm.seconds) / (count - WARM_COUNT);
const perWorker = warm.seconds - WARM_COUNT * perPhoto - serial;
const mainPerPhoto = (last.main - single.main) / count;
const predicted = (cores) =>
  serial + perWorker + PREDICTED_COUNT * Math.max(perPhoto / cores, mainPerPhoto);

const ms = (seconds) => `${(1000 * seconds).toFixed(seconds < 0.1 ? 2 : 0)} ms`;
console.log(`${hardware()}; ${count} copies of ${photos.length} photos\n`);
printTable([
  ["cores", "seconds", "speed-up", "peak MB"],
  ...runs.map(({ cores, seconds, megabytes }) => [
    cores,
    seconds.toFixed(2),
    `${(first.seconds / seconds).toFixed(1)}x`,
    megabytes.toFixed(0),
  ]),
]);
console.log(`
The serial part, as a run of one photo: ${ms(serial)}
A photo: ${ms(perPhoto)}, and ${ms(mainPerPhoto)} of the main thread
A worker: ${ms(perWorker)}, and ${((last.megabytes - first.megabytes) / (all - 1)).toFixed(0)} MB`);
for (const cores of [4, 16, 64]) {
  const speedUp = (predicted(1) / predicted(cores)).toFixed(1);
  console.log(`By arithmetic, ${PREDICTED_COUNT} photos on ${cores} cores: ${speedUp}x`);
}
