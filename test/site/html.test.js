import assert from "node:assert/strict";
import { chmodSync, readdirSync, rmSync, statSync, symlinkSync } from "node:fs";
import { test } from "node:test";
import { crc32 } from "node:zlib";
import sharp from "sharp";
import { folder } from "../helpers/command.js";
import { assertCard, jpeg, png } from "../helpers/pictures.js";

const A = await jpeg(600, 400, { texture: 10 });
const html = (dir, ...flags) => dir.run("html", "site", ...flags);
const pageOf = (dir, name = "index.html", encoding = "utf8") =>
  dir
    .read(`site/${name}`)
    .toString(encoding)
    .replace(/-[0-9a-f]{10}\./g, ".");
const sourcesOf = (page) => [...page.matchAll(/ src="([^"]*)"/g)].map(([, url]) => url);

const SIZES = "(max-width: 600px) 100vw, 600px";
const SET = 'src="a-jpg-600.webp" srcset="a-jpg-400.webp 400w, a-jpg-600.webp 600w"';

test("a tag gets a srcset and a size, and every other byte stays, on a second run too", async () => {
  const around = (first, second) =>
    `\ufeff<!DOCTYPE html>\r\n<P>é &copy <IMG  alt='a > b'\r\n${first} hidden/><p><img ${second} alt=$&>\r\n`;
  const files = { "site/a.jpg": A, "site/index.html": around("SRC = a.jpg", "src='a.jpg?v=2'") };
  const dir = folder(files);
  chmodSync(dir.path("site/index.html"), 0o640);
  assert.deepEqual((await html(dir)).outcomes, { "a.jpg": "done" });
  assert.equal(
    pageOf(dir),
    around(
      `${SET} sizes="${SIZES}" width="600" height="400"`,
      `${SET} sizes="auto, ${SIZES}" width="600" height="400" loading="lazy"`,
    ),
  );
  const [src] = sourcesOf(`${dir.read("site/index.html")}`);
  await assertCard(dir.path("site", src), "600x400", { tolerance: 24 });
  assert.equal(readdirSync(dir.path("site")).length, 4);
  const { mode, mtimeMs } = statSync(dir.path("site/index.html"));
  assert.equal(mode & 0o777, 0o640);

  const whole = dir.tree("site");
  assert.equal((await html(dir)).code, 0);
  assert.equal(statSync(dir.path("site/index.html")).mtimeMs, mtimeMs);
  assert.deepEqual(dir.tree("site"), whole);

  rmSync(dir.path("site"), { recursive: true });
  for (const [name, content] of Object.entries(files)) dir.write(name, content);
  assert.deepEqual((await html(dir)).outcomes, { "a.jpg": "fresh" });
  assert.deepEqual(dir.tree("site"), whole);
});

test("pages in other encodings keep their bytes", async () => {
  const text = '<p>é<img src="&eacute; 1,2.jpg">';
  const dir = folder({
    "site/é 1,2.jpg": A,
    "site/latin1.HTM": Buffer.from(text, "latin1"),
    "site/wide.html": Buffer.from(`\ufeff${text}`, "utf16le"),
  });
  await html(dir);
  const expected = /^\ufeff?<p>é<img src="%C3%A9%201%2C2-jpg-600\.webp" [^>]+>$/;
  assert.match(pageOf(dir, "latin1.HTM", "latin1"), expected);
  assert.match(pageOf(dir, "wide.html", "utf16le"), expected);
});

test("it leaves alone what is not a local still, or chooses its own file", async () => {
  const still = await png(60, 40);
  const control = Buffer.from("acTL\0\0\0\x02\0\0\0\0", "latin1");
  const [length, check] = [8, crc32(control)].map((value) =>
    Buffer.from(value.toString(16).padStart(8, "0"), "hex"),
  );
  const page = `<img src="a.SVG"><img src="https://example.com/a.jpg"><img src="//example.com/a.jpg">
<img src="data:image/gif;base64,R0"><img src="a.jpg" srcset="a.jpg 2x"><img src="a.jpg" data-thumbs="off">
<picture><source srcset="a.jpg"><img src="a.jpg"></picture><img src="a.jpg" data-src="b.jpg">
<img src="a.jpg" usemap="#m"><img><img src=""><img src="#"><img src="count.php"><img src="moving.png">
<!-- <img src="a.jpg"> --><script>"<img src='a.jpg'>"</script><textarea><img src="a.jpg"></textarea>
<template><img src="a.jpg"></template><code>&lt;img src="a.jpg"></code><p title='<img src="a.jpg">'>`;
  const dir = folder({
    "site/index.html": page,
    "site/a.jpg": A,
    "site/moving.png": Buffer.concat([
      still.subarray(0, 33),
      length,
      control,
      check,
      still.subarray(33),
    ]),
  });
  const before = dir.tree("site");
  const { code, outcomes } = await html(dir);
  assert.deepEqual([code, outcomes, dir.tree("site")], [0, {}, before]);
});

