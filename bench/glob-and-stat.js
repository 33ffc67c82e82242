// The least that a rerun could do. Usage: node glob-and-stat.js <input> <output>
import { statSync } from "node:fs";
import fastGlob from "fast-glob";

const [input, output] = process.argv.slice(2);
for (const path of fastGlob.sync("**/*.jpg", { cwd: input })) {
  statSync(`${input}/${path}`);
  statSync(`${output}/${path.replace(/\.jpg$/, "_thumb.jpg")}`);
}
