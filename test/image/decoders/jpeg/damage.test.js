import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";
import fc from "fast-check";
import sharp from "sharp";
import { isInstalled, psnr } from "../../../../bench/measure.js";
import { openJpeg } from "../../../../dist/src/image/decoders/jpeg/open.js";
import {
  exifSegment,
  headerSegments,
  segment,
  withPreview,
  withSegments,
} from "../../../../fixtures/jpeg-edits.js";
import { all, fixture, folder, SEEDED } from "../../../helpers/command.js";
import { assertCard, assertColour, card, jpeg, look } from "../../../helpers/pictures.js";

const END = Buffer.from([0xff, 0xd9]);
const [BYTE, TEXT, SHORT, RATIONAL, SSHORT] = [1, 2, 3, 5, 8];
const inFolder = (files) =>
  folder(Object.fromEntries(Object.entries(files).map(([name, bytes]) => [`in/${name}`, bytes])));
const textured = (options, width = 640, height = 480) =>
  card(width, height, { texture: 30 }).jpeg(options).toBuffer();

const FLAT = [await jpeg(640, 480), fixture("formats/ycck.jpg")];
const LAYOUTS = [
  await textured({}),
  await textured({ optimiseCoding: false }),
  await textured({ progressive: true }),
  ...FLAT,
  ...["422-restart-7", "420-separate-scans", "422-progressive-restart", "grey", "declined-411"].map(
    (name) => fixture(`jpeg/${name}.jpg`),
  ),
];
/** The coarse and the fine scales of the reduced decoder, sharp, and sharp without shrink-on-load. */
const PATHS = [
  { decode: "reduced", layout: { shrink: 6 } },
  { decode: "reduced", layout: { shrink: 3.5 } },
  { decode: "reduced", layout: { shrink: 1 } },
  { decode: "full", layout: { shrink: 6 } },
];

async function isAccepted(bytes, request) {
  const decode = async (picture) => (await picture.decode([request]))[0].image?.raw().toBuffer();
  try {
    const picture = await openJpeg(bytes);
    await decode(picture).catch(() => decode(picture.recover()));
    return true;
  } catch {
    return false;
  }
}

const needsDjpeg = { skip: !isInstalled("djpeg", "-version") && "djpeg is not installed" };
const djpeg = (input) => spawnSync("djpeg", { input, maxBuffer: 1 << 26 });

test("no zeroed or cut file passes if it is garbled and djpeg warns", needsDjpeg, async () => {
  const zeroed = (length) => (bytes, at) =>
    Buffer.from(bytes).fill(0, at, Math.min(at + length, bytes.length));
  const cut = (bytes, at) => bytes.subarray(0, at);
  const closed = (damage) => (bytes, at) => Buffer.concat([damage(bytes.subarray(0, -2), at), END]);
  const tail = zeroed(Number.POSITIVE_INFINITY);
  const damages = [zeroed(512), zeroed(4096), tail, closed(tail), cut, closed(cut)];
  let refused = 0;
  const holds = fc.asyncProperty(
    ...[LAYOUTS, damages, PATHS].map((choices) => fc.nat(choices.length - 1)),
    fc.oneof(fc.nat(300), fc.noBias(fc.nat(1e6))),
    async (layout, damage, path, fromEnd) => {
      const sound = LAYOUTS[layout];
      const dataBytes = sound.length - 2 - headerSegments(sound).at(-1).end;
      const bytes = damages[damage](sound, sound.length - 3 - (fromEnd % dataBytes));
      if (!(await isAccepted(bytes, PATHS[path]))) return void refused++;
      const { stdout, stderr } = djpeg(bytes);
      if (stderr.length === 0 || psnr(djpeg(sound).stdout, stdout) > 50) return;
      // Zeros are a flat picture's own code, so a few more before its end marker may be padding.
      if (FLAT.includes(sound) && /data: [12]?\d extraneous/.test(stderr)) return;
      // Only a scan that is never read can be short, so the reduced picture is the sound file's.
      const pixelsOf = async (file) =>
        (await (await openJpeg(file)).decode([PATHS[path]]))[0].pixels;
      assert.ok((await pixelsOf(bytes))?.data.equals((await pixelsOf(sound)).data), `${stderr}`);
    },
  );
  await fc.assert(holds, { ...SEEDED, numRuns: Number(process.env.FUZZ_RUNS ?? 600) });
  assert.ok(refused > 500, `${refused} refused`);
});

test("what follows a complete picture does no harm", async () => {
  const stray = Buffer.alloc(700).map((_, at) => (at * 37 + 11) % 251);
  const quirks = {
    "zeros after the end": (bytes) => [bytes, Buffer.alloc(5000)],
    "a second picture": (bytes) => [bytes, bytes],
    "no end marker": (bytes) => [bytes.subarray(0, -2)],
    "zeros for an end marker": (bytes) => [bytes.subarray(0, -2), Buffer.alloc(600)],
    "zeros before the end": (bytes) => [bytes.subarray(0, -2), Buffer.alloc(600), END],
    "a few stray bytes": (bytes) => [bytes.subarray(0, -2), stray.subarray(0, 5), END],
    "many stray bytes": (bytes) => [bytes.subarray(0, -2), stray, END],
  };
  for (const [name, quirk] of Object.entries(quirks)) {
    for (const [layout, bytes] of LAYOUTS.entries()) {
      for (const path of [PATHS[0], PATHS[3]]) {
        assert.ok(await isAccepted(Buffer.concat(quirk(bytes)), path), `${name}, layout ${layout}`);
      }
    }
  }
});

