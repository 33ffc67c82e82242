import assert from "node:assert/strict";
import { existsSync, renameSync } from "node:fs";
import { test } from "node:test";
import { thumbnail, thumbs } from "batch-thumbs";
import sharp from "sharp";
import { profile, SPACES, toSrgb } from "../../fixtures/icc.js";
import { withProfile } from "../../fixtures/jpeg-edits.js";
import { folder, until } from "../helpers/command.js";
import { thumbOf } from "../helpers/first-output.js";
import { assertColour, card, jpeg, look, png } from "../helpers/pictures.js";

const [MAGENTA, GREY] = [
  [255, 0, 255],
  [100, 100, 100],
];
const plain = (width, height, [r, g, b], alpha) =>
  sharp({
    create: {
      width,
      height,
      channels: alpha === undefined ? 3 : 4,
      background: { r, g, b, alpha },
    },
  });
const svg = (fill) =>
  `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 4 2"><path d="M0 0h4v2H0z" fill="${fill}"/></svg>`;

const logos = folder({
  "logo.png": await plain(40, 20, MAGENTA).png().toBuffer(),
  "logo.webp": await plain(1000, 500, MAGENTA).webp({ lossless: true }).toBuffer(),
  "logo.svg": svg("#f0f"),
  "tall.png": await plain(10, 100, MAGENTA).png().toBuffer(),
  "half.png": await plain(40, 20, MAGENTA, 0.5).png().toBuffer(),
});
const backdrop = await plain(400, 200, GREY).png().toBuffer();
const SOLID = { watermark: logos.path("logo.png"), watermarkOpacity: 1, size: 200 };

/** Where the magenta is: its bounds as left, top, width and height, and its share of the picture. */
async function markIn(file, page = 0) {
  const { data, info } = await sharp(file, { page })
    .removeAlpha()
    .raw()
    .toBuffer({ resolveWithObject: true });
  const [xs, ys] = [[], []];
  for (let at = 0; at < data.length; at += 3) {
    if (data[at] < 200 || data[at + 1] > 50 || data[at + 2] < 200) continue;
    xs.push((at / 3) % info.width);
    ys.push(Math.floor(at / 3 / info.width));
  }
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  return {
    box: [left, top, Math.max(...xs) + 1 - left, Math.max(...ys) + 1 - top],
    share: (3 * xs.length) / data.length,
  };
}
const marked = (options) => thumbOf("a.png", backdrop, { ...SOLID, ...options });

test("a PNG, WebP or SVG logo takes its share of the width, at its position", async () => {
  for (const [options, box] of [
    [{}, [157, 77, 40, 20]],
    [{ watermark: logos.path("logo.webp") }, [157, 77, 40, 20]],
    [{ watermark: logos.path("logo.svg") }, [157, 77, 40, 20]],
    [{ size: 400 }, [314, 154, 80, 40]],
    [{ watermarkPosition: "top-left", watermarkSize: "10%" }, [3, 3, 20, 10]],
    [{ watermarkPosition: "top" }, [80, 3, 40, 20]],
    [{ watermarkPosition: "center", watermarkSize: 0.5 }, [50, 25, 100, 50]],
    [{ watermarkSize: 1 }, [0, 0, 200, 100]],
    [{ watermark: logos.path("tall.png") }, [187, 0, 10, 100]],
    [{ size: 1 }, [0, 0, 1, 1]],
  ])
    assert.deepEqual((await markIn(await marked(options))).box, box, JSON.stringify(options));
});

test("tiles cover the whole picture, with gaps", async () => {
  const { box, share } = await markIn(await marked({ watermarkPosition: "tile" }));
  assert.deepEqual(box, [0, 4, 200, 92]);
  assert.ok(share > 0.3 && share < 0.5, `${share}`);
});

test("opacity multiplies the logo's own, over opaque and transparent pictures", async () => {
  const half = { ...SOLID, watermark: logos.path("half.png"), watermarkOpacity: 0.5 };
  const opaque = await look(await marked(half));
  assertColour(opaque.at(0.9, 0.85), [139, 75, 139, 255], 1);
  assertColour(opaque.at(0.1, 0.1), [...GREY, 255], 0);
  const clear = await plain(400, 200, GREY, 0).png().toBuffer();
  const over = await look(await thumbOf("a.png", clear, half));
  assertColour(over.at(0.9, 0.85), [...MAGENTA, 64], 1);
  assert.equal(over.at(0.1, 0.1)[3], 0);
});

test("it keeps its place and colour on turned, grey and wide-gamut pictures", async () => {
  const sources = [
    card(800, 1600).withMetadata({ orientation: 6 }),
    card(1600, 800).toColourspace("b-w"),
    card(1600, 800).withIccProfile("p3"),
  ];
  for (const source of sources) {
    const thumb = await thumbOf("a.jpg", await source.jpeg().toBuffer(), {
      ...SOLID,
      format: "png",
    });
    assert.deepEqual((await markIn(thumb)).box, [157, 77, 40, 20]);
    assertColour((await look(thumb)).at(0.9, 0.85), MAGENTA, 0);
  }
});

