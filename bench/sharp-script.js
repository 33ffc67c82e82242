// The baseline: the fastest plain script around sharp that we know.
// Usage: node sharp-script.js <input> <output> <sizes> [formats]
import { readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { availableParallelism } from "node:os";
import { join, parse } from "node:path";

const sharp = createRequire(import.meta.url)("sharp");
sharp.cache(false);
sharp.concurrency(1);

const [input, output, sizes, formats] = process.argv.slice(2);
const work = readdirSync(input).flatMap((file) =>
  sizes
    .split(",")
    .flatMap((size) =>
      (formats ?? parse(file).ext.slice(1)).split(",").map((ext) => ({ file, size, ext })),
    ),
);
const queue = work.values();

async function lane() {
  for (const { file, size, ext } of queue) {
    const width = Number.parseInt(size, 10);
    const animated = /\.(gif|webp)$/.test(file);
    await sharp(join(input, file), { animated, limitInputPixels: false })
      .autoOrient()
      .resize(width, size.endsWith("x") ? undefined : width, {
        fit: "inside",
        withoutEnlargement: true,
      })
      .toFile(join(output, `${parse(file).name}_${size}.${ext}`));
  }
}

await Promise.all(Array.from({ length: availableParallelism() + 1 }, lane));
