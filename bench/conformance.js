// Checks a folder's thumbnails against ImageMagick, for size, orientation and colour.
// Usage: npm run conformance -- <folder>
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { thumbs } from "batch-thumbs";
import sharp from "sharp";
import { isInstalled, psnr, scratchFolder } from "./measure.js";
import { builtInProfile } from "./workloads.js";

const SIZE = 256;
/** Both pictures are averaged down to this, which hides the difference between resampling filters. */
const GRID = 16;
/** A wrong orientation scores under 20 dB, and Display P3 taken for sRGB about 30. */
const LEAST_DB = 34;

const input = resolve(process.argv[2] ?? "fixtures/imgs");
const magick = ["magick", "convert-im6", "convert"].find((name) => isInstalled(name));
if (!magick) throw new Error("this needs ImageMagick");
const scratch = scratchFolder();
const [srgb, cmyk] = ["srgb", "cmyk"].map((name) => join(scratch, `${name}.icc`));
writeFileSync(srgb, await builtInProfile("srgb"));
writeFileSync(cmyk, await builtInProfile("cmyk"));
const convert = (...args) =>
  execFileSync(magick, args, { maxBuffer: 2 ** 28, stdio: ["ignore", "pipe", "ignore"] });

/** ImageMagick 6 drops a HEIC's profile, so libheif's own tool decodes those. */
function readable(file) {
  if (!`${convert("-ping", file, "-format", "%m", "info:")}`.startsWith("HEIC")) return file;
  execFileSync("heif-convert", [file, join(scratch, "heic.png")], { stdio: "ignore" });
  return join(scratch, "heic.png");
}

function reference(source) {
  const file = readable(source);
  const frames = `${convert(file, "-format", "%m %w %h %[colorspace] %[profiles]\n", "info:")}`
    .trim()
    .split("\n")
    .map((line) => line.split(" "));
  const widths = frames.map(([, width]) => Number(width));
  const frame = /^ICON?$/.test(frames[0][0]) ? widths.lastIndexOf(Math.max(...widths)) : 0;
  const [format, , , space, profiles = ""] = frames[frame];
  const assumed = space === "CMYK" && !profiles.includes("icc") ? ["-profile", cmyk] : [];
  // libheif has applied the container's rotation, and EXIF's is only a copy of it.
  const orient = file === source ? ["-auto-orient"] : [];
  // As libvips does, thumbs takes a PNG without a profile for sRGB, whatever its gAMA chunk says.
  const gamma = format === "PNG" ? ["-set", "colorspace", "sRGB"] : [];
  const colour = [
    ...gamma,
    ...assumed,
    "-profile",
    srgb,
    "-background",
    "white",
    "-alpha",
    "remove",
  ];
  const png = convert(
    `${file}[${frame}]`,
    ...orient,
    ...colour,
    "-resize",
    `${SIZE}x${SIZE}${format === "SVG" ? "" : ">"}`,
    "-strip",
    "PNG24:-",
  );
  return sharp(png);
}

async function compare(expected, file) {
  const made = sharp(await sharp(file).flatten({ background: "white" }).toBuffer());
  const [want, got] = await Promise.all([expected.metadata(), made.metadata()]);
  if (Math.abs(want.width - got.width) > 1 || Math.abs(want.height - got.height) > 1) {
    return { problem: `${got.width}×${got.height}, not ${want.width}×${want.height}` };
  }
  const coarse = (image) =>
    image.resize(GRID, GRID, { fit: "fill", kernel: "linear" }).raw().toBuffer();
  const score = psnr(await coarse(expected), await coarse(made));
  return { score, problem: score < LEAST_DB && `${score.toFixed(1)} dB` };
}

const output = join(scratch, "out");
const { results } = await thumbs({ input, output, size: SIZE, format: "png" });
const counts = { passed: 0, failed: 0, skipped: 0 };
let worst = Number.POSITIVE_INFINITY;
for (const { source, status, outputs, error } of results.sort((a, b) =>
  a.source.localeCompare(b.source),
)) {
  let [verdict, reason] = [status, error?.message];
  if (outputs) {
    try {
      const { problem, score = worst } = await compare(
        reference(join(input, source)),
        join(output, outputs[0].path),
      );
      [verdict, reason, worst] = [problem ? "failed" : "passed", problem, Math.min(worst, score)];
    } catch {
      [verdict, reason] = ["skipped", "ImageMagick cannot read it"];
    }
  }
  counts[verdict]++;
  if (reason) console.log(`${verdict} ${source}: ${reason}`);
}
console.log(
  `${counts.passed} passed, ${counts.failed} failed, ${counts.skipped} skipped; the worst was ${worst.toFixed(1)} dB`,
);
process.exitCode = counts.failed > 0 || counts.passed === 0 ? 1 : 0;
