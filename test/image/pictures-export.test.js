import assert from "node:assert/strict";
import { test } from "node:test";
import { thumbnail, thumbs } from "batch-thumbs";
import plugin from "batch-thumbs/vite";
import sharp from "sharp";
import { build } from "vite";
import { profile, SPACES, tableProfile } from "../../fixtures/icc.js";
import { withProfile } from "../../fixtures/jpeg-edits.js";
import { fixture, folder } from "../helpers/command.js";
import { thumbOf } from "../helpers/first-output.js";
import { assertCard, assertColour, card, jpeg, look, png } from "../helpers/pictures.js";

const photo = await png(300, 200, { texture: 30 });
const headerOf = (file) => sharp(file).metadata();
const flat = (background, width = 64) =>
  sharp({ create: { width, height: 64, channels: 3, background } });

test("original and a share give those sizes, under names that are safe in a URL", async () => {
  const dir = folder({ "in/a.jpg": await jpeg(601, 400) });
  const size = "original,50%,200%";
  await thumbs({ input: dir.path("in"), output: dir.path("out"), size });
  const expected = { "200pct": "601x400", "50pct": "301x200", original: "601x400" };
  for (const [label, made] of Object.entries(expected))
    await assertCard(dir.path(`out/a_thumb_${label}.jpg`), made);
});

test("a cap holds in every format, and changes nothing that fits", async () => {
  for (const format of ["jpeg", "webp", "avif", "png", "gif"]) {
    const free = await thumbOf("a.png", photo, { format });
    assert.deepEqual(await thumbOf("a.png", photo, { format, maxOutput: free.length }), free);
    const maxOutput = Math.round(free.length * (format === "png" ? 0.4 : 0.75));
    const capped = await thumbOf("a.png", photo, { format, maxOutput });
    assert.ok(capped.length <= maxOutput && capped.length > 0.7 * maxOutput, format);
    assertColour(
      (await look(capped)).at(0.25, 0.25),
      (await look(free)).at(0.25, 0.25),
      24,
      format,
    );
  }
});

test("a cap gives the highest quality that fits, with the metadata counted", async () => {
  const source = await card(600, 400, { texture: 30 })
    .withExif({ IFD0: { Copyright: "All rights reserved. ".repeat(60) } })
    .jpeg({ quality: 95 })
    .toBuffer();
  const made = (options) => thumbOf("a.jpg", source, { metadata: "copyright", ...options });
  const at60 = await made({ quality: 60 });
  assert.ok(at60.includes("All rights reserved."));
  assert.deepEqual(await made({ quality: 95, maxOutput: at60.length }), at60);
  assert.ok((await made({ maxOutput: at60.length - 1 })).length < at60.length);
});

test("an animation under a cap keeps its frames and their timing", async () => {
  const frames = [0, 8, 16].map((left) =>
    sharp(photo).extract({ left, top: 0, width: 160, height: 120 }).toBuffer(),
  );
  const delay = [40, 80, 120];
  const source = await sharp(await Promise.all(frames), { join: { animated: true } })
    .gif({ delay })
    .toBuffer();
  for (const format of ["gif", "webp"]) {
    const maxOutput = Math.round(0.7 * (await thumbOf("a.gif", source, { format })).length);
    const capped = await thumbOf("a.gif", source, { format, maxOutput });
    assert.ok(capped.length <= maxOutput, format);
    assert.deepEqual((await headerOf(capped)).delay, delay);
  }
});

test("where nothing decent fits, the picture fails with the smallest size reached", async () => {
  const dir = folder({ "in/a.png": photo, "in/b.png": await flat("red").png().toBuffer() });
  for (const options of [
    { format: "jpeg" },
    { format: "png" },
    { format: "webp", lossless: true },
  ]) {
    const output = dir.path(options.format);
    const { results } = await thumbs({
      input: dir.path("in"),
      output,
      maxOutput: "1kB",
      ...options,
    });
    const { error } = results.find(({ source }) => source === "a.png");
    assert.equal(error.code, "OUTPUT_TOO_LARGE");
    assert.equal(dir.list(options.format).length, 1);
    const maxOutput = Number(/takes (\d+) bytes/.exec(error.message)[1]);
    assert.equal((await thumbOf("a.png", photo, { ...options, maxOutput })).length, maxOutput);
  }
});

test("a JPEG is 4:4:4 from quality 90 and for a coloured graphic, whatever else is made", async () => {
  const strokes = Buffer.from(
    `<svg width="200" height="200"><rect width="200" height="200" fill="white"/><path d="M0 100H200" stroke="red" stroke-width="160" stroke-dasharray="1 3"/></svg>`,
  );
  const sampling = async (...job) => (await headerOf(await thumbOf(...job))).chromaSubsampling;
  assert.equal(await sampling("a.png", photo, { format: "jpeg", quality: 89 }), "4:2:0");
  assert.equal(await sampling("a.png", photo, { format: "jpeg", quality: 90 }), "4:4:4");
  const graphic = await thumbOf("a.png", await sharp(strokes).png().toBuffer(), { format: "jpeg" });
  assertColour((await look(graphic)).at(0.5, 0.5), [255, 0, 0], 24);

  const saved = await sharp(strokes).jpeg({ quality: 100 }).toBuffer();
  assert.deepEqual(
    await thumbOf("a.jpg", saved, { size: 150, format: "jpeg,webp" }),
    await thumbOf("a.jpg", saved, { size: 150 }),
  );
});

