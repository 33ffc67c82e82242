import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { chmodSync, readdirSync, rmSync, statSync, symlinkSync } from "node:fs";
import { test } from "node:test";
import { crc32 } from "node:zlib";
import sharp from "sharp";
import { toSettings } from "../../dist/src/options/settings.js";
import { rewriteSite, SITE_DEFAULTS } from "../../dist/src/site/rewrite.js";
import { folder } from "../helpers/command.js";
import { assertCard, jpeg, png } from "../helpers/pictures.js";
import { needs } from "../helpers/platform.js";

const A = await jpeg(600, 400, { texture: 10 });
const html = (dir, ...flags) => dir.run("html", "site", ...flags);
const pageOf = (dir, name = "index.html", encoding = "utf8") =>
  dir
    .read(`site/${name}`)
    .toString(encoding)
    .replace(/-[0-9a-f]{10}\./g, ".");
const sourcesOf = (page) => [...page.matchAll(/ srcset="([^ ]*)/g)].map(([, url]) => url);
const leftOf = ({ site }) =>
  Object.fromEntries(Object.entries(site.tagsLeft).map(([why, { count }]) => [why, count]));
const unmarked = (page) => page.replace(/ data-thumbs-(added|src)(="[^"]*")?/g, "");

const added = (src, made = "a-jpg-600.webp") =>
  `srcset="${made} 600w" sizes="600px" data-thumbs-src="${src}" data-thumbs-added="sizes=600px"`;

test("a tag gains one candidate, and every other byte stays, on a second run too", async (t) => {
  const around = (first, second) =>
    `\ufeff<!DOCTYPE html>\r\n<P>é &copy <IMG  alt='a > b'\r\n${first} hidden/><p><img ${second} alt=$&>\r\n`;
  const files = { "site/a.jpg": A, "site/index.html": around("SRC = a.jpg", "src='a.jpg?v=2'") };
  const dir = folder(files);
  chmodSync(dir.path("site/index.html"), 0o640);
  assert.deepEqual((await html(dir)).outcomes, { "a.jpg": "done" });
  assert.equal(
    pageOf(dir),
    around(`SRC = a.jpg ${added("a.jpg")}`, `src='a.jpg?v=2' ${added("a.jpg?v=2")}`),
  );
  const [src] = sourcesOf(`${dir.read("site/index.html")}`);
  await assertCard(dir.path("site", src), "600x400", { tolerance: 24 });
  assert.equal(readdirSync(dir.path("site")).length, 3);
  const { mode, mtimeMs } = statSync(dir.path("site/index.html"));
  await t.test("so does its mode", needs("modes"), () => assert.equal(mode & 0o777, 0o640));

  const whole = dir.tree("site");
  assert.equal((await html(dir)).code, 0);
  assert.equal(statSync(dir.path("site/index.html")).mtimeMs, mtimeMs);
  assert.deepEqual(dir.tree("site"), whole);

  rmSync(dir.path("site"), { recursive: true });
  for (const [name, content] of Object.entries(files)) dir.write(name, content);
  assert.deepEqual((await html(dir)).outcomes, { "a.jpg": "fresh" });
  assert.deepEqual(dir.tree("site"), whole);
});

test("pages in other encodings find their pictures, and keep their bytes", async () => {
  const wide = (text) => Buffer.from(`\ufeff<p>é<img src="é 1,2.jpg"${text}>`, "utf16le");
  const narrow = (charset, name) => (text) =>
    Buffer.from(`<meta charset=${charset}>\x81<img alt="\x95\x5c" src="${name}"${text}>`, "latin1");
  const pages = {
    "latin1.HTM": [
      "é 1,2",
      (text) => Buffer.from(`é<img src="&eacute; 1,2.jpg"${text}>`, "latin1"),
    ],
    "windows.html": ["œ’é", narrow("windows-1252", "\x9c\x92&eacute;.jpg")],
    "japanese.html": ["表", narrow("Shift_JIS", "\x95\x5c.jpg")],
    "little.html": ["é 1,2", (text) => Buffer.concat([wide(text), Buffer.from("\n")])],
    "big.html": ["é 1,2", (text) => wide(text).swap16()],
    "unmarked.html": ["é 1,2", (text) => wide(text).subarray(2)],
  };
  const dir = folder();
  for (const [page, [name, bytesOf]] of Object.entries(pages)) {
    dir.write(`site/${name}.jpg`, A);
    dir.write(`site/${page}`, bytesOf(""));
  }
  for (const pagesChanged of [6, 0]) {
    const { files, summary } = await html(dir);
    assert.equal(summary.site.pagesChanged, pagesChanged);
    for (const [page, [name, bytesOf]] of Object.entries(pages)) {
      const [{ path }] = files.find(({ source }) => source === `${name}.jpg`).outputs;
      const src = `${name}.jpg`.replace(/[^ -~]/g, (one) => `&#${one.codePointAt(0)};`);
      const text = ` ${added(src, encodeURIComponent(path))}`;
      assert.deepEqual(dir.read(`site/${page}`), bytesOf(text), page);
    }
  }
});

test("it leaves alone what is not a local still, or chooses its own file", async () => {
  const still = await png(60, 40);
  const control = Buffer.from("acTL\0\0\0\x02\0\0\0\0", "latin1");
  const [length, check] = [8, crc32(control)].map((value) =>
    Buffer.from(value.toString(16).padStart(8, "0"), "hex"),
  );
  const page = `<img src="a.SVG"><img src="https://example.com/a.jpg"><img src="//example.com/a.jpg">
<img src="data:image/gif;base64,R0"><img src="a.jpg" srcset="a.jpg 2x"><img src="a.jpg" data-thumbs="off">
<picture><source srcset="a.jpg"><img src="a.jpg"></picture><img src="a.jpg" data-srcset="b.jpg">
<img src="a.jpg" usemap="#m"><img><img src=""><img src="#"><img src="count.php"><img src="moving.png">
<!-- <img src="a.jpg"> --><script>"<img src='a.jpg'>"</script><textarea><img src="a.jpg"></textarea>
<template><img src="a.jpg"></template><code>&lt;img src="a.jpg"></code><p title='<img src="a.jpg">'>
<img src="turned.webp">`;
  const dir = folder({
    "site/index.html": page,
    "site/php.html": `<?php echo "<p><img src='a.jpg'>"; ?>`,
    "site/amp.html": `<html ⚡><script async src="v0.js"></script><img src="a.jpg">`,
    "site/asp.html": `<% write("<p><img src='a.jpg'>") %>`,
    "site/turned.webp": await sharp(A).withMetadata({ orientation: 6 }).webp().toBuffer(),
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
  const { code, outcomes, summary } = await html(dir);
  assert.deepEqual([code, outcomes, dir.tree("site")], [0, {}, before]);
  assert.deepEqual(leftOf(summary), {
    "the page has PHP or other server code": 2,
    "not a raster picture": 2,
    "outside the site, or --base-url is wrong": 2,
    "no file": 4,
    "has its own srcset or <picture>": 3,
    "marked off": 1,
    "an AMP page may not load the script that thumbs adds": 1,
    "an image map": 1,
    "an animated PNG or AVIF": 1,
    "in a <template>": 1,
    "an orientation that not all browsers follow": 1,
  });
});

test("a tag is left where Next.js would fetch its original as well, for a linked page", async () => {
  const tags = '<img src="/é.jpg"><img src="/a.jpg"><script>self.__next_f.push([0])</script>';
  const dir = folder({
    "site/a.jpg": A,
    "site/é.jpg": A,
    "site/index.html": tags,
    "site/post.html": `<link rel="preload" as="image" href="/é.jpg">${tags}`,
    "site/post.txt": ':HL["/é.jpg","image"]\n',
  });
  const { summary } = await html(dir);
  assert.deepEqual(leftOf(summary), { "Next.js prefetches its original for another page": 1 });
  assert.deepEqual(sourcesOf(pageOf(dir)), ["/a-jpg-600.webp"]);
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
      [`../../${made}`, `/my%20blog/${made}`, `https://example.com/my%20blog/${made}`],
      ["a-jpg-600.webp"],
      [],
    ],
  );
});

test("sizes turns on several widths, and several formats make a <picture>", async () => {
  const page = `<img src="a.jpg" width="90" loading="lazy" sizes="5em"><img src="a.jpg" width="50%">`;
  const dir = folder({ "site/a.jpg": A, "site/index.html": page });
  await html(dir, "-s", "200x,300x", "-f", "webp,jpeg");
  const set = (ext, ...widths) => widths.map((px) => `a-jpg-${px}.${ext} ${px}w`).join(", ");
  const start = (sizes, ...widths) =>
    `<picture><source type="image/webp" srcset="${set("webp", ...widths)}" sizes="${sizes}"><img src="a.jpg" srcset="${set("jpg", ...widths)}" sizes="${sizes}"`;
  const own = 'width="90" loading="lazy" data-thumbs-own-sizes="5em">';
  assert.equal(
    unmarked(pageOf(dir)),
    `${start("min(5em, 600px)", 200, 300)} ${own}</picture>${start("600px", 300)} width="50%"></picture>`,
  );
  await html(dir, "--sizes", "50vw");
  const img = `<img src="a.jpg" srcset="${set("webp", 400, 600)}"`;
  assert.equal(
    unmarked(pageOf(dir)),
    `${img} sizes="min(5em, 600px)" ${own}${img} sizes="min(50vw, 600px)" width="50%">`,
  );
});

test("a page that an earlier release rewrote loses its width, height and lazy loading", async () => {
  const old = (name) =>
    `<img src="${name}.jpg" srcset="${name}-jpg-600-0123456789.webp 600w" sizes="100vw" width="600" height="400" loading="lazy" data-thumbs-added="sizes=100vw;width=600;height=400;loading=lazy" alt="">`;
  const dir = folder({ "site/a.jpg": A, "site/b.jpg": A, "site/index.html": old("a") + old("b") });
  await html(dir, "--exclude", "b.jpg");
  const kept = old("b").replace("-0123456789", "").replace(" data-", ' data-thumbs-src="b.jpg"$&');
  assert.equal(pageOf(dir), `<img src="a.jpg" ${added("a.jpg")} alt="">${kept}`);
});

test("a graphic keeps its size, and a photo is limited by its area, unless --size is set", async () => {
  const dir = folder({
    "site/diagram.png": await sharp(await jpeg(3600, 900))
      .png({ compressionLevel: 0 })
      .toBuffer(),
    "site/panorama.jpg": await jpeg(6000, 750, { texture: 10 }),
    "site/tall.jpg": await jpeg(700, 5000, { texture: 10 }),
    "site/index.html": '<img src="diagram.png"><img src="panorama.jpg"><img src="tall.jpg">',
  });
  const sizesWith = async (...flags) =>
    (await html(dir, ...flags)).files
      .flatMap(({ outputs }) => outputs.map(({ width, height }) => `${width}x${height}`))
      .sort();
  assert.deepEqual(await sizesWith(), ["3600x900", "4080x510", "700x5000"]);
  assert.deepEqual(await sizesWith("-s", "400x,800x"), ["700x5000", "800x100", "800x200"]);
});

test("when every picture is missing under one prefix, the error suggests --base-url", async () => {
  const page = '<img src="/my/blog/img/a.jpg"><img src="/my/blog/gone.jpg"><img src="img/a.jpg">';
  const dir = folder({ "site/img/a.jpg": A, "site/index.html": page });
  assert.match((await dir.thumbs("html", "site")).stderr, /pass --base-url \/my\/blog\/ /);
  dir.write("site/index.html", `${page}<img src="/img/a.jpg">`);
  assert.doesNotMatch((await dir.thumbs("html", "site")).stderr, /--base-url/);
});

test("an output that was edited is kept, unless --force is given", async () => {
  const dir = folder({ "site/a.jpg": A, "site/index.html": '<img src="a.jpg">' });
  const [{ path }] = (await html(dir)).files[0].outputs;
  const [made, page] = [dir.read(`site/${path}`), pageOf(dir)];
  for (const edited of [Buffer.from(made).fill(7, made.length - 20), await png(30, 20)]) {
    dir.write(`site/${path}`, edited);
    const { code, files } = await html(dir, "--prune");
    assert.deepEqual([code, files[0].error.code], [1, "OUTPUT_EXISTS"]);
    assert.deepEqual([dir.read(`site/${path}`), pageOf(dir)], [edited, page]);
  }
  assert.equal((await html(dir, "--force")).code, 0);
  assert.deepEqual(dir.read(`site/${path}`), made);
});

test("nothing is pruned when a page fails, since that page still uses its earlier files", async () => {
  const dir = folder({ "site/a.jpg": A, "site/index.html": '<img src="a.jpg">' });
  const [{ path }] = (await html(dir)).files[0].outputs;
  const args = { input: dir.path("site"), ...SITE_DEFAULTS, quality: 50, prune: true };
  const events = [];
  for await (const event of rewriteSite(toSettings(args, String, { command: "html" }))) {
    // The generator is still at work, and moves the tag after the page has been read.
    if (event.type === "file") dir.write("site/index.html", `<p>${dir.read("site/index.html")}`);
    events.push(event);
  }
  const { errors, pruned } = events.at(-1);
  assert.match(errors[0].message, /index.html.*changed while its pictures were being made/);
  assert.deepEqual([pruned, sourcesOf(`${dir.read("site/index.html")}`)], [undefined, [path]]);
  assert.ok(dir.list("site").includes(path));
  assert.deepEqual((await html(dir, "-q", "50", "--prune")).summary.pruned, [path]);
});

test("a rewritten page follows its picture, the options and its author, and --prune tidies", async () => {
  const page = '<link rel=preload as=image href="/a.jpg"><img src=a.jpg><img src=b.jpg>';
  const dir = folder({
    "site/a.jpg": A,
    "site/b.jpg": await jpeg(600, 400, { texture: 9 }),
    "site/index.html": page,
  });
  const made = (where = "site") => dir.list(where).filter((path) => path.endsWith(".webp"));
  const shown = () => sourcesOf(`${dir.read("site/index.html")}`);
  await html(dir);
  const [oldA, oldB] = shown();
  assert.match(
    pageOf(dir),
    /href="\/a.jpg" imagesrcset="\/a-jpg-600.webp 600w" imagesizes="600px"/,
  );

  dir.write("site/a.jpg", await jpeg(500, 500, { texture: 10 }));
  assert.deepEqual((await html(dir)).outcomes, { "a.jpg": "done", "b.jpg": "fresh" });
  const [newA] = shown();
  await assertCard(dir.path("site", newA), "500x500", { tolerance: 24 });
  assert.match(
    pageOf(dir),
    /imagesrcset="\/a-jpg-500.webp 500w" imagesizes="500px".* sizes="500px"/,
  );

  dir.write("logo.png", await png(60, 40));
  dir.write("site/linked.html", `<a href="${oldB}">`);
  dir.write(`site/${newA}`, "edited");
  dir.write(".cache/thumbs/site/notes-0123456789.txt", "not ours");
  const flags = ["--watermark", "logo.png", "--prune"];
  const before = dir.tree("site");
  assert.ok((await html(dir, ...flags, "--dry-run")).summary.pruned.includes(oldA));
  assert.deepEqual(dir.tree("site"), before);
  assert.deepEqual((await html(dir, ...flags)).summary.pruned, [newA, oldA]);
  assert.deepEqual(made(), [...shown(), oldB, newA].sort());
  assert.deepEqual(made(".cache/thumbs/site"), [...shown(), oldB].sort());
  assert.equal(`${dir.read(".cache/thumbs/site/notes-0123456789.txt")}`, "not ours");

  const edited = `${dir.read("site/index.html")}`.replace('sizes="600px"', 'sizes="9em"');
  dir.write("site/index.html", edited.replace("<img", '<img data-thumbs="off"'));
  rmSync(dir.path(".cache"), { recursive: true });
  const marked = shown();
  assert.deepEqual((await html(dir, "--prune")).summary.pruned, marked);
  assert.equal(
    unmarked(pageOf(dir)),
    '<link rel=preload as=image href="/a.jpg"><img data-thumbs="off" src=a.jpg><img src=b.jpg ' +
      'srcset="b-jpg-400.webp 400w, b-jpg-600.webp 600w" sizes="min(9em, 600px)" data-thumbs-own-sizes="9em">',
  );
});

test("it says what it did, and leaves a picture that it cannot make lighter", async () => {
  const exif = { IFD3: { GPSLatitudeRef: "N", GPSLatitude: "51/1 30/1 0/1" } };
  const located = await sharp(A).withExif(exif).webp({ lossless: true }).toBuffer();
  const leftover = `site/p/.thumbs-${randomUUID()}`;
  const dir = folder({
    "site/home.webp": located,
    "site/rough.webp": await sharp(A).webp({ quality: 1 }).toBuffer(),
    "site/index.html": `${"<div>".repeat(200_000)}<img src="home.webp"><img src="/blog/a.jpg">`,
    "site/rough.html": '<img src="rough.webp">',
    [leftover]: "half a page",
  });
  const { summary, files } = await html(dir, "-q", "100", "--exclude", "a.jpg");
  const [{ bytes }] = files.find(({ source }) => source === "home.webp").outputs;
  assert.deepEqual(summary.site, {
    pages: 2,
    pagesChanged: 1,
    tagsRewritten: 1,
    tagsLeft: {
      "its picture failed, or is not included": {
        count: 1,
        page: "index.html",
        src: "/blog/a.jpg",
      },
      "no lighter file could be made": { count: 1, page: "rough.html", src: "rough.webp" },
    },
    backgroundsRewritten: 0,
    backgroundsLeft: {},
    bytesBefore: located.length,
    bytesAfter: bytes,
    withLocation: ["home.webp"],
  });
  assert.equal(dir.list("site").length, 5);
  const { stderr } = await dir.thumbs("html", "site", "--base-url", "/shop/");
  assert.match(
    stderr,
    /1 left: outside the site, or --base-url is wrong \(\/blog\/a.jpg on index.html/,
  );
  assert.match(stderr, /hold a location: home.webp/);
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
    await html(dir, "-s", "20x,800x", "--sizes", "50vw", ...flags);
    assert.equal(/srcset="(.*?)"/.exec(pageOf(dir))[1], expected);
  }
});

/** Expects each of these URLs to fail and keep its tag, and gives their messages by source. */
async function messagesFor(urls, links = {}) {
  const tags = urls.map((url) => `<img src="${url}">`).join("");
  const dir = folder({
    "site/a.jpg": A,
    "site/bad.jpg": "x",
    "site/p/index.html": `${tags}<img src="../a.jpg">`,
    "private/b.jpg": A,
    "private/page.html": '<img src="/a.jpg">',
  });
  for (const [path, target] of Object.entries(links)) symlinkSync(target, dir.path(path));
  const outside = dir.tree("private");
  const { code, files, summary } = await html(dir);
  assert.deepEqual([code, summary.done, summary.failed], [1, 1, urls.length]);
  assert.ok(
    pageOf(dir, "p/index.html").startsWith(`${tags}<img src="../a.jpg" srcset="../a-jpg-600.webp`),
  );
  assert.deepEqual(dir.tree("private"), outside);
  return Object.fromEntries(files.map(({ source, error }) => [source, error?.message]));
}

test("a missing or broken picture names its page, and nothing outside the site is used", async () => {
  const messages = await messagesFor(["gone.jpg", "/bad.jpg", "/..%2fprivate/b.jpg"]);
  assert.equal(messages["p/gone.jpg"], "the site has no such file (on the page p/index.html)");
  assert.match(messages["bad.jpg"], /^not an image.*p\/index\.html/);
});

test("no link is followed out of the site", needs("symlinks"), async () => {
  const messages = await messagesFor(["/link.jpg", "/out/b.jpg"], {
    "site/link.jpg": "../private/b.jpg",
    "site/page.html": "../private/page.html",
    "site/out": "../private",
  });
  assert.match(messages["link.jpg"], /^a link leads out of the site/);
});

test("a dry run, and options that cannot work, change nothing", async () => {
  const dir = folder({ "site/a.jpg": A, "site/index.html": '<img src="a.jpg">' });
  const before = dir.tree(".");
  assert.deepEqual((await html(dir, "--dry-run")).outcomes, { "a.jpg": "done" });
  for (const [flags, message] of [
    [["--state-dir", "site/cache"], /a folder apart from the site/],
    [["--name", "{name}.{ext}"], /expected \{hash\}/],
    [["--watch"], /--watch cannot be used with thumbs html/],
    [["--fit", "cover", "--margin", "4"], /both sides/],
  ]) {
    const { code, stderr } = await html(dir, ...flags);
    assert.equal(code, 2);
    assert.match(stderr, message);
  }
  assert.deepEqual(dir.tree("."), before);
});
