import assert from "node:assert/strict";
import { test } from "node:test";
import { pictureHtml, thumbs } from "batch-thumbs";
import sharp from "sharp";
import { folder } from "../helpers/command.js";
import { jpeg } from "../helpers/pictures.js";

const A = await jpeg(600, 400);
const manifestOf = (dir) => JSON.parse(dir.read("out/manifest.json"));

test("pictureHtml gives escaped markup with a size", async () => {
  const dir = folder({ "in/a.jpg": A });
  await thumbs({
    input: dir.path("in"),
    output: dir.path("out"),
    size: ["300x", "600x"],
    format: ["jpeg", "webp"],
    manifest: true,
  });
  assert.equal(
    pictureHtml(manifestOf(dir).images["a.jpg"], { alt: '"><b>&', sizes: "50vw" }),
    '<picture><source type="image/webp" srcset="a_thumb_300x.webp 300w, a_thumb_600x.webp 600w" sizes="50vw">' +
      '<img src="a_thumb_600x.jpg" srcset="a_thumb_300x.jpg 300w, a_thumb_600x.jpg 600w" sizes="50vw" width="600" height="400" ' +
      'alt="&quot;&gt;&lt;b&gt;&amp;" loading="lazy" decoding="async"></picture>',
  );
});

test("pictureHtml takes a library result, and passes other attributes on", async () => {
  const dir = folder({ "in/a b.jpg": A, "in/bad.jpg": "x" });
  const { results } = await thumbs({ input: dir.path("in"), output: dir.path("out"), size: 300 });
  const [good, bad] = results.sort((a, b) => a.source.localeCompare(b.source));
  const attributes = { id: "hero", fetchpriority: "high", hidden: true, ismap: false };
  assert.equal(
    pictureHtml(good, { alt: "", baseUrl: "/img", width: 150, style: 'a:"b"', ...attributes }),
    '<picture><img src="/img/a%20b_thumb.jpg" srcset="/img/a%20b_thumb.jpg 300w" sizes="(max-width: 150px) 100vw, 150px" ' +
      'width="150" height="100" alt="" style="a:&quot;b&quot;" id="hero" fetchpriority="high" hidden loading="eager" decoding="async"></picture>',
  );
  assert.throws(() => pictureHtml(good, { alt: "", "a><b": 1 }), /attribute's name/);
  assert.throws(() => pictureHtml(bad, { alt: "" }), /bad\.jpg has no outputs: not an image/);
});

/** The manifest's entries, after a run over `files` with `options`. */
async function imagesOf(files, options) {
  const dir = folder(files);
  await thumbs({ input: dir.path("in"), output: dir.path("out"), manifest: true, ...options });
  return manifestOf(dir).images;
}

test("no srcset offers a narrower file that is heavier than a wider one", async () => {
  // Sharp stripes compress to almost nothing, until a resize gives them many shades.
  const stripes = Buffer.alloc(600 * 400).map((_, at) =>
    ((at % 600) ** 2 + 7 * Math.floor(at / 600)) % 11 < 5 ? 255 : 0,
  );
  const png = await sharp(stripes, { raw: { width: 600, height: 400, channels: 1 } })
    .png()
    .toBuffer();
  const { "a.png": image } = await imagesOf(
    { "in/a.png": png },
    { size: "20x,430x,600x", lossless: true },
  );
  assert.ok(image.outputs[1].bytes > image.outputs[2].bytes);
  assert.equal(image.srcset.png, "a_thumb_20x.png 20w, a_thumb_600x.png 600w");
  assert.doesNotMatch(pictureHtml(image, { alt: "" }), /430/);
});

test("one size at several densities is offered as 1x and 2x, by the files' real widths", async () => {
  const files = {
    "in/a.jpg": A,
    "in/short.jpg": await jpeg(180, 120),
    "in/tiny.jpg": await jpeg(60, 40),
  };
  const images = await imagesOf(files, { size: "120x", density: [1, 2] });
  assert.deepEqual(
    Object.values(images).map(({ srcset }) => srcset.jpeg),
    [
      "a_thumb.jpg 1x, a_thumb@2x.jpg 2x",
      "short_thumb.jpg 1x, short_thumb@2x.jpg 1.5x",
      "tiny_thumb.jpg 1x",
    ],
  );
  const html = (options) => pictureHtml(images["a.jpg"], { alt: "", ...options });
  assert.match(html(), / 2x" width="120" height="80" /);
  assert.match(html({ sizes: "10vw" }), /120w, \S+ 240w" sizes="10vw" width="120"/);
  assert.match(html({ width: 240 }), /120w, \S+ 240w" sizes="[^"]+ 240px" width="240"/);
});

test("several sizes at several densities are offered by width, and shown at the largest size", async () => {
  const images = await imagesOf({ "in/a.jpg": A }, { size: "120x,240x", density: [1, 2] });
  assert.deepEqual(images["a.jpg"].srcset.jpeg.match(/\d+w/g), ["120w", "240w", "480w"]);
  assert.match(pictureHtml(images["a.jpg"], { alt: "" }), / 240px" width="240" height="160"/);
});

test("a kept SVG is one plain img", async () => {
  const svg = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 30 20"/>';
  const options = { size: "100x,200x", format: "webp,auto", density: [1, 2], svg: "keep" };
  const { "a.svg": image } = await imagesOf({ "in/a.svg": svg }, options);
  assert.deepEqual(image.srcset, { svg: "a_thumb.svg" });
  assert.equal(
    pictureHtml(image, { alt: "", width: 60, sizes: "50vw" }),
    '<picture><img src="a_thumb.svg" width="60" height="40" alt="" loading="lazy" decoding="async"></picture>',
  );
});
