import assert from "node:assert/strict";
import { test } from "node:test";
import { thumbnail } from "batch-thumbs";
import sharp from "sharp";
import { thumbOf } from "../helpers/first-output.js";
import { assertCard, assertColour, card, jpeg, look, png } from "../helpers/pictures.js";

const canvas = (width, height, background, noise) =>
  sharp({ create: { width, height, background, channels: noise ? 3 : 4, noise } });
/** A card of 300×200 at no multiple of a JPEG's block. */
const onBackdrop = async (backdrop, left = 203, top = 117) =>
  backdrop.composite([{ input: await png(300, 200), left, top }]);
const trimmed = (name, bytes, options) =>
  thumbOf(name, bytes, { size: "original", trim: true, ...options });

/** Two frames of 200×100, in which a red square moves 60 px to the right. */
async function movingSquare() {
  const input = await canvas(20, 20, "red").png().toBuffer();
  const frame = (left) =>
    canvas(200, 100, "white")
      .composite([{ input, left, top: 30 }])
      .png()
      .toBuffer();
  return sharp([await frame(40), await frame(100)], { join: { animated: true } });
}

test("a border goes whether it is plain, transparent, noisy, compressed, or on two sides only", async () => {
  const grain = { type: "gaussian", mean: 220, sigma: 4 };
  const hidden = Buffer.alloc(800 * 600 * 4).map((_, at) => (at % 4 === 3 ? 0 : at * 37));
  const raw = { width: 800, height: 600, channels: 4 };
  const sources = {
    "plain.png": (await onBackdrop(canvas(800, 600, "#246"))).png(),
    "corner.png": (await onBackdrop(canvas(800, 600, "white"), 0, 0)).png(),
    "hidden-colours.png": (await onBackdrop(sharp(hidden, { raw }))).png(),
    "noisy.png": (await onBackdrop(canvas(800, 600, "white", grain))).png(),
    "ringing.jpg": (await onBackdrop(canvas(800, 600, "white"))).jpeg({ quality: 60 }),
  };
  for (const [name, source] of Object.entries(sources)) {
    const thumb = await trimmed(name, await source.toBuffer());
    const { width, height, size } = await look(thumb);
    const slack = name.endsWith("jpg") ? 2 : 0;
    assert.ok(Math.max(Math.abs(width - 300), Math.abs(height - 200)) <= slack, `${name}: ${size}`);
    await assertCard(thumb, size);
  }
});

test("a pale product, a hairline, a blank picture and one with no border all stay", async () => {
  const drawn = (shapes) =>
    sharp(
      Buffer.from(
        `<svg width="400" height="300"><rect width="400" height="300" fill="white"/>${shapes}</svg>`,
      ),
    ).png();
  const dot = '<rect x="100" y="100" width="20" height="20"/>';
  const expected = [
    [drawn(`<rect x="50" y="60" width="200" height="100" fill="#fafafa"/>${dot}`), "200x100"],
    [drawn(`<rect x="120" y="110" width="180" height="1" fill="#ddd"/>${dot}`), "200x20"],
    // The grey bar is content, and not the start of a backdrop that shades to white.
    [
      drawn(
        `<rect width="400" height="30" fill="#e0e0e0"/><rect x="9" width="1" height="1"/>${dot}`,
      ),
      "400x120",
    ],
    [drawn(""), "400x300"],
    [canvas(400, 300, "transparent").png(), "400x300"],
    [card(400, 300).png(), "400x300"],
    [canvas(1, 1, "red").png(), "1x1"],
  ];
  for (const [source, size] of expected)
    assert.equal((await look(await trimmed("a.png", await source.toBuffer()))).size, size);
});

test("a small product in a turned photo fills the box, with all of its detail", async () => {
  const product = await png(300, 200, { texture: 30 });
  const source = await canvas(2400, 1600, "white")
    .composite([{ input: product, left: 1904, top: 208 }])
    .withMetadata({ orientation: 3 })
    .jpeg({ quality: 98, chromaSubsampling: "4:4:4" })
    .toBuffer();
  const thumb = await trimmed("a.jpg", source, { size: 240, format: "png" });
  assert.equal((await look(thumb)).size, "240x160");
  const pixelsOf = (image) => image.removeAlpha().raw().toBuffer();
  const ours = await pixelsOf(sharp(thumb));
  const exact = await pixelsOf(sharp(product).rotate(180).resize(240));
  const error = exact.reduce((sum, value, at) => sum + Math.abs(value - ours[at]), 0);
  assert.ok(error / exact.length < 2, `${error / exact.length}`);
});

test("an enlarged product keeps its quality where the source has the size of the box", async () => {
  const product = await png(160, 160, { texture: 30 });
  const options = { size: 480, fit: "contain", margin: "5%", enlarge: true };
  const thumbs = [];
  for (const width of [480, 496]) {
    const source = canvas(width, 480, "white").composite([{ input: product, left: 160, top: 160 }]);
    thumbs.push(await trimmed("a.jpg", await source.jpeg().toBuffer(), options));
  }
  assert.ok(thumbs[0].equals(thumbs[1]), `${thumbs[0].length} and ${thumbs[1].length} bytes`);
});

