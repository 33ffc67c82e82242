import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import sharp from "sharp";
import { SPACES, toSrgb } from "../../../fixtures/icc.js";
import { headerSegments } from "../../../fixtures/jpeg-edits.js";
import { all, fixture } from "../../helpers/command.js";
import { inFolder } from "../../helpers/outcomes.js";
import { assertCard, CARD, card, jpeg, look, png } from "../../helpers/pictures.js";

test("every format gives the card, under the right name and in the right format", async () => {
  const pages = [await png(), await png(120, 80, { colours: CARD.toReversed() })];
  const sources = {
    "a.jfif": [await jpeg(), "a_thumb.jfif", "jpeg"],
    "b.JPE": [await jpeg(), "b_thumb.JPE", "jpeg"],
    "o.MPO": [Buffer.concat([await jpeg(), await jpeg(60, 60)]), "o_thumb.jpg", "jpeg"],
    "c.webp": [await card().webp().toBuffer(), "c_thumb.webp", "webp"],
    "d.avif": [await card().avif().toBuffer(), "d_thumb.avif", "heif"],
    "e.gif": [await card().gif().toBuffer(), "e_thumb.gif", "gif"],
    "f.tiff": [
      await sharp(pages, { join: { animated: true } })
        .tiff()
        .toBuffer(),
      "f_thumb.jpg",
      "jpeg",
    ],
    "g.HEIC": [fixture("formats/card.heic"), "g_thumb.jpg", "jpeg"],
    "h.bmp": [fixture("formats/card.bmp"), "h_thumb.png", "png"],
    "i.bmp": [fixture("formats/card-rle.bmp"), "i_thumb.png", "png"],
    "j.psd": [fixture("formats/card.psd"), "j_thumb.png", "png"],
    "k.jxl": [fixture("formats/card.jxl"), "k_thumb.jpg", "jpeg"],
    "l.jp2": [fixture("formats/card.jp2"), "l_thumb.jpg", "jpeg"],
    "m.j2k": [fixture("formats/card.j2k"), "m_thumb.jpg", "jpeg"],
    "n.tga": [fixture("formats/card.tga"), "n_thumb.jpg", "jpeg"],
    "really-png.jpg": [await png(), "really-png_thumb.jpg", "jpeg"],
    "really-heic.jpg": [fixture("formats/card.heic"), "really-heic_thumb.jpg", "jpeg"],
    "wrong-length.bmp": [
      Buffer.from(fixture("formats/card.bmp")).fill(1, 2, 5),
      "wrong-length_thumb.png",
      "png",
    ],
  };
  const dir = inFolder({
    ...Object.fromEntries(Object.entries(sources).map(([name, [bytes]]) => [name, bytes])),
    "notes.txt": "x",
  });
  assert.deepEqual((await dir.run("in", "out")).outcomes, all(Object.keys(sources), "done"));
  for (const [, output, format] of Object.values(sources)) {
    assert.equal((await sharp(dir.path("out", output)).metadata()).format, format, output);
    await assertCard(dir.path("out", output), "120x80");
  }
});

test("a TIFF's pages are counted, once each where they form a loop", async () => {
  const page = await png();
  const many = await sharp(Array(20).fill(page), { join: { animated: true } })
    .tiff()
    .toBuffer();
  const one = await card().tiff().toBuffer();
  const loop = Buffer.from(one);
  const first = loop.readUInt32LE(4);
  loop.writeUInt32LE(first, first + 2 + 12 * loop.readUInt16LE(first));
  const { files } = await inFolder({ "many.tif": many, "one.tif": one, "loop.tif": loop }).run(
    "in",
    "out",
  );
  const pages = Object.fromEntries(files.map((file) => [file.source, file.pages]));
  assert.deepEqual(pages, { "many.tif": 20, "one.tif": 1, "loop.tif": 1 });
});

