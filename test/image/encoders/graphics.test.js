import assert from "node:assert/strict";
import { test } from "node:test";
import { thumbnail } from "batch-thumbs";
import sharp from "sharp";
import { card } from "../../helpers/pictures.js";

const made = async (source, options) => (await thumbnail(source, options)).outputs[0].data;
const drawn = (width, height, colourAt) => {
  const data = Buffer.alloc(3 * width * height);
  for (let at = 0; at < width * height; at++)
    data.set(colourAt(at % width, Math.floor(at / width)), 3 * at);
  return sharp(data, { raw: { width, height, channels: 3 } });
};
const print = (x, y) => (x % 9 < 2 && y % 20 < 12 ? [30, 30, 30] : [250, 251, 253]);

test("a gradient above text stays smooth, whichever way it runs", async () => {
  const gradients = {
    down: (_, y) => [40 + y / 4, 110 + y / 3, 150],
    across: (x) => [40 + x / 9, 110 + x / 12, 150],
    both: (x, y) => [40 + x / 10, 110 + y / 4, 150 + (x + y) / 22],
  };
  for (const [name, gradient] of Object.entries(gradients)) {
    const page = drawn(600, 700, (x, y) => (y < 200 ? gradient(x, y) : print(x, y)));
    const source = await page.png({ compressionLevel: 0 }).toBuffer();
    const thumb = await made(source, { size: "450x" });
    const data = await sharp(thumb).removeAlpha().raw().toBuffer();
    let steepest = 0;
    for (let at = 3 * 450; at < 3 * 450 * 140; at++) {
      const across = at % (3 * 450) < 3 ? 0 : data[at] - data[at - 3];
      steepest = Math.max(steepest, Math.abs(across), Math.abs(data[at] - data[at - 3 * 450]));
    }
    assert.ok(steepest <= 2, `${name}: a step of ${steepest}`);
  }
});

test("a palette keeps an off-white background exact, at every bit depth", async () => {
  for (const inks of [1, 3, 12, 50]) {
    const colourAt = (x, y) =>
      y < 30 ? print(5, 0) : x % 9 < 2 ? [(x >> 3) % inks, 0, 90] : print(5, 0);
    const page = drawn(451, 300, colourAt);
    const source = await page.clone().tiff({ compression: "none" }).toBuffer();
    const same = await made(source, { size: 451, format: "png" });
    assert.deepEqual(await sharp(same).raw().toBuffer(), await page.raw().toBuffer(), `${inks}`);
    for (const format of ["png", "webp"]) {
      const shrunk = await sharp(await made(source, { size: 300, format }))
        .raw()
        .toBuffer();
      assert.deepEqual([...shrunk.subarray(0, 3)], print(5, 0), `${inks} inks, ${format}`);
    }
  }
});

test("a smaller picture is not a heavier file", async () => {
  const photo = () => card(600, 400, { texture: 30 });
  const sources = {
    jpeg: await photo().jpeg({ quality: 55 }).toBuffer(),
    webp: await photo().webp({ quality: 60 }).toBuffer(),
  };
  for (const [name, source] of Object.entries(sources)) {
    const { length } = await made(source, { size: 560 });
    assert.ok(length <= source.length, `${name}: ${length} > ${source.length}`);
  }
  const asked = await made(sources.jpeg, { size: 560, quality: 80 });
  assert.ok(asked.length > sources.jpeg.length, "a quality that is asked for lifts the limit");
});

test("a lossy source gets a lossy WebP, and a lossless one a lossless WebP", async () => {
  const page = () => drawn(600, 400, print);
  const kindOf = async (source) =>
    (await made(source, { size: 200, format: "webp" })).toString("latin1", 12, 16);
  assert.equal(await kindOf(await page().png({ compressionLevel: 0 }).toBuffer()), "VP8L");
  assert.equal(await kindOf(await page().webp({ quality: 95 }).toBuffer()), "VP8 ");
  assert.equal(await kindOf(await page().jpeg({ quality: 95 }).toBuffer()), "VP8 ");
});

test("a palette PNG with gradients keeps a palette, and a true-colour one does not get it", async () => {
  const sweep = () => drawn(320, 320, (x, y) => [x / 2, y / 2, 200 - (x + y) / 4]);
  const isPalette = async (source) => (await sharp(await made(source)).metadata()).isPalette;
  assert.equal(await isPalette(await sweep().png({ palette: true, dither: 0 }).toBuffer()), true);
  assert.equal(await isPalette(await sweep().png({ adaptiveFiltering: true }).toBuffer()), false);
});
