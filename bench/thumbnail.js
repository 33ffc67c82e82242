// thumbnail() against plain sharp, as a server would call them: Buffers in, 20 at once, 256 px out.
// Usage: node bench/thumbnail.js <folder of camera JPEGs> [calls a turn] [calls for the memory test]
import { readFileSync } from "node:fs";
import { monitorEventLoopDelay } from "node:perf_hooks";
import sharp from "sharp";
import { thumbnail } from "../dist/bundle/index.js";
import { hardware, median, printTable } from "./measure.js";
import { photosIn } from "./photos.js";

const AT_ONCE = 20;
const CALLS_IN_CHILD = 2;
const TURNS = 3;
const [folder, calls = 200, soakCalls = 10_000] = process.argv.slice(2);
const photos = photosIn(folder).map((path) => readFileSync(path));

sharp.concurrency(1);
const TOOLS = {
  "thumbnail()": (photo) => thumbnail(photo, { size: 256 }),
  sharp: (photo) => sharp(photo).autoOrient().resize(256, 256, { fit: "inside" }).jpeg().toBuffer(),
};

async function measure(tool, count) {
  let next = 0;
  const lane = async () => {
    while (next < count) await tool(photos[next++ % photos.length]);
  };
  const delay = monitorEventLoopDelay({ resolution: 1 });
  const [start, before] = [performance.now(), process.cpuUsage()];
  delay.enable();
  await Promise.all(Array.from({ length: AT_ONCE }, lane));
  delay.disable();
  const { user, system } = process.cpuUsage(before);
  const rate = (1000 * count) / (performance.now() - start);
  return { rate, cpu: (user + system) / 1000 / count, stall: delay.max / 1e6 };
}

const turns = new Map(Object.keys(TOOLS).map((name) => [name, []]));
for (const tool of Object.values(TOOLS)) await measure(tool, 2 * AT_ONCE);
for (let turn = 0; turn < TURNS; turn++)
  for (const [name, tool] of Object.entries(TOOLS))
    turns.get(name).push(await measure(tool, Number(calls)));

const typical = (name, key) => median(turns.get(name).map((turn) => turn[key]));
console.log(`${hardware()}\n`);
printTable([
  ["", "photos a second", "against sharp", "CPU ms a photo", "longest stall, ms"],
  ...[...turns].map(([name, all]) => [
    name,
    typical(name, "rate").toFixed(1),
    `${(typical(name, "rate") / typical("sharp", "rate")).toFixed(2)}x`,
    typical(name, "cpu").toFixed(1),
    Math.max(...all.map(({ stall }) => stall)).toFixed(1),
  ]),
]);

// An SVG is drawn in a child process, so its bytes and its outputs travel in messages.
const svg = Buffer.from(
  `<svg xmlns="http://www.w3.org/2000/svg" width="2000" height="1500"><image width="2000" height="1500" href="data:image/jpeg;base64,${photos[0].toString("base64")}"/></svg>`,
);
const inChild = () => thumbnail(svg, { size: 2000, lossless: true });
const [{ bytes }] = (await inChild()).outputs;
// The first turn starts the child processes.
await measure(inChild, CALLS_IN_CHILD);
const { stall } = await measure(inChild, CALLS_IN_CHILD);
const megabytes = (count) => `${(count / 1e6).toFixed(1)} MB`;
console.log(
  `\nAn SVG of ${megabytes(svg.length)} to ${megabytes(bytes)} in a child process: longest stall ${stall.toFixed(1)} ms`,
);

const rows = [];
const step = Math.ceil(soakCalls / 10);
for (let done = step; step > 0 && rows.length < 10; done += step) {
  await measure(TOOLS["thumbnail()"], step);
  rows.push([done, Math.round(process.memoryUsage.rss() / 1e6)]);
}
if (rows.length > 0) {
  console.log();
  printTable([["calls", "resident MB"], ...rows]);
}
