// Fails on an import cycle, or an import against the layers' order. Types and import() count too.
import { readdirSync, readFileSync } from "node:fs";
import { posix, sep } from "node:path";

/** These files of image/ load no codec, so any layer above it may use them. */
const LIGHT = ["image/job.ts", "image/decoders/table.ts"];
const BASE = ["basics/", "plan/", ...LIGHT];
const TOP = [...BASE, "options/", "report/", "sources/", "executors/", "run/"];

/** What each folder may import besides itself. */
const LAYERS = {
  basics: [],
  plan: ["basics/"],
  options: ["basics/", "plan/"],
  image: ["basics/", "plan/", "sharp"],
  report: BASE,
  store: BASE,
  executors: [...BASE, "options/settings.ts", "image/render.ts", "image/decoders/idle-children.ts"],
  sources: [...BASE, "report/results.ts"],
  sinks: [...BASE, "report/", "sources/", "store/", "image/placeholder.ts"],
  run: [...TOP, "sinks/", "store/", "image/lettering.ts"],
  library: TOP,
  site: [...TOP, "store/", "image/original.ts"],
  vite: [...TOP, "index.ts"],
  cli: [...TOP, "site/"],
  "index.ts": [...TOP, "library/"],
};

const IMPORT = /(?:\bfrom |\bimport[ (])\s*"(\.{1,2}\/[^"]+\.ts|sharp)"/g;

const [folder = "src"] = process.argv.slice(2);
const cleared = new Set();
const faults = [];

function visit(file, way) {
  if (way.includes(file))
    faults.push(`cycle: ${[...way.slice(way.indexOf(file)), file].join(" → ")}`);
  if (way.includes(file) || cleared.has(file)) return;
  const [layer] = file.split("/");
  for (const [, name] of readFileSync(`${folder}/${file}`, "utf8").matchAll(IMPORT)) {
    const target = name === "sharp" ? name : posix.join(posix.dirname(file), name);
    if (![`${layer}/`, ...LAYERS[layer]].some((start) => target.startsWith(start)))
      faults.push(`${file} may not import ${target}; see docs/architecture.md`);
    if (name !== "sharp") visit(target, [...way, file]);
  }
  cleared.add(file);
}

for (const name of readdirSync(folder, { recursive: true }))
  if (name.endsWith(".ts")) visit(name.replaceAll(sep, "/"), []);
for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
