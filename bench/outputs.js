import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { median, pixelsOf, psnrAgainstFull } from "./measure.js";

const SCORED_SOURCES = 10;
/** What the reference decoder reads whole. */
const HAS_REFERENCE = /\.(jpg|png|webp|tif)$/;

/** Checks that every output is there and is a picture of the right size, and scores the first few. */
export async function inspect(tool, { files, output, size, formats = "", isScored = true }) {
  const variants = size.split(",").length * formats.split(",").length;
  const made = readdirSync(output)
    .filter((name) => !name.startsWith("."))
    .sort()
    .map((name) => join(output, name));
  if (made.length !== files.length * variants) {
    throw new Error(`${tool} made ${made.length} of ${files.length * variants} outputs`);
  }
  const unchecked = made.values();
  const check = async () => {
    for (const path of unchecked) {
      const { width, height } = (await pixelsOf(path)).info;
      if (variants === 1 && Math.max(width, height) !== Number(size))
        throw new Error(`${tool}: ${path} is ${width}×${height}`);
    }
  };
  await Promise.all([check(), check(), check()]);
  const scores = [];
  if (isScored && files.every((file) => HAS_REFERENCE.test(file))) {
    for (const [index, path] of made.slice(0, SCORED_SOURCES * variants).entries()) {
      scores.push(await psnrAgainstFull(files[Math.floor(index / variants)], path));
    }
  }
  return { bytes: made.reduce((sum, path) => sum + statSync(path).size, 0), psnr: median(scores) };
}
