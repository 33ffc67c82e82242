// Real pictures from web sites: a default run, a web build, and both on one site's worth of files.
// They come from the folder `assets` under --media. SVG files are left out.
import { copyFileSync, existsSync, readdirSync, statSync } from "node:fs";
import { extname, join } from "node:path";
import sharp from "sharp";
import { median, psnr } from "../measure.js";

/** A lossless output counts as this many decibels. */
const EXACT_DB = 60;
const sizeOf = (path) => statSync(path).size;

/** Takes `count` pictures, spread evenly over the folder's names. */
function build({ count, media, folder }) {
  const assets = join(media, "assets");
  const all = (existsSync(assets) ? readdirSync(assets).sort() : [])
    .map((name) => join(assets, name))
    .filter((path) => /\.(png|jpe?g|gif|webp)$/.test(path) && sizeOf(path) > 0);
  const length = Math.min(count, all.length);
  return Array.from({ length }, (_, index) => {
    const source = all[Math.floor((index * all.length) / length)];
    const copy = join(folder, `${String(index).padStart(6, "0")}${extname(source)}`);
    copyFileSync(source, copy);
    return copy;
  });
}

/** The last frame is the one in which an animation's errors have added up. */
async function lastFrameOnWhite(path) {
  const { pages = 1 } = await sharp(path).metadata();
  return sharp(path, { page: pages - 1, autoOrient: true })
    .flatten({ background: "white" })
    .raw()
    .toBuffer({ resolveWithObject: true });
}

/** Checks that every output is there, and scores each against its source, resized with Lanczos 3. */
async function inspect(tool, { files, output, size }) {
  const variants = size.split(",").length;
  const made = readdirSync(output).filter((name) => !name.startsWith("."));
  if (made.length !== files.length * variants)
    throw new Error(`${tool} made ${made.length} of ${files.length * variants} outputs`);
  const paths = made.sort().map((name) => join(output, name));
  const scores = [];
  let heavier = 0;
  for (const [index, source] of files.entries()) {
    const full = await lastFrameOnWhite(source);
    for (const path of paths.slice(index * variants, (index + 1) * variants)) {
      const { data, info } = await lastFrameOnWhite(path);
      const exact = sharp(full.data, { raw: full.info }).resize(info.width, info.height, {
        fit: "fill",
      });
      scores.push(Math.min(EXACT_DB, psnr(await exact.raw().toBuffer(), data)));
      if (sizeOf(path) > sizeOf(source)) heavier++;
    }
  }
  console.error(`  ${tool}: ${heavier} of ${paths.length} outputs are heavier than their source`);
  return { bytes: paths.reduce((sum, path) => sum + sizeOf(path), 0), psnr: median(scores) };
}

const assets = { count: Number.POSITIVE_INFINITY, build, inspect, peers: ["sharp script"] };
const webBuild = { ...assets, size: "400x,800x,1600x", formats: "webp" };

export const WORKLOADS = {
  assets: { ...assets, title: "real web assets → 256" },
  assetsWeb: { ...webBuild, title: "real web assets → 3 widths × WebP" },
  site: { ...assets, count: 80, title: "a site of 80 of those → 256" },
  siteWeb: { ...webBuild, count: 80, title: "a site of 80 of those → 3 widths × WebP" },
};
