// eleventy-img as its documentation shows it.
// Usage: node eleventy-script.js <folder it is installed in> <input> <output> <sizes> [AVIF effort]
import { readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

const [installed, input, outputDir, sizes, effort] = process.argv.slice(2);
const Image = createRequire(join(installed, "package.json"))("@11ty/eleventy-img");

const options = {
  outputDir,
  widths: sizes.split(",").map((size) => Number.parseInt(size, 10)),
  formats: ["avif", "webp", "jpeg"],
  sharpAvifOptions: effort ? { effort: Number(effort) } : {},
};
await Promise.all(readdirSync(input).map((file) => Image(join(input, file), options)));
