// Many random histories. Usage: node test/soak/histories.js [histories] [seed] [another checkout, built]
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { ROOT } from "../helpers/command.js";
import { checkHistories } from "../helpers/histories.js";

const [numRuns = 2000, seed = 1, checkout = ROOT] = process.argv.slice(2);
const dist = resolve(checkout, "dist");
const { thumbs } = await import(pathToFileURL(join(dist, "bundle/index.js")));
const cleanups = [];
const counts = await checkHistories(
  { after: (cleanup) => cleanups.push(cleanup) },
  { numRuns: Number(numRuns), seed: Number(seed), build: { thumbs, bin: join(dist, "bin.cjs") } },
);
for (const cleanup of cleanups) cleanup();
console.log(
  `${numRuns} histories: ${counts.clean} clean runs, ${counts.refused} refused, ${counts.killed} killed`,
);
