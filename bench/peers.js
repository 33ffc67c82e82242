// Times whole processes in turns.
// Usage: npm run bench -- <photos> [--only camera,png] [--set all|tuning|held-out] [--rounds 3]
//                                  [--tools "sharp script"] [--chart file.svg]
import { mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { chart } from "./chart.js";
import {
  hardware,
  isInstalled,
  median,
  pixelsOf,
  printTable,
  psnrAgainstFull,
  scratchFolder,
  timed,
} from "./measure.js";
import { photosIn } from "./photos.js";
import { TOOLS } from "./tools.js";
import { build, WORKLOADS } from "./workloads.js";

const text = { type: "string" };
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { only: text, set: text, rounds: { ...text, default: "3" }, tools: text, chart: text },
});
const photos = photosIn(positionals[0], values.set);
const scratch = scratchFolder();
const SCORED_OUTPUTS = 10;

/** Checks that every output is there and is a picture, and scores the first few. */
async function inspect(tool, { files, output, size, formats = "", ext }, sourceExt) {
  const variants = size.split(",").length * formats.split(",").length;
  const made = readdirSync(output)
    .filter((name) => !name.startsWith("."))
    .sort();
  if (made.length !== files.length * variants) {
    throw new Error(`${tool} made ${made.length} of ${files.length * variants} outputs`);
  }
  for (const name of made) {
    const { width, height } = (await pixelsOf(join(output, name))).info;
    if (variants === 1 && Math.max(width, height) !== Number(size))
      throw new Error(`${tool}: ${name} is ${width}×${height}`);
  }
  const scores = [];
  for (const [index, name] of made.slice(0, SCORED_OUTPUTS * variants).entries()) {
    // The reference decoder reads neither HEIC nor, here, later frames.
    if (sourceExt !== "heic" && ext !== "gif")
      scores.push(await psnrAgainstFull(files[Math.floor(index / variants)], join(output, name)));
  }
  return {
    bytes: made.reduce((sum, name) => sum + statSync(join(output, name)).size, 0),
    psnr: median(scores),
  };
}

async function measure(workload) {
  const { size = "256", formats, hasProfile, only = values.tools?.split(",") } = workload;
  const [input, output] = [join(scratch, "in"), join(scratch, "out")];
  rmSync(input, { recursive: true, force: true });
  const files = await build(workload, photos, input);
  const job = { input, output, files, size, formats, hasProfile, ext: formats ?? workload.ext };
  const tools = Object.keys(TOOLS).filter(
    (name) => !TOOLS[name].isMissing && (name === "thumbs" || !only || only.includes(name)),
  );
  const results = tools.map((tool) => ({ tool, runs: [] }));
  for (let round = 0; round < (workload.rounds ?? Number(values.rounds)); round++) {
    for (const result of results) {
      // A further tool that is well behind on a long workload is timed once.
      const [ours, theirs] = [results[0].runs[0], result.runs[0]];
      if (theirs?.seconds > Math.max(2, 1.15 * ours?.seconds) && result !== results[1]) continue;
      rmSync(output, { recursive: true, force: true });
      mkdirSync(output);
      result.runs.push(await timed(...TOOLS[result.tool].commands(job)));
      if (round === 0) Object.assign(result, await inspect(result.tool, job, workload.ext));
    }
  }
  return results.map(({ runs, ...rest }) => ({
    ...rest,
    seconds: median(runs.map(({ seconds }) => seconds)),
    megabytes: Math.max(...runs.map(({ megabytes }) => megabytes)),
  }));
}

console.log(`${hardware()}; ${photos.length} photos\n`);
const figure = (value, digits) => (Number.isFinite(value) ? value.toFixed(digits) : "");
const rows = [
  ["workload", "tool", "seconds", "thumbs' speed", "target", "peak MB", "output kB", "PSNR"],
];
const bars = [];
for (const name of values.only?.split(",") ?? Object.keys(WORKLOADS)) {
  const workload = WORKLOADS[name];
  if (!workload)
    throw new Error(`no workload ${name}; there are ${Object.keys(WORKLOADS).join(", ")}`);
  if (workload.needs && !isInstalled(workload.needs, "-h")) {
    console.error(`left out ${name}: it needs ${workload.needs}`);
    continue;
  }
  console.error(`timing ${name}`);
  const results = await measure(workload);
  for (const [index, { tool, seconds, megabytes, bytes, psnr }] of results.entries()) {
    const speed = index > 0 ? `${(seconds / results[0].seconds).toFixed(2)}x` : "";
    const target =
      tool === "sharp script" && workload.target ? `${workload.target.toFixed(2)}x` : "";
    rows.push([
      index ? "" : workload.title,
      tool,
      seconds.toFixed(2),
      speed,
      target,
      figure(megabytes, 0),
      figure(bytes / 1000, 0),
      figure(psnr, 1),
    ]);
  }
  console.error(rows.slice(-results.length).join("\n"));
  bars.push({ title: workload.title, results });
}
printTable(rows);
if (values.chart) writeFileSync(values.chart, chart(bars));
