import assert from "node:assert/strict";
import { utimesSync } from "node:fs";
import { test } from "node:test";
import { thumbs } from "batch-thumbs";
import fc from "fast-check";
import sharp from "sharp";
import { open } from "../../../dist/src/image/decoders/raw/open.js";
import { isRaw } from "../../../dist/src/image/decoders/raw/sniff.js";
import { mutations } from "../../../fixtures/blocks.js";
import { SPACES, toSrgb } from "../../../fixtures/icc.js";
import {
  developable,
  gainMaps,
  RAW_FILES,
  radialGain,
  ratios,
  TAKEN,
} from "../../../fixtures/make-raw.js";
import { fixture, folder, SEEDED } from "../../helpers/command.js";
import { assertCard, assertColour, CARD, card, jpeg, look } from "../../helpers/pictures.js";

const preview = await jpeg(1200, 800);
const plain = { preview, orientation: 1, isAdobe: false };
const TURNED = [CARD[2], CARD[0], CARD[3], CARD[1]];
const REVERSED = CARD.toReversed();

const everyKind = (photo) =>
  Object.fromEntries(
    Object.entries(RAW_FILES).map(([ext, make]) => [`${ext}.${ext}`, make(photo)]),
  );

/** Each result by its source, with the `path` of its first output. */
async function run(files, options, dir = folder()) {
  for (const [name, bytes] of Object.entries(files)) dir.write(`in/${name}`, bytes);
  const { results } = await thumbs({ input: dir.path("in"), output: dir.path("out"), ...options });
  return Object.fromEntries(
    results.map((one) => [
      one.source,
      { ...one, path: dir.path("out", one.outputs?.[0]?.path ?? "") },
    ]),
  );
}

test("every kind gives its preview, the photo's size and its date", async () => {
  const results = await run(everyKind(plain));
  assert.equal(Object.keys(results).length, Object.keys(RAW_FILES).length);
  for (const [name, { path, width, height, taken, error }] of Object.entries(results)) {
    const size = name === "x3f.x3f" ? [1200, 800] : [2400, 1600];
    assert.deepEqual([error, width, height, taken], [undefined, ...size, TAKEN], name);
    await assertCard(path, "256x171");
  }
});

test("every kind comes out upright and in sRGB, with metadata that says so", async () => {
  const colours = TURNED.map((colour) => toSrgb(SPACES.adobeRgb, colour));
  const files = everyKind({ preview, orientation: 6, isAdobe: true });
  for (const { path } of Object.values(await run(files, { metadata: "all" }))) {
    await assertCard(path, "171x256", { colours });
    const { orientation, exif } = await sharp(path).metadata();
    assert.deepEqual(
      [orientation, exif.includes("2024:06:15"), exif.includes("R03")],
      [1, true, false],
    );
  }
});

test("the smallest preview with room to spare is used, and never one with black bars", async () => {
  const barred = await card(640, 427).extend({ top: 26, bottom: 27 }).jpeg().toBuffer();
  const others = [barred, await jpeg(2400, 1600, { colours: REVERSED })];
  const nef = RAW_FILES.nef({ ...plain, others });
  for (const [options, size, colours] of [
    [{ size: 300 }, "300x200", CARD],
    [{ size: 900 }, "900x600", REVERSED],
    [{ size: 900, decode: "preview" }, "900x600", CARD],
    [{ size: 3000 }, "2400x1600", REVERSED],
  ])
    await assertCard((await run({ "a.nef": nef }, options))["a.nef"].path, size, { colours });
  const results = await run({ "a.nef": RAW_FILES.nef({ ...plain, others: [barred] }) });
  assert.ok((await sharp(results["a.nef"].path).stats()).channels[0].min > 10);
});

test("a preview that the camera has cropped or turned gives the photo's shape", async () => {
  const results = await run({
    "wide.arw": RAW_FILES.arw({ ...plain, preview: await jpeg(1280, 720) }),
    "turned.dng": RAW_FILES.dng({ ...plain, preview: await jpeg(800, 1200), orientation: 6 }),
  });
  await assertCard(results["wide.arw"].path, "256x144");
  await assertCard(results["turned.dng"].path, "171x256");
  assert.deepEqual([results["wide.arw"].height, results["turned.dng"].height], [1350, 2400]);
});