test("a logo's own colour profile is applied", async () => {
  const colour = [60, 170, 80];
  logos.write(
    "wide.jpg",
    withProfile(await plain(40, 20, colour).jpeg().toBuffer(), profile(SPACES.adobeRgb)),
  );
  const thumb = await look(await marked({ watermark: logos.path("wide.jpg") }));
  assertColour(thumb.at(0.9, 0.85), toSrgb(SPACES.adobeRgb, colour));
});

test("every frame of an animation has it, and the timing stays", async () => {
  const frames = await Promise.all([0, 10, 20].map((texture) => png(200, 100, { texture })));
  const timing = { delay: [50, 120, 300], loop: 3 };
  const bytes = await sharp(frames, { join: { animated: true } })
    .gif(timing)
    .toBuffer();
  for (const format of ["gif", "webp"]) {
    const thumb = await thumbOf("a.gif", bytes, { ...SOLID, format, lossless: true });
    const { delay, loop } = await sharp(thumb).metadata();
    assert.deepEqual({ delay, loop }, timing);
    for (const page of [0, 1, 2])
      assert.deepEqual((await markIn(thumb, page)).box, [157, 77, 40, 20], `${format} ${page}`);
  }
});

test("a source that could otherwise be copied is marked, and keeps its notice", async () => {
  const bytes = await card(200, 100, { texture: 20 })
    .withExif({ IFD0: { Copyright: "Fixture notice" } })
    .jpeg({ quality: 50 })
    .toBuffer();
  const thumb = await thumbOf("a.jpg", bytes, { ...SOLID, metadata: "all" });
  assertColour((await look(thumb)).at(0.88, 0.86), MAGENTA, 25);
  assert.ok(thumb.includes("Fixture notice"));
});

test("a changed logo makes outputs stale, and a moved one does not", async () => {
  const dir = folder({ "in/a.png": backdrop, "logo.svg": svg("#f0f") });
  const run = async (logo) =>
    (await dir.run("in", "out", "-j", 2, "--watermark", logo, "--watermark-opacity", 1)).outcomes;
  assert.deepEqual(await run("logo.svg"), { "a.png": "done" });
  renameSync(dir.path("logo.svg"), dir.path("moved.svg"));
  assert.deepEqual(await run("moved.svg"), { "a.png": "fresh" });
  dir.write("moved.svg", svg("#0f0"));
  assert.deepEqual(await run("moved.svg"), { "a.png": "done" });
  assertColour((await look(dir.path("out/a_thumb.png"))).at(0.9, 0.85), [0, 255, 0], 0);
});

test("a watch takes up a changed logo on its next pass", async () => {
  const dir = folder({ "in/a.png": backdrop, "logo.png": logos.read("logo.png") });
  const watch = dir.start(["in", "out", "--json", "--watch", "--watermark", "logo.png"]);
  await until(() => watch.summary);
  const before = dir.tree("out")["a_thumb.png"];
  dir.write("logo.png", logos.read("tall.png"));
  dir.write("in/b.png", backdrop);
  await until(() => watch.events.filter(({ type }) => type === "summary").length === 2);
  watch.child.kill();
  const after = dir.tree("out");
  assert.notEqual(after["a_thumb.png"], before);
  assert.equal(after["a_thumb.png"], after["b_thumb.png"]);
});

test("presets have their own logos or none, from the config file's folder", async () => {
  const presets = { inherits: {}, own: { watermark: "tall.png" }, none: { watermark: false } };
  const dir = folder({
    "in/a.png": backdrop,
    "site/logo.png": logos.read("logo.png"),
    "site/tall.png": logos.read("tall.png"),
    "site/config.json": JSON.stringify({ ...SOLID, watermark: "logo.png", presets }),
  });
  const { code, stderr } = await dir.thumbs("in", "out", "--config", "site/config.json");
  assert.equal(code, 0, stderr);
  const markOf = (preset) => markIn(dir.path(`out/a_thumb_${preset}.png`));
  assert.deepEqual((await markOf("inherits")).box, [157, 77, 40, 20]);
  assert.deepEqual((await markOf("own")).box, [187, 0, 10, 100]);
  assert.equal((await markOf("none")).share, 0);
});

