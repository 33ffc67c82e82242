// The reduced decoder's pixels, before any lossy encoding, against a full decode with Lanczos 3.
// Usage: npm run bench:quality -- <photos>
import { join } from "node:path";
import { thumbs } from "batch-thumbs";
import sharp from "sharp";
import { median, printTable, psnrAgainstFull, scratchFolder } from "./measure.js";
import { photosIn } from "./photos.js";

const output = scratchFolder();
const rows = [["size", "photos", "thumbs median", "thumbs worst", "sharp median", "sharp worst"]];
for (const size of [256, 400, 800]) {
  for (const set of ["tuning", "held-out"]) {
    const [ours, theirs] = [[], []];
    const photos = photosIn(process.argv[2], set);
    for (const input of photos) {
      const { path, width, height } = (await thumbs({ input, output, size, format: "png" }))
        .results[0].outputs[0];
      ours.push(await psnrAgainstFull(input, join(output, path)));
      const plain = await sharp(input)
        .autoOrient()
        .resize(width, height, { fit: "fill" })
        .png()
        .toBuffer();
      theirs.push(await psnrAgainstFull(input, plain));
    }
    const figures = [ours, theirs].flatMap((scores) => [median(scores), Math.min(...scores)]);
    rows.push([size, `${photos.length} ${set}`, ...figures.map((score) => score.toFixed(1))]);
  }
}
printTable(rows);
