// The reduced decoder's pixels, before any lossy encoding, against a full decode with Lanczos 3.
// Usage: npm run bench:quality -- <photos>
import { join } from "node:path";
import { thumbs } from "batch-thumbs";
import sharp from "sharp";
import { median, printTable, psnrAgainstFull, scratchFolder } from "./measure.js";
import { photosIn } from "./photos.js";

const [sources, output] = [scratchFolder(), scratchFolder()];

/** The photos as a data set has them. */
const shrunk = (photos, side) =>
  Promise.all(
    photos.map(async (photo, index) => {
      const path = join(sources, `${side}-${index}.jpg`);
      await sharp(photo, { autoOrient: true })
        .resize(side, side, { fit: "inside" })
        .jpeg({ quality: 90 })
        .toFile(path);
      return path;
    }),
  );

async function score(size, photos, label) {
  const [ours, theirs] = [[], []];
  for (const input of photos) {
    const { results } = await thumbs({ input, output, size, format: "png" });
    const { path, width, height } = results[0].outputs[0];
    ours.push(await psnrAgainstFull(input, join(output, path)));
    const plain = sharp(input).autoOrient().resize(width, height, { fit: "fill" });
    theirs.push(await psnrAgainstFull(input, await plain.png().toBuffer()));
  }
  const figures = [ours, theirs].flatMap((scores) => [median(scores), Math.min(...scores)]);
  const shown = figures.map((figure) => (Number.isFinite(figure) ? figure.toFixed(1) : "exact"));
  return [size, `${photos.length} ${label}`, ...shown];
}

const rows = [["size", "photos", "thumbs median", "thumbs worst", "sharp median", "sharp worst"]];
for (const size of [256, 400, 800, 1600]) {
  for (const set of ["tuning", "held-out"]) {
    rows.push(await score(size, photosIn(process.argv[2], set), set));
  }
}
for (const side of [500, 640, 1024]) {
  rows.push(await score(256, await shrunk(photosIn(process.argv[2]), side), `of ${side} px`));
}
printTable(rows);
