import assert from "node:assert/strict";
import { test } from "node:test";
import sharp from "sharp";
import { profile, SPACES } from "../../fixtures/icc.js";
import { segment, withProfile, withSegments } from "../../fixtures/jpeg-edits.js";
import { thumbOf } from "../helpers/first-output.js";
import { card, look, png } from "../helpers/pictures.js";

/** Rows of thin strokes, as text is, with no need of a font. */
function page(paper, inks) {
  const strokes = Array.from({ length: 900 }, (_, index) => {
    const [x, y] = [40 + (index % 60) * 12, 40 + Math.floor(index / 60) * 30];
    const shape = `l${(index * 7) % 5} 14l${3 + (index % 4)} -${5 + ((index * 13) % 9)}`;
    return `<path d="M${x} ${y}${shape}" stroke="${inks[(index >> 3) % inks.length]}"/>`;
  });
  return sharp(
    Buffer.from(
      `<svg xmlns="http://www.w3.org/2000/svg" width="780" height="520" fill="none" stroke-width="1.6"><rect width="780" height="520" fill="${paper}"/>${strokes.join("")}</svg>`,
    ),
  );
}
const INKS = ["#e01020", "#1040e0", "#222"];
const screenshot = await page("white", INKS).png().toBuffer();
const photo = await png(600, 400, { texture: 30 });

const pixelsOf = (image) => image.flatten({ background: "white" }).raw().toBuffer();
async function psnr(file, reference) {
  const [ours, exact] = [await pixelsOf(sharp(file)), await pixelsOf(sharp(reference))];
  const error = exact.reduce((sum, value, at) => sum + (value - ours[at]) ** 2, 0);
  return 10 * Math.log10((255 ** 2 * exact.length) / error);
}
/** For the sources here, which are all 3:2. */
const bySharp = (source, size) =>
  sharp(source).resize(size, Math.round((size * 2) / 3), { fit: "fill" });
const assertAtLeast = (value, least, what) => assert.ok(value >= least, `${what}: ${value}`);

test("a graphic's PNG is half of sharp's, within 44 dB, and its paper is exact", async () => {
  const graphics = {
    screenshot,
    scan: await page("white", ["black"]).threshold().png({ colours: 2 }).toBuffer(),
    logo: await page("none", INKS).png().toBuffer(),
  };
  for (const [name, source] of Object.entries(graphics)) {
    const reference = await bySharp(source, 500).png().toBuffer();
    for (const effort of ["fast", "normal", "best"]) {
      const thumb = await thumbOf("a.png", source, { size: 500, effort });
      assertAtLeast(reference.length / thumb.length, 2, `${name}, ${effort}`);
      assertAtLeast(await psnr(thumb, reference), 44, `${name}, ${effort}`);
      const corner = (await look(thumb)).at(0, 0);
      if (name === "logo") assert.equal(corner[3], 0);
      else assert.deepEqual(corner, [255, 255, 255, 255], `${name}, ${effort}`);
    }
  }
});

test("a graphic with too many colours for a palette stays exact", async () => {
  const inks = Array.from(
    { length: 113 },
    (_, at) => `hsl(${at * 37} 100% ${25 + (at % 5) * 10}%)`,
  );
  const source = await page("white", inks).dilate(2).png().toBuffer();
  const thumb = await thumbOf("a.png", source, { size: 300 });
  assert.equal(await psnr(thumb, await bySharp(source, 300).png().toBuffer()), Infinity);
});

test("photos in PNG are exact, also in grey or cut out, and smaller than sharp's", async () => {
  const scene = () => sharp(photo).blur(1.5);
  const disc = Buffer.from(
    '<svg width="600" height="400"><circle cx="300" cy="200" r="150"/></svg>',
  );
  for (const image of [
    scene(),
    scene().greyscale(),
    scene().composite([{ input: disc, blend: "dest-in" }]),
  ]) {
    const source = await image.png().toBuffer();
    const [thumb, reference] = [
      await thumbOf("a.png", source),
      await bySharp(source, 256).png().toBuffer(),
    ];
    // sharp resizes a transparent edge differently, so exactness is judged against --lossless.
    assert.equal(await psnr(thumb, await thumbOf("a.png", source, { lossless: true })), Infinity);
    assertAtLeast(await psnr(thumb, reference), 50, "dB");
    assert.ok(thumb.length < reference.length, `${thumb.length} against ${reference.length}`);
  }
});