test("references follow <base> and --base-url, and keep their kind", async () => {
  const images = (...urls) => urls.map((url) => `<img src="${url}">`).join("");
  const dir = folder({
    "site/img/a.jpg": A,
    "site/p/q/index.html": images(
      ...["../../img/a.jpg", "/my%20blog/img/a.jpg"],
      ...["https://example.com/my blog/img/a.jpg", "/shop/a.jpg"],
    ),
    "site/p/based.html": `${images("a.jpg")}<base href="/my blog/img/">`,
    "site/remote.html": `<base href="https://cdn.example.com/my blog/">${images("img/a.jpg")}`,
  });
  assert.equal((await html(dir, "--base-url", "https://example.com/my blog")).code, 0);
  const made = "img/a-jpg-600.webp";
  assert.deepEqual(
    ["p/q/index.html", "p/based.html", "remote.html"].map((name) => sourcesOf(pageOf(dir, name))),
    [
      [
        `../../${made}`,
        `/my%20blog/${made}`,
        `https://example.com/my%20blog/${made}`,
        "/shop/a.jpg",
      ],
      ["a-jpg-600.webp"],
      ["img/a.jpg"],
    ],
  );
});

test("several formats make a <picture>, and the tag's own size and loading stay", async () => {
  const dir = folder({
    "site/a.jpg": A,
    "site/index.html":
      '<img src="a.jpg" width="90" loading="lazy" sizes="5em"><img src="a.jpg" width="50%" fetchpriority="high">',
  });
  await html(dir, "-s", "300x", "-f", "webp,jpeg");
  const start = (sizes) =>
    `<picture><source type="image/webp" srcset="a-jpg-300.webp 300w" sizes="${sizes}"><img src="a-jpg-300.jpg" srcset="a-jpg-300.jpg 300w"`;
  const sizes = "(max-width: 300px) 100vw, 300px";
  assert.equal(
    pageOf(dir),
    `${start("5em")} height="60" width="90" loading="lazy" sizes="5em"></picture>` +
      `${start(sizes)} sizes="${sizes}" width="50%" fetchpriority="high"></picture>`,
  );
});

test("a graphic is never offered in more bytes than it has, unless it is to be cropped", async () => {
  const dots = Buffer.alloc(1000 * 300).map((_, at) => (Math.imul(at, at >> 3) & 64 ? 255 : 0));
  const scan = await sharp(dots, { raw: { width: 1000, height: 300, channels: 1 } })
    .png({ colours: 2 })
    .toBuffer();
  for (const [flags, expected] of [
    [[], "scan-png-20.webp 20w, scan.png 1000w"],
    [["--aspect", "3:1"], "scan-png-20.webp 20w, scan-png-800.webp 800w"],
  ]) {
    const dir = folder({ "site/scan.png": scan, "site/index.html": '<img src="scan.png">' });
    await html(dir, "-s", "20x,800x", ...flags);
    assert.equal(/srcset="(.*?)"/.exec(pageOf(dir))[1], expected);
  }
});

test("a missing or broken picture names its page, and nothing outside the site is used", async () => {
  const tags = ["gone.jpg", "/bad.jpg", "/link.jpg", "/out/b.jpg", "/..%2fprivate/b.jpg"]
    .map((url) => `<img src="${url}">`)
    .join("");
  const dir = folder({
    "site/a.jpg": A,
    "site/bad.jpg": "x",
    "site/p/index.html": `${tags}<img src="../a.jpg">`,
    "private/b.jpg": A,
    "private/page.html": '<img src="/a.jpg">',
  });
  symlinkSync("../private/b.jpg", dir.path("site/link.jpg"));
  symlinkSync("../private/page.html", dir.path("site/page.html"));
  symlinkSync("../private", dir.path("site/out"));
  const outside = dir.tree("private");
  const { code, files, summary } = await html(dir);
  assert.deepEqual([code, summary.done, summary.failed], [1, 1, 5]);
  const messageOf = (name) => files.find(({ source }) => source === name).error.message;
  assert.equal(messageOf("p/gone.jpg"), "the site has no such file (on the page p/index.html)");
  assert.match(messageOf("bad.jpg"), /^not an image.*p\/index\.html/);
  assert.match(messageOf("link.jpg"), /^a link leads out of the site/);
  assert.ok(pageOf(dir, "p/index.html").startsWith(`${tags}<img src="../a-jpg-600.webp"`));
  assert.deepEqual(dir.tree("private"), outside);
});

test("a dry run, and options that cannot work, change nothing", async () => {
  const dir = folder({ "site/a.jpg": A, "site/index.html": '<img src="a.jpg">' });
  const before = dir.tree(".");
  assert.deepEqual((await html(dir, "--dry-run")).outcomes, { "a.jpg": "done" });
  for (const [flags, message] of [
    [["--state-dir", "site/cache"], /a folder apart from the site/],
    [["--name", "{name}.{ext}"], /expected \{hash\}/],
    [["--watch"], /cannot be used with --watch/],
  ]) {
    const { code, stderr } = await html(dir, ...flags);
    assert.equal(code, 2);
    assert.match(stderr, message);
  }
  assert.deepEqual(dir.tree("."), before);
});
