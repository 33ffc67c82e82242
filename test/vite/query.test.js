import assert from "node:assert/strict";
import { test } from "node:test";
import thumbs from "batch-thumbs/vite";
import sharp from "sharp";
import { build } from "vite";
import { profile, SPACES } from "../../fixtures/icc.js";
import { withProfile } from "../../fixtures/jpeg-edits.js";
import { folder } from "../helpers/command.js";
import { assertCard, assertColour, card, jpeg, look } from "../helpers/pictures.js";
import { devServer } from "../helpers/vite-server.js";

test("a query takes a size cap, trim, margin, sharpen, gamut and relative sizes", async (t) => {
  const dir = folder({
    "package.json": "{}",
    "a.jpg": await jpeg(600, 400, { texture: 20 }),
    "wide.jpg": withProfile(await jpeg(600, 400), profile(SPACES.displayP3)),
    "bordered.png": await sharp(await card(120, 80).png().toBuffer())
      .extend({ left: 200, top: 50, background: "white" })
      .toBuffer(),
  });
  const { imported, bytes } = await devServer(t, { root: dir.root, plugins: [thumbs()] });
  const output = async (file, query) => bytes(await imported(`${file}?import&${query}&thumbs&url`));

  for (const [size, expected] of [
    ["50%25", "300x200"],
    ["100x,50pct", "300x200"],
    ["50pct,450x", "450x300"],
    ["450x,original", "600x400"],
  ])
    assert.equal((await look(await output("a.jpg", `size=${size}`))).size, expected, size);

  const plain = await output("a.jpg", "size=300&maxOutput=false&sharpen=false");
  const cap = Math.round(plain.length * 0.8);
  assert.ok((await output("a.jpg", `size=300&maxOutput=${cap}`)).length <= cap);
  assert.ok((await output("a.jpg", "size=300&sharpen")).length > plain.length);

  await assertCard(await output("bordered.png", "size=120&trim"), "120x80");
  const padded = await look(await output("a.jpg", "size=150x100&fit=contain&margin=20%25"));
  assertColour(padded.at(0.25, 0.1), [255, 255, 255]);

  const profileOf = async (query) => (await sharp(await output("wide.jpg", query)).metadata()).icc;
  assert.deepEqual(
    [!!(await profileOf("size=60")), !!(await profileOf("gamut=p3"))],
    [false, true],
  );
});

const HTML_IN_SVG =
  '<svg xmlns="http://www.w3.org/2000/svg" width="30" height="20"><foreignObject width="30" height="20"><p xmlns="http://www.w3.org/1999/xhtml">Hi</p></foreignObject></svg>';
const PRESETS = { icon: { size: "60x", density: [1, 2], format: "png", svg: "keep" } };

test("a query and a preset take density and svg, in the dev server", async (t) => {
  const files = {
    "a.jpg": await jpeg(600, 400, { texture: 3 }),
    "tiny.jpg": await jpeg(30, 20),
    "a.svg": HTML_IN_SVG,
  };
  const dir = folder({ "package.json": "{}", ...files });
  const plugins = [thumbs({ presets: PRESETS })];
  const { imported, bytes, get } = await devServer(t, { root: dir.root, plugins });
  for (const query of ["preset=icon", "size=60x&density=1,2&format=png&svg=keep"]) {
    const { srcset } = await imported(`a.jpg?import&${query}&thumbs`);
    const [, single, double] = /^(\S+) 1x, (\S+) 2x$/.exec(srcset.png);
    await assertCard(await bytes(single), "60x40");
    await assertCard(await bytes(double), "120x80");
    assert.equal(
      await imported(`a.jpg?import&${query}&thumbs&url`)
        .then(bytes)
        .then(look)
        .then(({ size }) => size),
      "120x80",
    );
    assert.match((await imported(`tiny.jpg?import&${query}&thumbs`)).srcset.png, /^\S+ 1x$/);

    const { outputs } = await imported(`a.svg?import&${query}&thumbs`);
    const response = await get(outputs[0].url);
    assert.deepEqual(
      [outputs.length, response.headers.get("content-type"), await response.text()],
      [1, "image/svg+xml", HTML_IN_SVG],
    );
  }
});

test("a build copies a kept SVG, from an import, a page and a style sheet", async () => {
  const dir = folder({
    "art/a.svg": HTML_IN_SVG,
    "index.html": `<img src="art/a.svg?thumbs"><style>p { background: url(./art/a.svg?thumbs) }</style>
      <script type="module">import all from "virtual:thumbs"; console.log(all)</script>`,
  });
  const plugins = [thumbs({ input: "art", svg: "keep" })];
  await build({ root: dir.root, logLevel: "silent", plugins, build: { assetsInlineLimit: 0 } });
  const pictures = dir.list("dist").filter((path) => !/\.(html|js)$/.test(path));
  assert.ok(pictures.length > 0);
  for (const path of pictures) assert.equal(`${dir.read(`dist/${path}`)}`, HTML_IN_SVG);
  assert.doesNotMatch(`${dir.read("dist/index.html")}`, /thumbs|a\.svg/);
});

test("a query's own text replaces the plugin's logo, and watermark=false removes a text", async (t) => {
  const files = { "a.jpg": await jpeg(600, 400), "logo.png": await card(40, 20).png().toBuffer() };
  const dir = folder({ "package.json": "{}", ...files });
  const presets = { proof: { watermark: false, watermarkText: "Proof" } };
  const plugins = [thumbs({ size: 300, watermark: "logo.png", watermarkOpacity: 1, presets })];
  const { imported, bytes } = await devServer(t, { root: dir.root, plugins });
  const output = async (query) => bytes(await imported(`a.jpg?import&${query}&thumbs&url`));
  const [plain, text] = [await output("watermark=false"), await output("watermarkText=Proof")];
  assert.ok(!text.equals(plain) && text.equals(await output("preset=proof")));
  assert.ok(plain.equals(await output("preset=proof&watermark=false")));
});