test("lossless means exact, for graphics too", async () => {
  for (const source of [screenshot, photo]) {
    const reference = await bySharp(source, 256).png().toBuffer();
    for (const format of ["png", "webp"]) {
      const thumb = await thumbOf("a.png", source, { format, lossless: true });
      assert.equal(await psnr(thumb, reference), Infinity, format);
    }
  }
});

test("coloured text stays crisp in WebP, and a photo is encoded as sharp would", async () => {
  const reference = await bySharp(screenshot, 500).png().toBuffer();
  const lossy = await sharp(reference).webp().toBuffer();
  const thumb = await thumbOf("a.png", screenshot, { size: 500, format: "webp" });
  assertAtLeast(
    await psnr(thumb, reference),
    Math.max(44, 8 + (await psnr(lossy, reference))),
    "dB",
  );
  const asked = await thumbOf("a.png", screenshot, { size: 500, format: "webp", quality: 20 });
  assert.ok(asked.length < lossy.length, "a quality that is asked for is used");
  assert.deepEqual(
    await thumbOf("a.png", photo, { format: "webp" }),
    await bySharp(photo, 256).webp().toBuffer(),
  );
});

test("a quality can be set for each format", async () => {
  const made = (format, quality) => thumbOf("a.png", photo, { size: 64, format, quality });
  for (const [format, quality, expected] of [
    ["jpeg", 30, 30],
    ["jpeg", "webp=30", 80],
    ["webp", "WebP=30, avif=90", 30],
    ["jpeg", "jpg=20,60", 20],
    ["webp", "jpg=20,60", 60],
    ["webp", ["webp=30", "avif=90"], 30],
    ["avif", { avif: 70 }, 70],
    ["avif", { jpeg: 70 }, 50],
  ]) {
    const options = { quality: expected, effort: format === "avif" ? 3 : undefined };
    const reference = await bySharp(photo, 64).toFormat(format, options).toBuffer();
    assert.deepEqual(await made(format, quality), reference, JSON.stringify(quality));
  }
  for (const quality of ["png=50", "webp=0", "webp=", "=50", 101, 7.5, { gif: 5 }, [], "80,"])
    await assert.rejects(made("jpeg", quality), /quality: expected/, JSON.stringify(quality));
});

test("more effort gives fewer bytes, and large JPEGs are progressive", async () => {
  for (const format of ["jpeg", "webp"]) {
    const made = (effort) => thumbOf("a.png", photo, { format, effort });
    const [fast, normal, best] = [await made("fast"), await made("normal"), await made("best")];
    assert.ok(fast.length > normal.length && normal.length > best.length, format);
    const reference = await bySharp(photo, 256).png().toBuffer();
    for (const thumb of [fast, best]) assertAtLeast(await psnr(thumb, reference), 29, format);
  }
  const isProgressive = async (size) => {
    const thumb = await thumbOf("a.png", photo, { size, enlarge: true, format: "jpeg" });
    return (await sharp(thumb).metadata()).isProgressive;
  };
  assert.deepEqual([await isProgressive(800), await isProgressive(2000)], [false, true]);
});

const SECRET = "Harbour Lane 12";
const small = () => card(200, 120, { texture: 30 });
const tagged = (image) =>
  image.withExif({ IFD0: { Artist: SECRET } }).withXmp(`<x:xmpmeta>${SECRET}</x:xmpmeta>`);
const splice = (file, at, part) => Buffer.concat([file.subarray(0, at), part, file.subarray(at)]);