test("content decides, whatever the name", async () => {
  const tiff = await card(600, 400).tiff({ compression: "none" }).toBuffer();
  const results = await run({
    "nef.tif": RAW_FILES.nef(plain),
    "cr2.jpg": RAW_FILES.cr2(plain),
    "samsung.tif": RAW_FILES["nx1.srw"](plain),
    "UPPER.ARW": RAW_FILES.arw(plain),
    "jpeg.nef": preview,
    "tiff.nef": tiff,
  });
  for (const { path } of Object.values(results)) await assertCard(path, "256x171");
});

test("sensor data is developed where no preview is large enough, or when asked", async () => {
  const small = await jpeg(150, 100, { colours: REVERSED });
  const files = {
    "bare.dng": developable({ orientation: 6 }),
    "small.dng": developable({ preview: small }),
  };
  const results = await run(files);
  await assertCard(results["bare.dng"].path, "171x256", { colours: TURNED });
  await assertCard(results["small.dng"].path, "256x171");
  const one = { "a.dng": files["small.dng"] };
  await assertCard((await run(one, { size: 90 }))["a.dng"].path, "90x60", { colours: REVERSED });
  const full = await run(one, { size: 90, decode: "full" });
  await assertCard(full["a.dng"].path, "90x60");
});

test("a developed picture is as bright as it was shot", async () => {
  const dark = [
    [40, 20, 15],
    [20, 40, 30],
    [90, 90, 90],
    [60, 30, 100],
  ];
  const results = await run(
    {
      "dark.dng": developable({ colours: dark }),
      "stated.dng": developable({ lens: () => 1 / 4, fields: { 50730: ratios(10, [2]) } }),
    },
    { format: "png" },
  );
  await assertCard(results["dark.dng"].path, "256x171", { colours: dark, tolerance: 3 });
  await assertCard(results["stated.dng"].path, "256x171", { tolerance: 6 });
});

test("a file that states no exposure is developed as bright as its preview", async () => {
  const colours = [50, 70, 90, 110].map((level) => [level, level, level]);
  const { path } = (
    await run({
      "a.nef": developable({
        colours,
        lens: () => 1 / 3,
        preview: await jpeg(150, 100, { colours }),
        fields: { 50706: undefined, 50721: undefined, 50728: undefined },
      }),
    })
  )["a.nef"];
  await assertCard(path, "256x171", { colours, tolerance: 6 });
});

test("a DNG's lens shading is undone, in the camera's own colours", async () => {
  const colour = [160, 120, 70];
  const colours = Array(4).fill(colour);
  const radius = (x, y) => ((3 * x - 1.5) ** 2 + (2 * y - 1) ** 2) / 3.25;
  // It darkens red most, and the left more than the right.
  const lens = (x, y, channel) => 1 / (1 + [2, 1.2, 0.8][channel] * radius(x, y) + (1 - x) / 2);
  const toCamera = [0.7, 0.25, 0.05, 0.15, 0.7, 0.15, 0.05, 0.3, 0.65];
  const mapped = { colours, lens, toCamera, fields: { 51009: gainMaps(lens) } };
  const files = {
    "map.dng": developable(mapped),
    "turned.dng": developable({ ...mapped, orientation: 6 }),
    "radial.dng": developable({
      colours,
      lens: (x, y) => 1 / (1 + 2 * radius(x, y)),
      fields: { 51022: radialGain(2) },
    }),
  };
  for (const [name, { path }] of Object.entries(await run(files, { format: "png" }))) {
    const { at } = await look(path);
    for (const [x, y] of [
      [0.03, 0.03],
      [0.97, 0.03],
      [0.5, 0.5],
      [0.03, 0.97],
      [0.97, 0.97],
    ])
      assertColour(at(x, y), colour, 5, `${name} at ${x}, ${y}`);
  }
});

const jpegXl = fixture("formats/card.jxl");

test("a JPEG XL preview is used, and sensor data that LibRaw lacks is not called damaged", async () => {
  const files = { "a.dng": developable({ jpegXl, orientation: 6, fields: { 259: 52546 } }) };
  await assertCard((await run(files, { size: 90 }))["a.dng"].path, "60x90", { colours: TURNED });
  const results = await run({ ...files, "damaged.dng": developable({ fields: { 259: 34892 } }) });
  assert.deepEqual(
    [results["a.dng"].error.code, results["damaged.dng"].error.code],
    ["UNSUPPORTED", "CORRUPT"],
  );
});

