// Times whole processes in turns.
// Usage: npm run bench -- <photos> [--only camera,png] [--seconds 7] [--tools "Pillow,OpenCV"]
//          [--count 20] [--set all|tuning|held-out] [--media <folder>] [--chart file.svg]
//          [--keep rows.json]
// A tool is run again until it has had --seconds on the row. --keep saves each row as it ends, and
// adds the rows that the file already has to the table and the chart.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { chart } from "./chart.js";
import {
  hardware,
  here,
  isInstalled,
  median,
  printTable,
  scratchFolder,
  timed,
} from "./measure.js";
import { inspect } from "./outputs.js";
import { photosIn } from "./photos.js";
import { detailLines, HEADINGS, tableRow } from "./table.js";
import { TOOLS } from "./tools.js";
import { build, WORKLOADS } from "./workloads.js";

const MAX_RUNS = 9;
/** A peer this much slower than the fastest one is timed once, unless it is the sharp script. */
const FAR_BEHIND = 1.15;

const text = { type: "string" };
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    only: text,
    seconds: { ...text, default: "7" },
    tools: text,
    count: text,
    set: text,
    media: text,
    chart: text,
    keep: text,
  },
});
const photos = photosIn(positionals[0], values.set);
const media = resolve(values.media ?? join(positionals[0], ".."));
const scratch = scratchFolder();

const workloads = { ...WORKLOADS };
for (const file of existsSync(here("rows")) ? readdirSync(here("rows")).sort() : []) {
  Object.assign(workloads, (await import(`./rows/${file}`)).WORKLOADS);
}
const names = values.only?.split(",") ?? Object.keys(workloads);
for (const name of names.filter((name) => !workloads[name])) {
  throw new Error(`no workload ${name}; there are ${Object.keys(workloads).join(", ")}`);
}

function peersOf({ peers, tools: own = {} }) {
  return (values.tools?.split(",") ?? peers ?? Object.keys(own)).filter((name) => {
    const isThere = (own[name] ?? TOOLS[name])?.isInstalled();
    if (!isThere) console.error(`  left out ${name}: not installed`);
    return isThere;
  });
}

function isWorthAnotherRun({ tool, runs }, results) {
  if (runs.length === 0) return true;
  if (runs.reduce((sum, { seconds }) => sum + seconds, 0) > Number(values.seconds)) return false;
  const fastestPeer = Math.min(...results.slice(1).map(({ runs }) => runs[0].seconds));
  return ["thumbs", "sharp script"].includes(tool) || runs[0].seconds < FAR_BEHIND * fastestPeer;
}

/** Gives thumbs' result and then each peer's, or nothing if there are no sources to be had. */
async function measure(workload) {
  const [input, output] = [join(scratch, "in"), join(scratch, "out")];
  rmSync(input, { recursive: true, force: true });
  mkdirSync(input);
  const files = await (workload.build?.({ count: workload.count, photos, media, folder: input }) ??
    build(workload, photos, input));
  if (files.length === 0) return undefined;
  const ext = workload.formats ?? workload.ext;
  const job = { size: "256", ...workload, ext, input, output, files, scratch };
  const tools = { ...TOOLS, ...workload.tools };
  const results = ["thumbs", ...peersOf(workload)].map((tool) => ({ tool, runs: [] }));
  for (let run = 0; run < MAX_RUNS; run++) {
    for (const result of results) {
      if (!isWorthAnotherRun(result, results)) continue;
      rmSync(output, { recursive: true, force: true });
      mkdirSync(output);
      const tool = tools[result.tool];
      result.runs.push(await (tool.time?.(job) ?? timed(...tool.commands(job))));
      if (run === 0) Object.assign(result, await (workload.inspect ?? inspect)(result.tool, job));
    }
  }
  return results.map(({ runs, ...rest }) => ({
    ...rest,
    seconds: median(runs.map(({ seconds }) => seconds)),
    megabytes: Math.max(...runs.map(({ megabytes }) => megabytes)),
  }));
}

console.log(`${hardware()}; ${photos.length} photos\n`);
const kept =
  values.keep && existsSync(values.keep) && JSON.parse(readFileSync(values.keep, "utf8"));
const rows = kept || {};
for (const name of names) {
  const workload = { ...workloads[name], count: Number(values.count ?? workloads[name].count) };
  const missing = [workload.needs ?? []].flat().find((program) => !isInstalled(program, "-h"));
  console.error(
    missing
      ? `left out ${name}: it needs ${missing}`
      : `timing ${name}, at ${Math.round(process.uptime())} s`,
  );
  if (missing) continue;
  try {
    const results = await measure(workload);
    if (results) rows[name] = { title: workload.title, results };
    if (values.keep) writeFileSync(values.keep, JSON.stringify(rows));
    console.error(results ? detailLines(rows[name]).join("\n") : `  no sources in ${media}`);
  } catch (error) {
    // The other rows are still worth their minutes.
    console.error(`  ${name} failed: ${error.message}`);
    process.exitCode = 1;
  }
}
const measured = Object.keys(workloads).flatMap((name) => rows[name] ?? []);
printTable([HEADINGS, ...measured.map(tableRow)]);
if (values.chart) writeFileSync(values.chart, chart(measured));