test("a large product is cut from the reduced picture, and a drawing is drawn larger", async () => {
  const source = await canvas(2400, 1600, "white")
    .composite([{ input: await png(1800, 1200), left: 501, top: 77 }])
    .jpeg()
    .toBuffer();
  const thumb = await look(await trimmed("a.jpg", source, { size: 150 }));
  assert.ok(thumb.width === 150 && Math.abs(thumb.height - 100) <= 1, thumb.size);
  assertColour(thumb.at(0.03, 0.04), [200, 60, 50], 16);

  const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="100" height="100"><rect x="10" y="10" width="10" height="10"/><rect x="20" y="10" width="10" height="10" fill="red"/></svg>`;
  const drawing = await look(await trimmed("a.svg", svg, { size: 200 }));
  assert.ok(drawing.width === 200 && Math.abs(drawing.height - 100) <= 1, drawing.size);
  assertColour(drawing.at(0.49, 0.5), [0, 0, 0, 255]);
  assertColour(drawing.at(0.51, 0.5), [255, 0, 0, 255]);
});

test("an animation keeps what any frame shows, and its timing, inside a margin", async () => {
  const source = await (await movingSquare()).gif({ delay: [50, 200] }).toBuffer();
  for (const format of ["gif", "webp"]) {
    const box = { size: "100x40", fit: "contain", margin: 10, background: "blue", sharpen: true };
    const thumb = await trimmed("a.gif", source, { ...box, format, lossless: format === "webp" });
    assert.deepEqual((await sharp(thumb).metadata()).delay, [50, 200]);
    const second = await look(await sharp(thumb, { page: 1 }).png().toBuffer());
    assert.equal(second.size, "100x40");
    assertColour(second.at(0.09, 0.5), [0, 0, 255]);
    assertColour(second.at(0.15, 0.5), [255, 255, 255]);
    assertColour(second.at(0.85, 0.5), [255, 0, 0]);
  }
});

test("a margin is clear to the pixel, even beside a sharpened or a grey picture", async () => {
  const sources = [
    await jpeg(600, 400),
    await card(600, 400).toColourspace("b-w").jpeg().toBuffer(),
  ];
  for (const [index, fit] of ["contain", "cover"].entries()) {
    const options = { size: "200x100", fit, margin: "10%", background: "#48c", sharpen: true };
    const thumb = await look(
      await thumbOf("a.jpg", sources[index], { ...options, format: "png", lossless: true }),
    );
    assert.equal(thumb.size, "200x100");
    const isClear = (x, y) => `${thumb.at((x + 0.5) / 200, (y + 0.5) / 100)}` === "68,136,204,255";
    const left = fit === "contain" ? 40 : 10;
    assert.ok(
      isClear(100, 9) && isClear(100, 90) && isClear(left - 1, 50) && isClear(200 - left, 50),
    );
    assert.ok(
      !isClear(100, 10) && !isClear(100, 89) && !isClear(left, 50) && !isClear(199 - left, 50),
    );
  }
});

/** A picture of 600×400 whose backdrop has the level `shade(x, y)`, with x and y from 0 to 1. */
function shaded(shade, noise = 0) {
  let seed = 1;
  const random = () => {
    seed = (seed * 48271) % 2147483647;
    return seed / 2147483647 - 0.5;
  };
  const data = Buffer.alloc(3 * 600 * 400).map((_, at) => {
    const [x, y] = [(Math.floor(at / 3) % 600) / 600, Math.floor(at / 1800) / 400];
    return Math.min(255, shade(x, y) + noise * random() + 0.5);
  });
  return sharp(data, { raw: { width: 600, height: 400, channels: 3 } });
}

test("a backdrop goes although it shades in any direction, and a pale product on it stays", async () => {
  const shades = {
    down: (_, y) => 250 - 15 * y,
    steep: (_, y) => 220 + 30 * y,
    across: (x) => 40 + 20 * x,
    diagonal: (x, y) => 252 - 10 * x - 14 * y,
    sweep: (_, y) => 248 - 18 / (1 + Math.exp(-14 * (y - 0.6))),
    vignette: (x, y) => 250 - 44 * ((x - 0.5) ** 2 + (y - 0.5) ** 2),
  };
  for (const [name, shade] of Object.entries(shades)) {
    const pale = (x, y) => shade(x, y) - (x >= 0.25 && x < 0.75 && y >= 0.25 && y < 0.75 ? 10 : 0);
    for (const [kind, source] of [
      ["floating.jpg", (await onBackdrop(shaded(shade, 8))).jpeg()],
      ["standing.png", (await onBackdrop(shaded(shade), 203, 200)).png()],
      ["pale.png", shaded(pale).png()],
    ]) {
      const { width, height, size } = await look(await trimmed(kind, await source.toBuffer()));
      assert.ok(
        Math.abs(width - 300) <= 3 && Math.abs(height - 200) <= 3,
        `${name} ${kind}: ${size}`,
      );
    }
  }
});

test("a still and an animated output of one source are each trimmed to what they show", async () => {
  const source = await (await movingSquare()).gif().toBuffer();
  for (const format of [
    ["png", "webp"],
    ["webp", "png"],
  ]) {
    const { outputs } = await thumbnail(source, { size: "original", trim: true, format });
    const shapes = {};
    for (const { data } of outputs) {
      const { format, width, height, pages = 1 } = await sharp(data).metadata();
      shapes[format] = `${width}x${height} in ${pages}`;
    }
    assert.deepEqual(shapes, { png: "20x20 in 1", webp: "80x20 in 2" });
  }
});
