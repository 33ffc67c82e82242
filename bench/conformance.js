// Checks a folder's thumbnails against ImageMagick, for size, orientation and colour.
// Usage: npm run conformance -- <folder>
import { execFileSync, spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { thumbs } from "batch-thumbs";
import sharp from "sharp";
import { formatByName } from "../dist/src/plan/input-formats.js";
import { profile, SPACES } from "../fixtures/icc.js";
import { isInstalled, psnr, scratchFolder } from "./measure.js";
import { builtInProfile } from "./workloads.js";

const SIZE = 256;
/** Both pictures are averaged down to this, which hides the difference between resampling filters. */
const GRID = 16;
/** A wrong orientation scores under 20 dB, and Display P3 taken for sRGB about 30. */
const LEAST_DB = 34;

const input = resolve(process.argv[2] ?? "fixtures/imgs");
const magick = ["magick", "convert-im6", "convert"].find((name) => isInstalled(name));
if (!magick || !isInstalled("exiftool")) throw new Error("this needs ImageMagick and ExifTool");
const scratch = scratchFolder();
const [srgb, cmyk, adobe] = ["srgb", "cmyk", "adobe"].map((name) => join(scratch, `${name}.icc`));
writeFileSync(srgb, await builtInProfile("srgb"));
writeFileSync(cmyk, await builtInProfile("cmyk"));
writeFileSync(adobe, profile(SPACES.adobeRgb));
const convert = (...args) =>
  execFileSync(magick, args, { maxBuffer: 2 ** 28, stdio: ["ignore", "pipe", "ignore"] });

/** What each file says of itself, by a reader other than ours. */
function readTags() {
  const { stdout } = spawnSync("exiftool", ["-json", "-n", "-r", input], { maxBuffer: 2 ** 30 });
  return new Map(JSON.parse(stdout).map((tags) => [resolve(tags.SourceFile), tags]));
}

const AS_SRGB = ["-set", "colorspace", "sRGB"];
const isFar = (value, from, tolerance) => Math.abs(value - from) > tolerance;

/** What ImageMagick is no judge of. The tests check these against known values. */
const BLIND_SPOTS = {
  "camera RAW": ({ SourceFile }) => formatByName(SourceFile)?.name === "raw",
  "PQ or HLG": (tags) => [16, 18].includes(tags.TransferCharacteristics),
  "colour as H.273 code points": (tags) =>
    !tags.ProfileClass && (tags.ColorPrimaries > 2 || tags.TransferCharacteristics === 8),
  "a PNG's own primaries": (tags) => !tags.ProfileClass && isFar(tags.GreenX, 0.3, 0.005),
  "Lab, whose white it takes for D65": (tags) => tags.PhotometricInterpretation === 8,

  "an extra channel": (tags) =>
    `${tags.ExtraSamples}`.includes(" ") ||
    (tags.FileType === "PSD" && tags.NumChannels === 4 && !tags.LayerCount),
  "a preview before the picture": (tags) =>
    tags.FileType === "TIFF" && (tags.SubfileType === 1 || "ThumbnailTIFF" in tags),
};

/** ImageMagick 6 drops a HEIC's profile and an AVIF's alpha, so libheif's own tool decodes those. */
function readable(file, { CompatibleBrands }) {
  if (!CompatibleBrands) return file;
  execFileSync("heif-convert", [file, join(scratch, "heic.png")], { stdio: "ignore" });
  return join(scratch, "heic.png");
}

/** The flags that give a picture with no profile the colour that it states in some other way. */
function statedColour(tags, space) {
  if (space === "CMYK") return ["-profile", cmyk];
  // Old-style JPEG comes as RGB, under the name of YCbCr.
  if (space === "YCbCr") return tags.Compression === 6 ? AS_SRGB : ["-colorspace", "sRGB"];
  if (tags.InteropIndex === "R03") return ["-profile", adobe];
  if (tags.FileType !== "PNG") return [];
  const gamma = tags.SRGBRendering === undefined ? tags.Gamma : 2.2;
  if (!isFar(gamma, 2.2, 0.05)) return AS_SRGB;
  const linear = ["-set", "colorspace", "RGB", "-channel", "RGB", "-evaluate", "pow", `${gamma}`];
  return [...linear, "+channel", "-colorspace", "sRGB"];
}

function squaring(tags) {
  if (!["PNG", "TIFF"].includes(tags.FileType)) return [];
  const aspect =
    (tags.PixelsPerUnitY ?? tags.YResolution) / (tags.PixelsPerUnitX ?? tags.XResolution);
  if (!isFar(aspect, 1, 0.01)) return [];
  const stretch = `${100 * Math.max(aspect, 1)}%x${100 / Math.min(aspect, 1)}%`;
  // libvips moves a picture by half a pixel as it enlarges it, which shows in a tiny one.
  const shift = ["-filter", "Point", "-distort", "SRT", "0,0 1 0 0.5,0.5"];
  return ["-filter", "Catrom", "-resize", stretch, ...shift, "+filter"];
}

function reference(source, tags) {
  const file = readable(source, tags);
  const frames = `${convert(file, "-format", "%m %w %h %[colorspace] %[profiles]\n", "info:")}`
    .trim()
    .split("\n")
    .map((line) => line.split(" "));
  const widths = frames.map(([, width]) => Number(width));
  const frame = /^ICON?$/.test(frames[0][0]) ? widths.lastIndexOf(Math.max(...widths)) : 0;
  const [format, , , space, profiles = ""] = frames[frame];
  const png = convert(
    `${file}[${frame}]`,
    ...squaring(tags),
    // libheif has applied the container's rotation, and EXIF's is only a copy of it.
    ...(file === source ? ["-auto-orient"] : []),
    ...(profiles.includes("icc") ? [] : statedColour(tags, space)),
    ...["-profile", srgb, "-background", "white", "-alpha", "remove"],
    ...["-resize", `${SIZE}x${SIZE}${format === "SVG" ? "" : ">"}`, "-strip", "PNG24:-"],
  );
  return sharp(png);
}

async function compare(expected, file) {
  const made = sharp(await sharp(file).flatten({ background: "white" }).toBuffer());
  const [want, got] = await Promise.all([expected.metadata(), made.metadata()]);
  if (isFar(want.width, got.width, 1) || isFar(want.height, got.height, 1))
    return {
      verdict: "failed",
      reason: `${got.width}×${got.height}, not ${want.width}×${want.height}`,
    };
  const coarse = (image) =>
    image.resize(GRID, GRID, { fit: "fill", kernel: "linear" }).raw().toBuffer();
  const score = psnr(await coarse(expected), await coarse(made));
  return score < LEAST_DB
    ? { verdict: "failed", reason: `${score.toFixed(1)} dB` }
    : { verdict: "passed", score };
}

const output = join(scratch, "out");

async function judge({ source, outputs, error }, tags = { SourceFile: source }) {
  const blindSpot = Object.keys(BLIND_SPOTS).find((name) => BLIND_SPOTS[name](tags));
  if (blindSpot && (outputs || blindSpot === "camera RAW"))
    return { verdict: "skipped", reason: `ImageMagick is no judge of ${blindSpot}` };
  if (!outputs) {
    const isDeclined = ["UNSUPPORTED", "TOO_MANY_PIXELS"].includes(error.code);
    return { verdict: isDeclined ? "skipped" : "failed", reason: error.message };
  }
  let expected;
  try {
    expected = reference(join(input, source), tags);
  } catch {
    return { verdict: "skipped", reason: "ImageMagick cannot read it" };
  }

  return compare(expected, join(output, outputs[0].path));
}

const { results } = await thumbs({ input, output, size: SIZE, format: "png", lossless: true });
const tags = readTags();
const counts = { passed: 0, failed: 0, skipped: 0 };
let worst = Number.POSITIVE_INFINITY;
for (const result of results.sort((a, b) => a.source.localeCompare(b.source))) {
  const {
    verdict,
    reason,
    score = worst,
  } = await judge(result, tags.get(join(input, result.source)));
  counts[verdict]++;
  worst = Math.min(worst, score);
  if (reason) console.log(`${verdict} ${result.source}: ${reason}`);
}
console.log(
  `${counts.passed} passed, ${counts.failed} failed, ${counts.skipped} skipped; the worst to pass had ${worst.toFixed(1)} dB`,
);
process.exitCode = counts.failed > 0 || counts.passed === 0 ? 1 : 0;