test("a zeroed tail is TRUNCATED and a zeroed middle CORRUPT, at any size", async () => {
  const sound = LAYOUTS[1];
  const dir = inFolder({
    "tail.jpg": Buffer.from(sound).fill(0, sound.length - 900),
    "middle.jpg": Buffer.from(sound).fill(0, 9000, 13096),
    "last-rows.jpg": Buffer.concat([sound.subarray(0, -300), END]),
  });
  for (const size of [64, 256, 640]) {
    assert.deepEqual((await dir.run("in", "out", "-s", size)).outcomes, {
      ...all(["tail.jpg", "last-rows.jpg"], "TRUNCATED"),
      "middle.jpg": "CORRUPT",
    });
  }
});

test("a Motion JPEG frame, which has no Huffman tables, is decoded and checked", async () => {
  const tables = headerSegments(LAYOUTS[1]).filter(({ marker }) => marker === 0xc4);
  const frame = Buffer.concat([
    LAYOUTS[1].subarray(0, tables[0].start),
    LAYOUTS[1].subarray(tables.at(-1).end),
  ]);
  const pixelsOf = async (bytes) => (await (await openJpeg(bytes)).decode([PATHS[0]]))[0].pixels;
  assert.ok((await pixelsOf(frame)).data.equals((await pixelsOf(LAYOUTS[1])).data));
  assert.equal(await isAccepted(frame.fill(0, 9000, 9512), PATHS[3]), false);
});

test("an orientation of any number type, and pixels that are not square", async () => {
  const sideways = await card(600, 400).rotate(270).jpeg().toBuffer();
  const turned = (type) => withSegments(sideways, exifSegment([[274, type, 6]]));
  const narrow = await jpeg(300, 400);
  const dir = inFolder({
    "byte.jpg": turned(BYTE),
    "sshort.jpg": turned(SSHORT),
    "jfif.jpg": withSegments(narrow, segment(0xe0, "JFIF\0", [1, 1, 0, 0, 1, 0, 2, 0, 0])),
    "exif.jpg": withSegments(
      narrow,
      exifSegment([
        [282, RATIONAL, 100],
        [283, RATIONAL, 200],
      ]),
    ),
  });
  for (const [size, expected] of [
    [60, "60x40"],
    [540, "540x360"],
  ]) {
    await dir.run("in", `${size}`, "-s", size);
    assert.equal(dir.list(`${size}`).length, 4);
    for (const name of dir.list(`${size}`)) await assertCard(dir.path(`${size}`, name), expected);
  }
});

test("Adobe RGB that is stated only in EXIF is converted", async () => {
  // In Adobe RGB, this is sRGB's 200, 60, 50.
  const background = { r: 174, g: 62, b: 54 };
  const flat = await sharp({ create: { width: 600, height: 400, channels: 3, background } })
    .jpeg({ quality: 100 })
    .toBuffer();
  const marked = (index) =>
    withSegments(
      flat,
      exifSegment([
        [
          34665,
          [
            [40961, SHORT, 0xffff],
            [40965, [[1, TEXT, index]]],
          ],
        ],
      ]),
    );
  const dir = inFolder({ "adobe.jpg": marked("R03"), "srgb.jpg": marked("R98") });
  for (const size of [60, 600]) {
    await dir.run("in", `${size}`, "-s", size, "-f", "png");
    const colours = dir
      .list(`${size}`)
      .map(async (name) => (await look(dir.path(`${size}`, name))).at(0.5, 0.5));
    assertColour(await colours[0], [200, 60, 50], 3);
    assertColour(await colours[1], [174, 62, 54], 3);
  }
});

test("--decode preview takes a preview only if it is large enough, sound and of the same shape", async () => {
  const photo = await textured({ quality: 98 }, 1200, 800);
  const flat = (width, height) =>
    sharp({ create: { width, height, channels: 3, background: "#808080" } })
      .jpeg()
      .toBuffer();
  const exifPreview = async (...size) => withSegments(photo, exifSegment([], await flat(...size)));
  const large = await flat(600, 400);
  const dir = inFolder({
    "used-exif.jpg": await exifPreview(240, 160),
    "used-mpf.jpg": withPreview(photo, large),
    "used-turned.jpg": withSegments(withPreview(photo, large), exifSegment([[274, SHORT, 6]])),
    "used-alone.jpg": withPreview(Buffer.from(photo).fill(0, 200_000, 210_000), large),
    "small.jpg": await exifPreview(150, 100),
    "bars.jpg": await exifPreview(320, 240),
    "sideways.jpg": withPreview(photo, await flat(400, 600)),
    "gain-map.jpg": withPreview(photo, large, 0),
    "cut.jpg": withPreview(photo, large).subarray(0, -200),
    "none.jpg": photo,
  });
  const { outcomes } = await dir.run("in", "out", "-s", 240, "--decode", "preview");
  assert.deepEqual(outcomes, all(dir.list("in"), "done"));
  for (const name of dir.list("out")) {
    const { size, at } = await look(dir.path("out", name));
    assert.equal(size, name.includes("turned") ? "160x240" : "240x160", name);
    assert.equal(Math.abs(at(0.25, 0.25)[0] - 128) < 3, name.startsWith("used"), name);
  }
});

test("a coding that no decoder has is UNSUPPORTED, by its name", async () => {
  const hierarchical = Buffer.from(LAYOUTS[0]);
  hierarchical[headerSegments(hierarchical).find(({ marker }) => marker === 0xc0).start + 1] = 0xc5;
  const { files } = await inFolder({ "a.jpg": hierarchical }).run("in", "out");
  assert.equal(files[0].error.code, "UNSUPPORTED");
  assert.match(files[0].error.message, /hierarchical JPEG coding/);
});
