// `?thumbs` in pages, style sheets and libraries, and what the dev server must not give away.
import assert from "node:assert/strict";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import thumbs from "batch-thumbs/vite";
import sharp from "sharp";
import { build, createLogger } from "vite";
import { folder, until } from "../helpers/command.js";
import { assertCard, assertColour, jpeg, look } from "../helpers/pictures.js";
import { devServer } from "../helpers/vite-server.js";

const A = await jpeg(600, 400);

/** Each reference asks for a width of its own. */
const SITE = {
  "package.json": "{}",
  "img/a b.jpg": A,
  "public/p.jpg": A,
  "pages/index.html": `<link rel="stylesheet" href="../css/main.css">
<style>p { background: url("../img/a b.jpg?size=30&thumbs") }</style>
<p style="background: url(/img/a%20b.jpg?size=36&thumbs)">
<IMG alt=x SRC=../img/a%20b.jpg?size=42&amp;thumbs><img src='/p.jpg?thumbs&size=48' alt="y">
<img srcset="/img/a%20b.jpg?size=54&thumbs 1x,/img/a%20b.jpg?size=12,60&format=webp&thumbs 2x">
<!-- <img src="none.jpg?thumbs"> --><img src="https://a.test/a.jpg?thumbs">
<script type="module" src="../main.js"></script>`,
  "css/main.css":
    '@import "./parts/part.css"; a { background: url("@img/a b.jpg?size=66&thumbs") }',
  "css/parts/part.css": "b { background: url('../../img/a b.jpg?size=72&thumbs') }",
  "main.js": `import url from "./img/a b.jpg?size=78&thumbs&url";
// new URL("./none.jpg?thumbs", import.meta.url)
console.log(url, new URL("./img/a b.jpg?size=84&thumbs", import.meta.url));`,
};
const OUTPUT_URL = /\/site\/[^"'`)\n]*?_thumb[^"'`)&\s]*/g;
const WIDTHS = [30, 36, 42, 48, 54, 60, 66, 72, 78, 84];
const siteConfig = (dir) => ({
  root: dir.root,
  base: "/site/",
  logLevel: "silent",
  resolve: { alias: { "@img": dir.path("img") } },
  plugins: [thumbs()],
});

async function widthsShown(text, read) {
  const widths = new Set();
  for (const url of text.match(OUTPUT_URL)) {
    const bytes = await read(url);
    const { width } = await look(bytes);
    await assertCard(bytes, `${width}x${(width * 2) / 3}`, { tolerance: 16 });
    widths.add(width);
  }
  return [...widths].sort();
}

for (const transformer of ["postcss", "lightningcss"]) {
  test(`a build ships what pages and styles ask for, and no original (${transformer})`, async () => {
    const dir = folder(SITE);
    await build({
      ...siteConfig(dir),
      css: { transformer },
      build: { assetsInlineLimit: 0, rollupOptions: { input: dir.path("pages/index.html") } },
    });
    const files = dir.list("dist");
    const text = files
      .filter((path) => /\.(html|css|js)$/.test(path))
      .map((path) => dir.read(`dist/${path}`))
      .join();
    const read = (url) => dir.read(decodeURI(url).replace("/site", "dist"));
    assert.deepEqual(await widthsShown(text, read), WIDTHS);
    assert.equal(files.filter((path) => /^assets.*\.(jpg|webp)$/.test(path)).length, WIDTHS.length);
    assert.match(text, /<IMG alt=x src="[^"]+"><img src="[^"]+" alt="y">/);
    assert.match(text, /\.jpg 1x, \S+\.webp 2x".*none\.jpg\?thumbs.*a\.test\/a\.jpg\?thumbs/s);
  });
}

test("the dev server gives the same, and follows a change to the picture", async (t) => {
  const dir = folder(SITE);
  const { text, bytes, server } = await devServer(t, siteConfig(dir));
  const paths = [
    "pages/",
    "css/main.css?direct",
    "main.js",
    "img/a b.jpg?import&size=78&thumbs&url",
  ];
  const everything = async () => (await Promise.all(paths.map(text))).join();
  assert.deepEqual(await widthsShown(await everything(), bytes), WIDTHS);

  await until(() => server.watcher.getWatched()[dir.path("img")]?.length);
  dir.write("img/a b.jpg", await jpeg(100, 100));
  for (const path of paths) {
    await until(async () => {
      const [url] = (await text(path)).match(OUTPUT_URL);
      const { width, height } = await look(await bytes(url));
      return width === height;
    });
  }
});

test("a reference that cannot be met is said", async () => {
  const building = (html, customLogger) => {
    const dir = folder({ "index.html": html, "bad.jpg": "x", "public/p.jpg": A });
    return build({
      root: dir.root,
      logLevel: customLogger ? "warn" : "silent",
      customLogger,
      plugins: [thumbs()],
    });
  };
  await assert.rejects(building('<img src="no.jpg?thumbs">'), /cannot find no\.jpg/);
  await assert.rejects(
    building("<style>a{background:url(no.jpg?thumbs)}</style>"),
    /cannot find no\.jpg/,
  );
  await assert.rejects(building('<img src="bad.jpg?thumbs">'), /bad\.jpg: not an image/);
  const warnings = [];
  const logger = { ...createLogger("silent"), warn: (message) => warnings.push(message) };
  await building("<style>a{background:url(/p.jpg?thumbs)}</style>", logger);
  assert.match(warnings.join(), /p\.jpg\?thumbs is not resized/);
});

test("only a url() into the public folder is warned of, under any base, and no Tailwind class", async () => {
  const dir = folder({
    "index.html":
      '<link rel="stylesheet" href="a.css"><p class="bg-[url(/src/a.jpg?size=30&thumbs)]">',
    "a.css": String.raw`.bg-\[url\(\/src\/a\.jpg\?size\=30\&thumbs\)\] { background: url(/src/a.jpg?size=30&thumbs) }
a { background: url(/p.jpg?thumbs) } b { background: url("/q r.jpg?size=9&thumbs") }`,
    "src/a.jpg": A,
    "public/p.jpg": A,
    "public/q r.jpg": A,
  });
  for (const base of ["/", "/site/", "./", "https://cdn.test/x/"]) {
    const warnings = [];
    const customLogger = { ...createLogger("silent"), warn: (message) => warnings.push(message) };
    await build({ root: dir.root, base, logLevel: "warn", customLogger, plugins: [thumbs()] });
    assert.deepEqual(
      warnings.map((warning) => decodeURI(/(\/.*) is not resized/.exec(warning)?.[1] ?? warning)),
      ["/p.jpg?thumbs", "/q r.jpg?size=9&thumbs"],
      base,
    );
  }
});

test("a library carries its pictures within it", async () => {
  const dir = folder({
    "a.jpg": A,
    "main.js":
      'export { default as image } from "./a.jpg?size=60,90&thumbs"; export { default as url } from "./a.jpg?size=30&thumbs&url";',
  });
  const lib = { entry: "main.js", formats: ["es"], fileName: () => "lib.mjs" };
  await build({ root: dir.root, logLevel: "silent", plugins: [thumbs()], build: { lib } });
  assert.deepEqual(dir.list("dist"), ["lib.mjs"]);
  const { image, url } = await import(pathToFileURL(dir.path("dist/lib.mjs")));
  for (const output of [...image.outputs, { url, width: 30, height: 20, format: "jpeg" }]) {
    const [head, data] = output.url.split(",");
    assert.equal(head, `data:image/${output.format};base64`);
    await assertCard(Buffer.from(data, "base64"), `${output.width}x${output.height}`, {
      tolerance: 16,
    });
  }
  const [small, large] = image.outputs.filter(({ format }) => format === "webp");
  assert.equal(image.srcset.webp, `${small.url} 60w, ${large.url} 90w`);
  assert.equal(dir.read("dist/lib.mjs").toString().split(large.url).length, 2);
});

test("the dev server renders no file that it would not serve", async (t) => {
  const dir = folder({
    "site/package.json": "{}",
    "site/img/a.jpg": A,
    "site/img/secret.jpg": A,
    "site/index.html": '<img src="img/secret.jpg?thumbs">',
    "site/a.css": "a { background: url(img/secret.jpg?thumbs) }",
    "outside.jpg": A,
  });
  const { get, imported } = await devServer(t, {
    root: dir.path("site"),
    server: { fs: { deny: ["**/secret.*"] } },
    plugins: [thumbs({ input: "img", size: 30 })],
  });
  assert.equal((await imported("img/a.jpg?import&thumbs")).width, 600);
  const refused = [
    "img/secret.jpg?import&thumbs",
    "img/secret.jpg?import&thumbs&url",
    `@fs${pathToFileURL(dir.path("outside.jpg")).pathname}?import&thumbs`,
    "img/a.jpg?import&thumbs&watermark=img/secret.jpg",
    `img/a.jpg?import&thumbs&stateDir=${dir.path("state")}`,
    "index.html",
    "a.css?direct",
  ];
  for (const path of refused) assert.ok((await get(path)).status >= 400, path);
  assert.deepEqual(Object.keys(await imported("@id/__x00__virtual:thumbs")), ["a.jpg"]);
  assert.deepEqual(
    dir.list(".").filter((path) => /(secret|outside).*_thumb/.test(path)),
    [],
  );
});

test("a logo is found from Vite's root, and the newer picture options work in a query", async (t) => {
  const logo = (background) =>
    sharp({ create: { width: 40, height: 40, channels: 4, background } })
      .png()
      .toBuffer();
  const dir = folder({
    "package.json": "{}",
    "a.jpg": A,
    "logo.png": await logo("#f0f"),
    "other.png": await logo("#0ff"),
  });
  const { imported, bytes, server } = await devServer(t, {
    root: dir.root,
    plugins: [
      thumbs({
        size: 120,
        format: "png",
        watermark: "logo.png",
        watermarkPosition: "top-left",
        watermarkSize: 0.6,
        watermarkOpacity: 1,
        presets: { other: { watermark: "other.png" } },
      }),
    ],
  });
  const output = async (query) =>
    bytes((await imported(`a.jpg?import&thumbs&${query}`)).outputs[0].url);
  const mark = async (query) => (await look(await output(query))).at(0.25, 0.3);
  assertColour(await mark("effort=best"), [255, 0, 255]);
  assertColour(await mark("preset=other"), [0, 255, 255]);
  await assertCard(await output("watermark=false&aspect=2:1"), "120x60");
  const [low, high] = await Promise.all(
    [5, 95].map((quality) => output(`format=webp&quality=webp=${quality},avif=50`)),
  );
  assert.ok(low.length < high.length);

  await until(() => server.watcher.getWatched()[dir.root]?.includes("logo.png"));
  dir.write("logo.png", await logo("#000"));
  await until(async () => (await mark("effort=best"))[0] < 10);
});
