// The benchmark's rows for still pictures. Each file in rows/ exports further WORKLOADS, of:
//
//   title, count    the row's name, and how many distinct files it has
//   ext, prepare, copy
//                   the files: `copy(await prepare(photo), number)`, cycling through the photos
//   build           or `({ count, photos, media, folder })`, which writes them and gives their
//                   paths in name order; none if `media` has no such samples
//   needs           programs without which the row is left out
//   size, formats, flags, env
//                   what thumbs is run with
//   peers           the tools to compare, by name; those of `tools` unless given
//   tools           the row's own, as in tools.js; `time(job)` can stand in for `commands(job)`
//   inspect, isScored
//                   in place of the check in outputs.js; false to give no PSNR
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import sharp from "sharp";
import { headerSegments, segment, withProfile } from "../fixtures/jpeg-edits.js";

export const builtInProfile = async (name) => {
  const dot = sharp({ create: { width: 1, height: 1, channels: 3, background: "white" } });
  return (
    await sharp(
      await dot
        .withIccProfile(name)
        .toColourspace(name === "cmyk" ? name : "srgb")
        .jpeg()
        .toBuffer(),
    ).metadata()
  ).icc;
};

/** A comment makes each copy's bytes its own. */
export function numbered(jpeg, number) {
  const { end } = headerSegments(jpeg)[0];
  return Buffer.concat([
    jpeg.subarray(0, end),
    segment(0xfe, `copy ${number}`),
    jpeg.subarray(end),
  ]);
}

const jpegs = (prepare) => ({ ext: "jpg", prepare, copy: numbered });
const small = (photo) =>
  sharp(photo).autoOrient().resize(500, 500, { fit: "inside" }).jpeg({ quality: 90 }).toBuffer();
export const camera = jpegs((photo) => readFileSync(photo));

/** Each copy is cut from a different place. */
const crops = (ext, finish) => ({
  ext,
  prepare: (photo) =>
    sharp(photo).resize(1100, 850, { fit: "fill" }).raw().toBuffer({ resolveWithObject: true }),
  copy: ({ data, info }, number) => {
    const area = { left: number % 71, top: number % 67, width: 1024, height: 768 };
    return finish(sharp(data, { raw: info }).extract(area)).toBuffer();
  },
});

const animation = {
  ext: "gif",
  prepare: (photo) => sharp(photo).resize(600, 400, { fit: "fill" }).png().toBuffer(),
  async copy(still, number) {
    const frame = (step) =>
      sharp(still)
        .extract({ left: step * 8, top: number, width: 480, height: 320 })
        .toBuffer();
    const frames = await Promise.all(Array.from({ length: 12 }, (_, step) => frame(step)));
    return sharp(frames, { join: { animated: true } })
      .gif({ effort: 1 })
      .toBuffer();
  },
};

const huge = (ext) => ({
  ext,
  prepare: (photo) =>
    sharp(photo)
      .resize(16000, 12000, { fit: "fill" })
      .toFormat(ext, { compressionLevel: 1 })
      .toBuffer(),
  copy: (bytes) => bytes,
});

const SCRIPT = ["sharp script"];
/** The others leave a profile unconverted. */
const COLOUR_MANAGED = [...SCRIPT, "vipsthumbnail"];
/** ImageMagick and sharp-cli are far behind these, and are run only when asked for. */
const QUICKEST = [...COLOUR_MANAGED, "GraphicsMagick", "Pillow", "OpenCV"];
const without = (...slow) => QUICKEST.filter((name) => !slow.includes(name));

/** As many to a core as 220 photos are on a laptop of 16. */
const SHORT_RUN = 14 * availableParallelism();

export const WORKLOADS = {
  camera: {
    title: "660 camera JPEGs → 256",
    count: 660,
    peers: without("vipsthumbnail", "OpenCV"),
    ...camera,
  },
  camera220: { title: "220 camera JPEGs → 256", count: 220, peers: QUICKEST, ...camera },
  short: {
    title: `${SHORT_RUN} camera JPEGs (14 a core) → 256`,
    count: SHORT_RUN,
    peers: without("OpenCV"),
    ...camera,
  },
  one: { title: "one photo → 256", count: 1, peers: without("OpenCV"), ...camera },
  p3: {
    title: "220 with Display P3 → 256",
    count: 220,
    peers: SCRIPT,
    hasProfile: true,
    ...jpegs(async (photo) => withProfile(readFileSync(photo), await builtInProfile("p3"))),
  },
  progressive: {
    title: "220 progressive → 256",
    count: 220,
    peers: without("vipsthumbnail", "OpenCV"),
    needs: "jpegtran",
    ...jpegs((photo) =>
      execFileSync("jpegtran", ["-progressive", "-copy", "all", photo], { maxBuffer: 2 ** 28 }),
    ),
  },
  camera800: {
    title: "220 camera JPEGs → 800",
    count: 220,
    size: "800",
    peers: without("vipsthumbnail"),
    ...camera,
  },
  camera1600: {
    title: "60 camera JPEGs → 1600",
    count: 60,
    size: "1600",
    peers: without("vipsthumbnail"),
    ...camera,
  },
  small: {
    title: "2,000 JPEGs of 500 px → 256",
    count: 2000,
    peers: without("vipsthumbnail"),
    ...jpegs(small),
  },
  smallSrgb: {
    title: "1,000 of those with an sRGB profile",
    count: 1000,
    peers: SCRIPT,
    hasProfile: true,
    ...jpegs(async (photo) => withProfile(await small(photo), await builtInProfile("srgb"))),
  },
  png: {
    title: "500 PNG → 256",
    count: 500,
    peers: [...SCRIPT, "OpenCV"],
    ...crops("png", (image) => image.png()),
  },
  webp: {
    title: "500 WebP → 256",
    count: 500,
    peers: [...COLOUR_MANAGED, "OpenCV"],
    ...crops("webp", (image) => image.webp({ effort: 1 })),
  },
  tiff: {
    title: "500 TIFF → 256 JPEG",
    count: 500,
    formats: "jpg",
    peers: [...SCRIPT, "GraphicsMagick", "OpenCV"],
    ...crops("tif", (image) => image.tiff({ compression: "lzw" })),
  },
  responsive: {
    title: "20 photos → 3 widths × WebP, JPEG",
    count: 20,
    size: "400x,800x,1600x",
    formats: "webp,jpg",
    peers: SCRIPT,
    isScored: false,
    ...camera,
  },
  avif: {
    title: "40 photos → 256 AVIF",
    count: 40,
    formats: "avif",
    peers: SCRIPT,
    ...camera,
  },
  animated: { title: "10 animated GIFs → 256", count: 10, peers: SCRIPT, ...animation },
  hugeJpeg: { title: "one 192 MP JPEG → 256", count: 1, peers: COLOUR_MANAGED, ...huge("jpg") },
  hugePng: {
    title: "one 192 MP PNG → 256",
    count: 1,
    peers: COLOUR_MANAGED,
    ...huge("png"),
  },
};

/** Writes the files, and gives their paths. */
export async function build({ count, ext, prepare, copy }, photos, folder) {
  mkdirSync(folder, { recursive: true });
  const bases = [];
  const files = [];
  for (let number = 0; number < count; number++) {
    const which = number % photos.length;
    bases[which] ??= await prepare(photos[which], folder);
    files.push(join(folder, `${String(number).padStart(6, "0")}.${ext}`));
    writeFileSync(files[number], await copy(bases[which], number));
  }
  return files;
}
