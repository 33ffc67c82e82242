// Bytes, PSNR and time for each format and --effort, on pictures that are already at their size.
// Usage: node bench/effort.js <photos> [formats]
import { readFileSync } from "node:fs";
import { join } from "node:path";
import sharp from "sharp";
import { encode } from "../dist/src/image/encode.js";
import { toPixels } from "../dist/src/image/pixels.js";
import { toSettings } from "../dist/src/options/settings.js";
import { EFFORTS, FORMATS } from "../dist/src/plan/formats.js";
import { recipeFor } from "../dist/src/plan/recipe.js";
import { drawGraphics, psnrOnWhite } from "./graphics.js";
import { hardware, printTable, scratchFolder } from "./measure.js";
import { photosIn } from "./photos.js";

const [folder, formats = FORMATS.join()] = process.argv.slice(2);

async function atSize(path) {
  const image = sharp(readFileSync(path), { autoOrient: true }).resize(800, 800, { fit: "inside" });
  const reference = await image.png({ compressionLevel: 1 }).toBuffer();
  return { reference, pixels: await toPixels(sharp(reference)) };
}

async function row(kind, pictures, format, effort) {
  const recipe = recipeFor(toSettings({ effort }).presets[0], {}, format);
  const sums = { bytes: 0, psnr: 0, ms: 0, inexact: 0 };
  for (const { reference, pixels } of pictures) {
    const start = process.cpuUsage();
    const file = await encode(pixels, recipe, kind === "photos" ? "jpeg" : "png");
    const { user, system } = process.cpuUsage(start);
    sums.ms += (user + system) / 1000;
    sums.bytes += file.length;
    const psnr = await psnrOnWhite(file, reference);
    if (!Number.isFinite(psnr)) continue;
    sums.psnr += psnr;
    sums.inexact++;
  }
  const { length } = pictures;
  const psnr = sums.inexact ? (sums.psnr / sums.inexact).toFixed(1) : "exact";
  const kilobytes = (sums.bytes / length / 1000).toFixed(1);
  return [kind, format, effort, kilobytes, psnr, (sums.ms / length).toFixed(0)];
}

const sets = { photos: [photosIn(folder, "held-out"), formats.split(",")] };
const forGraphics = formats.split(",").filter((format) => format === "png" || format === "webp");
if (forGraphics.length > 0)
  sets.graphics = [await drawGraphics(join(scratchFolder(), "graphics")), forGraphics];

const rows = [["pictures", "format", "effort", "kB", "PSNR", "CPU ms"]];
for (const [kind, [paths, wanted]] of Object.entries(sets)) {
  const pictures = await Promise.all(paths.map(atSize));
  for (const format of wanted)
    for (const effort of EFFORTS) rows.push(await row(kind, pictures, format, effort));
}
console.log(`${hardware()}\n`);
printTable(rows);
