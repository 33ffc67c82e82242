// The loop that users of sharp write to keep a JPEG under a size: resize once, then lower the
// quality in steps of 5 until it fits.
// Usage: node cap-script.js <input> <output> <size> <bytes>
import { readdirSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { availableParallelism } from "node:os";
import { join } from "node:path";

const sharp = createRequire(import.meta.url)("sharp");
sharp.cache(false);
sharp.concurrency(1);

const [input, output, ...numbers] = process.argv.slice(2);
const [size, bytes] = numbers.map(Number);
const queue = readdirSync(input).values();

async function lane() {
  for (const file of queue) {
    const { data, info } = await sharp(join(input, file))
      .autoOrient()
      .resize(size, size, { fit: "inside", withoutEnlargement: true })
      .raw()
      .toBuffer({ resolveWithObject: true });
    for (let quality = 80; quality > 0; quality -= 5) {
      const jpeg = await sharp(data, { raw: info }).jpeg({ quality }).toBuffer();
      if (jpeg.length > bytes) continue;
      writeFileSync(join(output, file), jpeg);
      break;
    }
  }
}

await Promise.all(Array.from({ length: availableParallelism() + 1 }, lane));
