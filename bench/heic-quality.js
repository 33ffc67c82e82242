// HEIC's pixels by default, before any lossy encoding, against those of `--decode full`.
// Usage: node bench/heic-quality.js <folder of HEICs>
import { join } from "node:path";
import { thumbs } from "batch-thumbs";
import { median, pixelsOf, printTable, psnr, scratchFolder } from "./measure.js";

const SIZES = [256, 800, 1600];
const scratch = scratchFolder();
const run = async (decode) => {
  const output = join(scratch, decode);
  const { results } = await thumbs({
    input: process.argv[2],
    output,
    size: SIZES,
    format: "png",
    decode,
  });
  return new Map(
    results.map(({ source, outputs }) => [source, outputs.map(({ path }) => join(output, path))]),
  );
};
const [reduced, full] = [await run("reduced"), await run("full")];

const rows = [["size", "photos", "median dB", "worst dB"]];
for (const [index, size] of SIZES.entries()) {
  const scores = [];
  for (const [source, paths] of reduced) {
    const [ours, exact] = [await pixelsOf(paths[index]), await pixelsOf(full.get(source)[index])];
    scores.push(psnr(ours.data, exact.data));
  }
  rows.push([size, scores.length, median(scores).toFixed(1), Math.min(...scores).toFixed(1)]);
}
printTable(rows);