test("a source that encoding would enlarge keeps its pixels and loses all else", async () => {
  const frames = [await small().png().toBuffer(), await png(200, 120)];
  const animated = () => sharp(frames, { join: { animated: true } });
  const gif = await animated().gif({ colours: 4, effort: 10 }).toBuffer();
  const lowJpeg = await tagged(small()).jpeg({ quality: 30 }).toBuffer();
  const sources = [
    ["a.jpg", Buffer.concat([splice(lowJpeg, 2, segment(0xfe, SECRET)), Buffer.from(SECRET)])],
    ["a.jpg", await tagged(small()).jpeg({ quality: 50, mozjpeg: true }).toBuffer()],
    ["a.png", await tagged(small()).png({ colours: 4, compressionLevel: 9 }).toBuffer()],
    ["a.webp", await tagged(small().ensureAlpha(0.5)).webp({ quality: 20 }).toBuffer()],
    ["a.webp", await tagged(animated()).webp({ quality: 20 }).toBuffer()],
    ["a.gif", splice(gif, gif.length - 1, Buffer.from(`!\xfe\x0f${SECRET}\0`, "latin1"))],
  ];
  for (const [index, [name, source]] of sources.entries()) {
    const thumb = await thumbOf(name, source, { size: 1000 });
    assert.ok(thumb.length <= source.length, `${index}: ${thumb.length} > ${source.length}`);
    assert.ok(!thumb.includes(SECRET), `${index}`);
    const { exif, xmp, icc, delay } = await sharp(thumb).metadata();
    assert.deepEqual([exif, xmp, icc], [undefined, undefined, undefined]);
    assert.deepEqual(delay, (await sharp(source).metadata()).delay);
    const everyFrame = (file) => sharp(file, { animated: true }).raw().toBuffer();
    assert.ok((await everyFrame(thumb)).equals(await everyFrame(source)), `${index}`);
  }
});

test("a JPEG whose colours depend on a segment that would be dropped keeps them", async () => {
  const plain = await small().jpeg({ quality: 30 }).toBuffer();
  // JFIF means YCbCr, and overrules an Adobe segment that says RGB.
  const source = withSegments(
    plain,
    segment(0xe0, "JFIF\0", [1, 1, 0, 0, 1, 0, 1, 0, 0]),
    segment(0xee, "Adobe", [0, 100, 0, 0, 0, 0, 0]),
  );
  const thumb = await thumbOf("a.jpg", source, { size: 1000 });
  assert.ok(thumb.length <= source.length);
  assertAtLeast(await psnr(thumb, plain), 30, "colours");
});

test("one that must be turned or converted is encoded until it fits", async () => {
  const turned = () => small().rotate(180).withMetadata({ orientation: 3 });
  const wide = withProfile(
    await small().jpeg({ quality: 30 }).toBuffer(),
    profile(SPACES.adobeRgb),
  );
  const sources = [
    ["a.jpg", await turned().jpeg({ quality: 30 }).toBuffer()],
    ["a.jpg", wide],
    ["a.webp", await turned().webp({ quality: 20 }).toBuffer()],
    ["a.avif", await small().avif({ quality: 20, effort: 0 }).toBuffer()],
    ["a.png", await turned().png({ colours: 16, compressionLevel: 9 }).toBuffer()],
    ["a.png", await small().withIccProfile("p3").png({ compressionLevel: 9 }).toBuffer()],
  ];
  for (const [index, [name, source]] of sources.entries()) {
    const thumb = await thumbOf(name, source, { effort: "fast" });
    assert.ok(thumb.length <= source.length, `${index}: ${thumb.length} > ${source.length}`);
    const { orientation, icc } = await sharp(thumb).metadata();
    assert.deepEqual([orientation, icc], [undefined, undefined]);
    const upright = await sharp(source).autoOrient().png().toBuffer();
    assertAtLeast(await psnr(thumb, upright), name === "a.png" ? 44 : 30, `${index}`);
  }
});

test("kept metadata counts towards the source's bytes, and a quality lifts the limit", async () => {
  const source = await tagged(small()).jpeg({ quality: 30 }).toBuffer();
  const credited = await thumbOf("a.jpg", source, { metadata: "copyright" });
  assert.ok(credited.length <= source.length && credited.includes(SECRET));
  assert.ok((await thumbOf("a.jpg", source, { quality: 80 })).length > source.length);
});