test("a missing or broken logo exits 2, before anything is written", async () => {
  const whole = await png(300, 300, { texture: 30 });
  const dir = folder({
    "in/a.jpg": await jpeg(),
    "cut.png": whole.subarray(0, whole.length >> 1),
    "text.png": "a logo",
    "open.svg": svg("red").slice(0, -20),
  });
  for (const [logo, cause] of [
    ["gone.png", /no such file/],
    ["in", /not a regular file/],
    ["cut.png", /truncated/],
    ["text.png", /not an image/],
    ["open.svg", /SVG|XML|truncated/i],
  ]) {
    const { code, stderr } = await dir.thumbs("in", "out", "--watermark", logo);
    assert.equal(code, 2, logo);
    assert.ok(stderr.includes(`cannot use the watermark ${logo}`), stderr);
    assert.match(stderr, cause);
  }
  assert.ok(!existsSync(dir.path("out")));
});

test("a logo that shows nothing gives no unmarked output", async () => {
  const dir = folder({
    "in/a.png": backdrop,
    "logo.png": await plain(9, 9, GREY, 0).png().toBuffer(),
  });
  const { files } = await dir.run("in", "out", "--watermark", "logo.png");
  assert.match(files[0].error.message, /watermark: it is wholly transparent/);
});

test("a logo on a plain JPEG is not squeezed into the source's bytes", async () => {
  const logo = logos.path("logo.png");
  const options = { size: "original", watermark: logo, watermarkPosition: "tile" };
  const source = await plain(600, 400, GREY).jpeg().toBuffer();
  const sizeAt = async (quality) =>
    (await thumbOf("a.jpg", source, { ...options, quality })).length;
  // Padding gives it as many bytes as the output has at a poor quality.
  const padded = Buffer.concat([source], await sizeAt(12));
  assert.equal((await thumbOf("a.jpg", padded, options)).length, await sizeAt(80));
});

test("a logo goes on the photo, and never on its padding or margin", async () => {
  const padded = { fit: "contain", lossless: true };
  for (const [options, box] of [
    [padded, [157, 127, 40, 20]],
    [{ ...padded, position: "top" }, [157, 77, 40, 20]],
    [
      { ...padded, size: "600x100", position: "right", watermarkPosition: "top-left" },
      [403, 3, 40, 20],
    ],
    [{ ...padded, size: 240, margin: 20 }, [177, 147, 40, 20]],
    [{ ...padded, size: 600 }, [414, 354, 80, 40]],
    [{ size: 140, fit: "cover", margin: 20 }, [97, 107, 20, 10]],
  ])
    assert.deepEqual((await markIn(await marked(options))).box, box, JSON.stringify(options));
  const [, top, , height] = (await markIn(await marked({ ...padded, watermarkPosition: "tile" })))
    .box;
  assert.ok(top >= 50 && top + height <= 150 && height > 60, `tiles cover rows ${top} + ${height}`);
});

/** Marks a plain picture with text. Returns the mark's width over its height, and its contrast. */
async function lettering(watermarkText, level) {
  const source = await plain(800, 400, [level, level, level]).png().toBuffer();
  const options = { size: 800, watermarkText, watermarkSize: 0.5, lossless: true };
  const [{ data }] = (await thumbnail(source, options)).outputs;
  const { data: ink, info } = await sharp(data).trim().raw().toBuffer({ resolveWithObject: true });
  const contrast = ink.reduce((most, value) => Math.max(most, Math.abs(value - level)), 0);
  return { width: info.width, shape: info.width / info.height, contrast };
}

test("text stands out on white and on black, and markup in it is drawn as it is written", async () => {
  for (const level of [0, 255]) {
    const { width, contrast } = await lettering("© Jane", level);
    assert.ok(width > 340 && width <= 400 && contrast > 150, `${width} px, ${contrast} levels`);
  }
  const bare = await lettering("Jane", 0);
  for (const text of ["<b>Jane</b>", "</span>Jane & <", "&#74;&#97;&#110;e"])
    assert.ok((await lettering(text, 0)).shape > 2 * bare.shape, text);
});

test("text that cannot be drawn stops the run at once, and changed text makes outputs again", async () => {
  const dir = folder({ "in/a.png": backdrop });
  for (const [args, message] of [
    // Unicode has not assigned this code point, so no font has it.
    [["--watermark-text", "Jane \u05ff"], /no installed font has .*U\+05FF/],
    [["--watermark-text", "\u{40000}"], /no installed font has .*U\+40000/],
    [["--watermark-text", " "], /no visible letter/],
    [["--watermark-text", "a".repeat(501)], /over 500 characters/],
    [["--watermark", "© Jane"], /no such file.*--watermark-text/],
  ]) {
    const { code, stderr } = await dir.run("in", "out", ...args);
    assert.equal(code, 2);
    assert.match(stderr, message);
    assert.ok(!existsSync(dir.path("out")));
  }
  const statuses = [];
  for (const watermarkText of ["Jane", "Jane", "John"]) {
    const { results } = await thumbs({
      input: dir.path("in"),
      output: dir.path("out"),
      watermarkText,
    });
    statuses.push(results[0].status);
  }
  assert.deepEqual(statuses, ["done", "fresh", "done"]);
});