test("mutated opcodes and JPEG XL previews give a picture or a reason", async () => {
  const opcodes = gainMaps(() => 0.5);
  const [shaded, previewed] = [
    developable({ fields: { 51009: opcodes } }),
    developable({ jpegXl }),
  ];
  const from = (start, length) => Array.from({ length }, (_, at) => start + at);
  const files = [
    [shaded, from(shaded.indexOf(opcodes), 100)],
    [previewed, from(0, jpegXl.length + 100)],
  ].flatMap(([whole, places]) => fc.sample(mutations(whole, places), { ...SEEDED, numRuns: 16 }));
  const named = Object.fromEntries(files.map((bytes, index) => [`${index}.dng`, bytes]));
  const outcomes = Object.values(await run(named, { size: 90 })).map(
    ({ status, error }) => error?.code ?? status,
  );
  for (const outcome of outcomes)
    assert.match(outcome, /^(done|CORRUPT|TRUNCATED|UNSUPPORTED|NOT_AN_IMAGE)$/);
  assert.ok(outcomes.includes("done"));
});

test("LibRaw finds a preview that is no JPEG", async () => {
  const bitmap = await card(450, 300, { colours: REVERSED }).raw().toBuffer();
  const results = await run({ "a.dng": developable({ bitmap, orientation: 3 }) });
  await assertCard(results["a.dng"].path, "256x171");
});

test("what is not in the file is not drawn", async () => {
  const [whole, raf, crw] = [developable(), RAW_FILES.raf(plain), RAW_FILES.crw(plain)];
  const cut = {
    "cut.dng": whole.subarray(0, -2000),
    "zeroed.dng": Buffer.from(whole).fill(0, 200_000),
    "head.raf": raf.subarray(0, 3000),
    "cut.crw": crw.subarray(0, -100),
    "head.cr3": RAW_FILES.cr3(plain).subarray(0, 3000),
    "head.nef": RAW_FILES.nef(plain).subarray(0, 100_000),
  };
  const results = await run({ ...cut, "preview.raf": raf.subarray(0, -100_000) });
  for (const name of Object.keys(cut)) assert.equal(results[name].error.code, "TRUNCATED", name);
  await assertCard(results["preview.raf"].path, "256x171");
  const large = await run({ "a.raf": raf.subarray(0, -100_000) }, { size: 2000 });
  assert.equal(large["a.raf"].error.code, "TRUNCATED");
});

test("only the bytes that were used make an output stale", async () => {
  const dir = folder();
  const pef = RAW_FILES.pef(plain);
  let time = 1e9;
  const statusOf = async (bytes) => {
    dir.write("in/a.pef", bytes);
    utimesSync(dir.path("in/a.pef"), ++time, time);
    return (await run({}, {}, dir))["a.pef"].status;
  };
  assert.equal(await statusOf(pef), "done");
  assert.equal(await statusOf(Buffer.from(pef).fill(9, 200_000, 300_000)), "fresh");
  const edited = Buffer.from(pef);
  edited[pef.indexOf("\xff\xdb", "latin1") + 10]++;
  assert.equal(await statusOf(edited), "done");
});

test("a damaged container gives a picture or a reason, and is read in few parts", async () => {
  const job = { recipes: [{ width: 256, height: 256, fit: "inside", format: "jpeg" }] };
  for (const [name, whole] of Object.entries(everyKind(plain))) {
    const pixels = whole.indexOf(preview.subarray(300));
    const isFiller = (at) =>
      whole[at] > 0 && whole[at] === whole[at - 4] && whole[at] === whole[at + 4];
    const places = [...whole.keys()].filter(
      (at) => !isFiller(at) && (at < pixels || at >= pixels + preview.length - 300),
    );
    const property = fc.asyncProperty(mutations(whole, places), async (bytes) => {
      let reads = 0;
      const read = async (offset, length) => {
        reads++;
        return offset < 0 ? Buffer.alloc(0) : bytes.subarray(offset, offset + length);
      };
      const file = { bytes: bytes.subarray(0, 65536), size: bytes.length, read };
      // Whatever is no longer RAW goes to another decoder, which needs the whole file.
      file.whole = () => Promise.reject(Object.assign(new Error(), { code: "CORRUPT" }));
      if (!isRaw(file.bytes, name.slice(-3))) return;
      const picture = await open(file, { job }).catch((error) =>
        assert.match(`${error.code}`, /^(CORRUPT|TRUNCATED)$/, error.stack),
      );
      if (picture)
        assert.ok([picture.width, picture.height].every((side) => side >= 1 && side % 1 === 0));
      assert.ok(reads < 50, `${name}: ${reads} reads`);
    });
    await fc.assert(property, SEEDED);
  }
});
