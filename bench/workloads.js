// Each workload is `count` distinct files, cycled from the photos.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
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
function numbered(jpeg, number) {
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
const camera = jpegs((photo) => readFileSync(photo));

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

const heic = {
  ext: "heic",
  needs: "heif-enc",
  prepare(photo, folder) {
    const file = join(folder, "..", "one.heic");
    execFileSync("heif-enc", ["-q", "45", "-p", "preset=ultrafast", "-o", file, photo], {
      stdio: "ignore",
    });
    return readFileSync(file);
  },
  copy: (bytes) => bytes,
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

/** `only` names the other tools that can do the same job; the Magicks leave a profile unconverted. */
export const WORKLOADS = {
  camera: { title: "660 camera JPEGs → 256", count: 660, target: 2, ...camera },
  camera220: {
    title: "220 camera JPEGs → 256",
    count: 220,
    target: 1.5,
    only: ["sharp script"],
    ...camera,
  },
  p3: {
    title: "660 with Display P3 → 256",
    count: 660,
    target: 2,
    only: ["sharp script", "vipsthumbnail"],
    hasProfile: true,
    ...jpegs(async (photo) => withProfile(readFileSync(photo), await builtInProfile("p3"))),
  },
  progressive: {
    title: "220 progressive → 256",
    count: 220,
    target: 5,
    needs: "jpegtran",
    ...jpegs((photo) =>
      execFileSync("jpegtran", ["-progressive", "-copy", "all", photo], { maxBuffer: 2 ** 28 }),
    ),
  },
  large: { title: "220 camera JPEGs → 800", count: 220, size: "800", target: 1.4, ...camera },
  small: { title: "2,000 JPEGs of 500 px → 256", count: 2000, target: 1, ...jpegs(small) },
  smallSrgb: {
    title: "the same with an sRGB profile",
    count: 2000,
    target: 1.3,
    only: ["sharp script", "vipsthumbnail"],
    hasProfile: true,
    ...jpegs(async (photo) => withProfile(await small(photo), await builtInProfile("srgb"))),
  },
  png: {
    title: "500 PNG → 256",
    count: 500,
    target: 0.95,
    ...crops("png", (image) => image.png()),
  },
  webp: {
    title: "500 WebP → 256",
    count: 500,
    target: 0.95,
    ...crops("webp", (image) => image.webp({ effort: 1 })),
  },
  tiff: {
    title: "500 TIFF → 256 JPEG",
    count: 500,
    formats: "jpg",
    target: 0.95,
    ...crops("tif", (image) => image.tiff({ compression: "lzw" })),
  },
  one: { title: "one photo → 256", count: 1, target: 1 / 1.5, rounds: 15, ...camera },
  responsive: {
    title: "40 photos → 3 widths × WebP, JPEG",
    count: 40,
    size: "400x,800x,1600x",
    formats: "webp,jpg",
    target: 1.5,
    only: ["sharp script"],
    ...camera,
  },
  avif: {
    title: "60 photos → 256 AVIF",
    count: 60,
    rounds: 1,
    formats: "avif",
    only: ["sharp script"],
    ...camera,
  },
  animated: {
    title: "20 animated GIFs → 256",
    count: 20,
    rounds: 1,
    only: ["sharp script"],
    ...animation,
  },
  heic: {
    title: "12 HEIC → 256 JPEG",
    count: 12,
    rounds: 1,
    formats: "jpg",
    only: ["vipsthumbnail"],
    ...heic,
  },
  hugeJpeg: {
    title: "one 192 MP JPEG → 256",
    count: 1,
    only: ["sharp script", "vipsthumbnail"],
    ...huge("jpg"),
  },
  hugePng: {
    title: "one 192 MP PNG → 256",
    count: 1,
    only: ["sharp script", "vipsthumbnail"],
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