test("an icon gives its largest picture", async () => {
  const dir = inFolder({ "a.ico": fixture("formats/card.ico") });
  await dir.run("in", "out");
  await assertCard(dir.path("out/a_thumb.png"), "48x48");
});

test("HEIC is upright, with Display P3 converted however it is declared", async () => {
  const dir = inFolder({
    "a.heic": fixture("formats/p3-rotated.heic"),
    "b.heif": fixture("formats/p3-nclx.heic"),
  });
  const colours = CARD.map((colour) => toSrgb(SPACES.displayP3, colour));
  for (const metadata of ["none", "all"]) {
    await dir.run("in", "out", "-f", "png", "--metadata", metadata);
    await assertCard(dir.path("out/a_thumb.png"), "120x80", { colours, tolerance: 8 });
    await assertCard(dir.path("out/b_thumb.png"), "120x80", { colours, tolerance: 14 });
  }
});

for (const progressive of [false, true]) {
  test(`quirks of a ${progressive ? "progressive" : "baseline"} JPEG do no harm, and missing pixels do`, async () => {
    const clean = await card(640, 480, { texture: 6 })
      .jpeg({ progressive, quality: 90 })
      .toBuffer();
    const scan = headerSegments(clean).at(-1);
    const end = clean.subarray(-2);
    const inserted = (bytes, at) =>
      Buffer.concat([bytes.subarray(0, at), Buffer.alloc(24, 1), bytes.subarray(at)]);
    const samsung = progressive ? clean : Buffer.from(clean).fill(0, scan.end - 3, scan.end);
    const cut = (bytes) => bytes.subarray(0, bytes.length * (progressive ? 0.3 : 0.99));
    const sound = {
      "clean.jpg": clean,
      "samsung.jpg": samsung,
      "stray.jpg": inserted(clean, scan.start),
      "padded.jpg": inserted(clean, -2),
      "video.jpg": Buffer.concat([clean, Buffer.from("\0\0\0\x18ftypmp42"), await png()]),
      "no-end.jpg": samsung.subarray(0, -2),
    };
    const short = {
      "cut.jpg": cut(clean),
      "cut-and-ended.jpg": Buffer.concat([cut(clean), end]),
      "cut-with-quirks.jpg": Buffer.concat([cut(inserted(samsung, scan.start)), end]),
      "header.jpg": clean.subarray(0, 100),
    };
    const dir = inFolder({ ...sound, ...short });
    for (const size of [32, 300]) {
      const { outcomes } = await dir.run("in", `${size}`, "-s", size);
      assert.deepEqual(outcomes, {
        ...all(Object.keys(sound), "done"),
        ...all(Object.keys(short), "TRUNCATED"),
      });
      assert.equal(dir.list(`${size}`).length, 6);
      for (const name of dir.list(`${size}`))
        await assertCard(dir.path(`${size}`, name), `${size}x${size * 0.75}`, { tolerance: 14 });
    }
  });
}

test("a JPEG with hundreds of scans is refused", async () => {
  const bytes = fixture("jpeg/420-progressive.jpg");
  const lastScan = bytes.subarray(bytes.lastIndexOf(Buffer.from([0xff, 0xda])), -2);
  const dir = inFolder({
    "a.jpg": Buffer.concat([
      bytes.subarray(0, -2),
      ...Array(200).fill(lastScan),
      bytes.subarray(-2),
    ]),
  });
  assert.match((await dir.run("in", "out")).stderr, /over 100 JPEG scans/);
});