test("sharpening steepens an edge, and leaves flat colour and transparency alone", async () => {
  const half = await flat("#888").extend({ right: 64, background: "#444" }).png().toBuffer();
  const source = await sharp(half).extend({ bottom: 64, background: "transparent" }).toBuffer();
  const { at } = await look(await thumbOf("a.png", source, { sharpen: true }));
  assert.ok(at(63 / 128, 0.25)[0] > 0x88 + 4 && at(64 / 128, 0.25)[0] < 0x44 - 4);
  assertColour(at(0.25, 0.25), [0x88, 0x88, 0x88, 255], 0);
  assertColour(at(0.25, 63 / 128), [0x88, 0x88, 0x88, 255], 20);
  assert.equal(at(0.25, 0.5)[3], 0);
});

/** Values that only a wide gamut tells apart: sRGB's red is 234, 51, 35 in Display P3. */
const P3_RED = [255, 0, 0];
const SRGB_RED_IN_P3 = [234, 51, 35];

test("a wide source keeps its colours in Display P3, with a small profile, in each format", async () => {
  const source = withProfile(
    await flat("red").jpeg({ quality: 100 }).toBuffer(),
    profile(SPACES.displayP3),
  );
  for (const format of ["jpeg", "png", "webp", "avif"]) {
    const thumb = await thumbOf("a.jpg", source, { gamut: "p3", format, metadata: "all" });
    const { icc } = await headerOf(thumb);
    assert.ok(icc.length < 600, format);
    assertColour((await look(thumb)).at(0.5, 0.5), P3_RED, 4, format);
  }
});

test("in Display P3, ordinary colours, the background and a logo look as they do in sRGB", async () => {
  const dir = folder({ "logo.png": await flat("red").png().toBuffer() });
  const logo = {
    watermark: dir.path("logo.png"),
    watermarkOpacity: 1,
    watermarkPosition: "centre",
  };
  const bare = await flat("rgb(170 120 90)").jpeg({ quality: 100 }).toBuffer();
  for (const icc of [
    profile(SPACES.adobeRgb),
    tableProfile(SPACES.adobeRgb),
    profile(SPACES.displayP3),
  ]) {
    const options = { size: "128x64", fit: "contain", background: "red", format: "png", ...logo };
    const made = (gamut) => thumbOf("a.jpg", withProfile(bare, icc), { ...options, gamut });
    const [wide, narrow] = [await made("p3"), await look(await made("srgb"))];
    const shown = await look(await sharp(wide).png().toBuffer());
    assertColour(shown.at(0.3, 0.1), narrow.at(0.3, 0.1), 4);
    for (const x of [0.1, 0.5]) assertColour((await look(wide)).at(x, 0.5), SRGB_RED_IN_P3, 2);
  }
  const hdr = await thumbOf("a.avif", fixture("colour/pq.avif"), { gamut: "p3", trim: true });
  assert.ok((await headerOf(hdr)).icc);
});

test("an sRGB source stays as it is under --gamut p3", async () => {
  for (const source of [photo, await card().withIccProfile("srgb").png().toBuffer()])
    assert.deepEqual(
      await thumbOf("a.png", source, { gamut: "p3" }),
      await thumbOf("a.png", source),
    );
});

test("a preset, thumbnail() and a Vite import give the same file for the same options", async () => {
  const source = await sharp(photo).extend({ left: 60, top: 9, background: "white" }).toBuffer();
  const options = {
    ...{ size: "50pct", fit: "contain", format: "jpeg", trim: true, margin: 4 },
    ...{ sharpen: true, gamut: "p3", maxOutput: "2.5kB" },
  };
  const expected = await thumbOf("a.png", source, { presets: { shop: options } });
  assert.ok(expected.length <= 2500);
  assert.equal((await look(expected)).size, "150x100");
  assert.deepEqual((await thumbnail(source, options)).outputs[0].data, expected);

  const dir = folder({
    "a.png": source,
    "index.html": '<script type="module" src="/main.js"></script>',
    "main.js": `import a from "./a.png?${new URLSearchParams(options)}&thumbs"; console.log(a);`,
  });
  const assetsInlineLimit = 0;
  await build({
    root: dir.root,
    logLevel: "silent",
    plugins: [plugin()],
    build: { assetsInlineLimit },
  });
  const asset = dir.list("dist").find((path) => path.endsWith(".jpg"));
  assert.deepEqual(dir.read(`dist/${asset}`), expected);
});
