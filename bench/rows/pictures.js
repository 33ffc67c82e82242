// Bytes on graphics, what a watermark costs, a cap on bytes, and a web build.
import { spawnSync } from "node:child_process";
import { readdirSync, statSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import sharp from "sharp";
import { drawGraphics, LOGO, psnrOnWhite } from "../graphics.js";
import { here, scratchFolder } from "../measure.js";
import { inspect } from "../outputs.js";
import { TOOLS } from "../tools.js";
import { WORKLOADS as STILLS } from "../workloads.js";

const filesIn = (folder) =>
  readdirSync(folder)
    .filter((name) => !name.startsWith("."))
    .sort()
    .map((name) => join(folder, name));

/** Gives the lowest PSNR. The row fails if thumbs misses `minSaving` over sharp's default, or `minPsnr`. */
const inspectGraphics =
  ({ minSaving = 0, minPsnr = 0 }) =>
  async (tool, { files, output }) => {
    const made = filesIn(output);
    const total = { bytes: 0, psnr: Number.POSITIVE_INFINITY };
    let defaultBytes = 0;
    for (const [index, source] of files.entries()) {
      const { width, height } = await sharp(made[index]).metadata();
      const resized = sharp(source).resize(width, height, { fit: "fill" }).png();
      defaultBytes += (await resized.toBuffer()).length;
      // sharp flattens before it resizes, which avoids the light rim that it gives a transparent edge.
      const reference = await resized.flatten({ background: "white" }).toBuffer();
      total.bytes += statSync(made[index]).size;
      total.psnr = Math.min(total.psnr, await psnrOnWhite(made[index], reference));
    }
    if (tool !== "thumbs") return { ...total, psnr: minSaving ? undefined : total.psnr };
    const saving = defaultBytes / total.bytes;
    if (saving < minSaving || total.psnr < minPsnr)
      throw new Error(`${saving.toFixed(2)}x smaller, at ${total.psnr.toFixed(1)} dB or more`);
    return total;
  };

const graphics = {
  count: 12,
  ext: "png",
  needs: process.env.CHROMIUM ?? "chromium",
  peers: ["sharp script"],
  build: ({ folder }) => drawGraphics(folder),
};
const halfTheBytes = inspectGraphics({ minSaving: 2, minPsnr: 44 });

const watermark = {
  ...STILLS.camera,
  title: "120 camera JPEGs → 800, with a watermark",
  count: 120,
  size: "800",
  isScored: false,
  peers: ["no watermark"],
  tools: {
    "no watermark": { isInstalled: () => true, commands: TOOLS.thumbs.commands },
    thumbs: {
      commands(job) {
        const logo = join(job.scratch, "logo.svg");
        writeFileSync(logo, LOGO);
        return TOOLS.thumbs.commands({ ...job, flags: ["--watermark", logo] });
      },
    },
  },
};

const CAP = 120_000;
/** In steps of 5 it can end 4 under the quality that thumbs finds. */
const capLoop = {
  isInstalled: () => true,
  commands: ({ input, output, size }) => [
    {
      argv: [process.execPath, here("cap-script.js"), input, output, size, `${CAP}`],
      env: { UV_THREADPOOL_SIZE: `${availableParallelism() + 4}` },
    },
  ],
};

const cap = {
  ...STILLS.camera,
  title: "120 camera JPEGs → 1000, under 120 kB",
  count: 120,
  size: "1000",
  flags: ["--max-output", `${CAP}`],
  tools: { "sharp loop": capLoop },
  peers: ["sharp loop"],
  inspect(tool, job) {
    const over = filesIn(job.output).find((file) => statSync(file).size > CAP);
    if (over) throw new Error(`${tool}: ${over} is over the cap`);
    return inspect(tool, job);
  },
};

/** The last release that runs on Node 20. It brings a sharp of its own, so it is kept apart. */
const ELEVENTY_IMG = "@11ty/eleventy-img@6.0.4";
let eleventyFolder;

const eleventyImg = (...avifEffort) => ({
  isInstalled() {
    eleventyFolder ??= scratchFolder();
    writeFileSync(join(eleventyFolder, "package.json"), "{}");
    const args = ["install", "--ignore-scripts", "--no-audit", ELEVENTY_IMG];
    return spawnSync("npm", args, { cwd: eleventyFolder, timeout: 120_000 }).status === 0;
  },
  commands({ input, output, size }) {
    const args = [eleventyFolder, input, output, size, ...avifEffort];
    return [{ argv: [process.execPath, here("eleventy-script.js"), ...args] }];
  },
});

const webBuild = {
  ...STILLS.responsive,
  count: 8,
  formats: "avif,webp,jpg",
  peers: ["eleventy-img"],
};

export const WORKLOADS = {
  graphics: { ...graphics, title: "12 graphics → 256 PNG", inspect: halfTheBytes },
  graphics800: { ...graphics, title: "12 graphics → 800 PNG", size: "800", inspect: halfTheBytes },
  graphicsWebp: {
    ...graphics,
    title: "12 graphics → 800 WebP",
    size: "800",
    formats: "webp",
    inspect: inspectGraphics({ minPsnr: 38 }),
  },
  watermark,
  cap,
  web: {
    ...webBuild,
    title: "8 photos → 3 widths × AVIF, WebP, JPEG; each tool's defaults",
    tools: { "eleventy-img": eleventyImg() },
  },
  webEqual: {
    ...webBuild,
    title: "the same, with equal settings (AVIF effort 3)",
    tools: { "eleventy-img": eleventyImg("3") },
  },
};