test("when many files fail at once, each has its own reason", async () => {
  const textured = () => card(400, 300, { texture: 30 });
  const half = (bytes) => bytes.subarray(0, bytes.length >> 1);
  const kinds = {
    "cut.png": [half(await textured().png().toBuffer()), "TRUNCATED"],
    "cut.gif": [half(await textured().gif().toBuffer()), "TRUNCATED"],
    "cut.jpg": [half(await textured().jpeg().toBuffer()), "TRUNCATED"],
    "cut.webp": [half(await textured().webp().toBuffer()), "TRUNCATED"],
    "cut.bmp": [half(fixture("formats/card.bmp")), "TRUNCATED"],
    "cut.heic": [fixture("formats/card.heic").subarray(0, -30), "TRUNCATED"],
    "damaged.png": [(await textured().png().toBuffer()).fill(0, 2000, 2100), "CORRUPT"],
    "unclosed.svg": ["<svg ><g></svg>", "CORRUPT"],
    "empty.jpg": ["", "EMPTY"],
    "text.jpg": ["hello", "NOT_AN_IMAGE"],
    "page.png": ["<!DOCTYPE html><body><svg></svg>", "NOT_AN_IMAGE"],
    "good.png": [await png(), "done"],
  };
  const copies = (part) =>
    Object.fromEntries(
      [1, 2, 3, 4].flatMap((n) =>
        Object.entries(kinds).map(([name, kind]) => [`${n}/${name}`, kind[part]]),
      ),
    );
  const { code, outcomes, files } = await inFolder(copies(0)).run("in", "out");
  assert.deepEqual([code, outcomes], [1, copies(1)]);
  for (const { source, error } of files) {
    if (source.endsWith("damaged.png")) assert.match(error.message, /png/i);
    if (source.endsWith("unclosed.svg")) assert.match(error.message, /xml/i);
  }
});

test("an SVG reads no other file and no URL", async (t) => {
  let requests = 0;
  const server = createServer((_, response) => response.end(`${requests++}`)).listen(
    0,
    "127.0.0.1",
  );
  t.after(() => server.close());
  await once(server, "listening");
  const dir = inFolder({ "secret.png": await png() });
  const links = [
    "secret.png",
    pathToFileURL(dir.path("in/secret.png")),
    `http://127.0.0.1:${server.address().port}/a.png`,
  ];
  const images = links.map((link) => `<image href="${link}" width="9" height="9"/>`).join("");
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9">${images}</svg>`;
  dir.write("in/a.svg", `\ufeff<?xml version="1.0"?>\r\n<!-- a licence -->${svg}`);
  dir.write("in/b.svgz", gzipSync(svg));
  assert.equal((await dir.run("in", "out")).summary.done, 3);
  for (const name of ["a", "b"])
    assert.equal((await look(dir.path(`out/${name}_thumb.png`))).at(0.5, 0.4)[3], 0);
  assert.equal(requests, 0);
});

test("a 366-megapixel scan works, and --max-pixels refuses from the header", async () => {
  const dir = inFolder({ "a.heic": fixture("formats/card.heic"), "b.jpg": await jpeg() });
  const scan = sharp(await png(), { limitInputPixels: false }).resize(23430, 15620, {
    kernel: "nearest",
  });
  await scan.jpeg({ optimiseCoding: false }).toFile(dir.path("in/scan.jpg"));
  assert.equal((await dir.run("in", "out")).code, 0);
  await assertCard(dir.path("out/scan_thumb.jpg"), "256x171");

  // Only the header is left, so a decoder would say that the file is truncated.
  dir.write("in/scan.jpg", dir.read("in/scan.jpg").subarray(0, 2000));
  const { files } = await dir.run("in", "limited", "--max-pixels", 9000);
  assert.deepEqual(
    files.map(({ error }) => error.code),
    Array(3).fill("TOO_MANY_PIXELS"),
  );
  for (const { error } of files) assert.match(error.message, /\d+×\d+.*--max-pixels/);
});

test("a file too large to hold in memory is streamed, and its content is still known", async () => {
  const dir = inFolder({
    "big[1].tif": await card(6000, 4000).tiff({ compression: "none" }).toBuffer(),
  });
  await dir.run("in", "out");
  await assertCard(dir.path("out/big[1]_thumb.jpg"), "256x171");
  dir.write("in/big[1].tif", dir.read("in/big[1].tif"));
  assert.equal((await dir.run("in", "out")).summary.fresh, 1);
});
