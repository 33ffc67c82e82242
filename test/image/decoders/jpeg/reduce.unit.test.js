import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import fc from "fast-check";
import sharp from "sharp";
import { psnr } from "../../../../bench/measure.js";
import { decodeReduced, reducedScale } from "../../../../dist/src/image/decoders/jpeg/reduce.js";
import { findFault } from "../../../../dist/src/image/decoders/jpeg/scans.js";
import { JpegSegments } from "../../../../dist/src/image/decoders/jpeg/segments.js";
import { headerSegments } from "../../../../fixtures/jpeg-edits.js";
import { fixture, ROOT, SEEDED } from "../../../helpers/command.js";
import { card } from "../../../helpers/pictures.js";

const NAMES = readdirSync(join(ROOT, "fixtures/jpeg"));
const SCALES = [1, 2, 3, 4, 5, 6];
const DECLINED = SCALES.map(() => undefined);

function decode(bytes, scales = SCALES) {
  const header = new JpegSegments(bytes);
  const isTaken = header.nextScan() && reducedScale(header, 100);
  if (!isTaken) return scales.map(() => undefined);
  const results = decodeReduced(bytes, header.frame, scales);
  return results.map((result) => (typeof result === "string" ? undefined : result));
}

/** PSNR against libjpeg's full decode, once both are resized. */
async function agreement(bytes, { data, ...raw }) {
  const size = [raw.width, raw.height].map((side) => Math.round(side * 0.7));
  const small = (image) =>
    image
      .resize(...size, { fit: "fill" })
      .raw()
      .toBuffer();
  return psnr(await small(sharp(bytes).gamma(1)), await small(sharp(data, { raw })));
}

for (const name of NAMES) {
  test(`${name} ${name.startsWith("declined") ? "is left to sharp" : "agrees with libjpeg at each scale"}`, async () => {
    const bytes = fixture(`jpeg/${name}`);
    const together = decode(bytes);
    if (name.startsWith("declined")) return assert.deepEqual(together, DECLINED);
    for (const [index, scale] of SCALES.entries()) {
      if (scale > 3 && name.includes("progressive")) continue;
      const score = await agreement(bytes, together[index]);
      assert.ok(score > 35, `${scale}/8: ${score} dB`);
      assert.deepEqual(decode(bytes, [scale])[0], together[index]);
    }
  });
}

test("a size that is not a whole number of blocks keeps its detail in place", async () => {
  // Rounding 6/8 of each side stretches these waves by half a sample.
  const raw = { width: 510, height: 382, channels: 1 };
  const wave = (_, at) =>
    128 + 40 * Math.sin((at % 510) / 3) + 40 * Math.sin(Math.floor(at / 510) / 3);
  const image = sharp(Buffer.alloc(510 * 382).map(wave), { raw });
  const bytes = await image.jpeg({ quality: 98 }).toBuffer();
  const score = await agreement(bytes, decode(bytes, [6])[0]);
  assert.ok(score > 43, `${score} dB`);
});

test("the same coefficients give the same pixels, however they are laid out in scans", () => {
  const same = (a, b, scales) =>
    assert.deepEqual(
      decode(fixture(`jpeg/${a}.jpg`), scales),
      decode(fixture(`jpeg/${b}.jpg`), scales),
      b,
    );
  for (const other of ["420-restart-1", "420-separate-scans", "420-progressive-bands"])
    same("420", other);
  for (const other of ["422-restart-7", "422-two-scans"]) same("422", other);
  same("grey", "grey-2x2-progressive", [1]);
});

test("at 1/8, each pixel is the mean of libjpeg's block", async () => {
  const bytes = await card(1600, 1200, { texture: 40 })
    .toColourspace("b-w")
    .jpeg({ quality: 98 })
    .toBuffer();
  const full = await sharp(bytes).toColourspace("b-w").raw().toBuffer();
  const [{ data, width }] = decode(bytes, [1]);
  for (const [at, value] of data.entries()) {
    let sum = 0;
    const corner = Math.floor(at / width) * 8 * 1600 + (at % width) * 8;
    for (let pixel = 0; pixel < 64; pixel++)
      sum += full[corner + (pixel >> 3) * 1600 + (pixel & 7)];
    assert.ok(Math.abs(value - sum / 64) <= 1, `block ${at}`);
  }
});

test("any size, quality and sampling", async () => {
  const side = fc.integer({ min: 256, max: 420 });
  const options = fc.record({
    quality: fc.integer({ min: 30, max: 100 }),
    progressive: fc.boolean(),
    optimiseCoding: fc.boolean(),
    chromaSubsampling: fc.constantFrom("4:2:0", "4:4:4"),
  });
  const agrees = fc.asyncProperty(side, side, options, async (width, height, chosen) => {
    const bytes = await card(width, height, { texture: 25 }).jpeg(chosen).toBuffer();
    const [pixels] = decode(bytes, [1]);
    assert.deepEqual(
      [pixels.width, pixels.height],
      [Math.round(width / 8), Math.round(height / 8)],
    );
    // At 32 samples a side, the card's colour edges are a large share of the picture.
    const score = await agreement(bytes, pixels);
    assert.ok(score > 30, `${score} dB`);
  });
  await fc.assert(agrees, { ...SEEDED, numRuns: 40 });
});

test("long baseline scans give the DC values of their progressive twins", async () => {
  // Noise at high quality has long codes, and blocks with no end symbol. Flat rows repeat one
  // pattern of bits, in which a walker that starts out of step can stay so.
  const scene = fc.record({
    seed: fc.nat(),
    noise: fc.constantFrom(4, 40, 256),
    flatRows: fc.constantFrom(0, 100, 190),
    quality: fc.constantFrom(80, 97, 100),
    optimiseCoding: fc.boolean(),
  });
  const agrees = fc.asyncProperty(scene, async ({ seed, noise, flatRows, ...chosen }) => {
    const raw = { width: 800, height: 600, channels: 3 };
    const data = Buffer.alloc(800 * 600 * 3).map((_, at) => {
      seed = Math.imul(seed, 1664525) + 1013904223;
      return (at / 2400) % 200 < flatRows ? 0 : (seed >>> 24) % noise;
    });
    const reduced = async (progressive) => {
      const options = { ...chosen, progressive, chromaSubsampling: "4:4:4" };
      return decode(await sharp(data, { raw }).jpeg(options).toBuffer(), [1])[0].data;
    };
    assert.ok((await reduced(false)).equals(await reduced(true)));
  });
  await fc.assert(agrees, { ...SEEDED, numRuns: 16 });
});

test("a file cut anywhere is declined", () => {
  const cut = fc.property(fc.constantFrom(...NAMES), fc.nat(), (name, at) => {
    const bytes = fixture(`jpeg/${name}`);
    assert.deepEqual(decode(bytes.subarray(0, at % (bytes.length - 3)), [1]), [undefined]);
  });
  fc.assert(cut, SEEDED);
});

test("a restart marker out of turn is declined", () => {
  const bytes = fixture("jpeg/420-restart-1.jpg");
  bytes[bytes.indexOf(Buffer.from([0xff, 0xd3]), 700) + 1] = 0xd5;
  assert.deepEqual([decode(bytes, [1]), findFault(bytes)], [[undefined], "corrupt"]);
});

test("a header that claims 4 gigapixels allocates nothing", () => {
  const bytes = fixture("jpeg/444.jpg");
  const { start } = headerSegments(bytes).find(({ marker }) => marker === 0xc0);
  bytes.fill(0xfe, start + 5, start + 9);
  const before = process.memoryUsage().arrayBuffers;
  assert.deepEqual(decode(bytes), DECLINED);
  assert.ok(process.memoryUsage().arrayBuffers - before < 1e6);
});

test("mutated files never make it throw, and leave nothing behind for the next", () => {
  const reference = decode(fixture("jpeg/422.jpg"));
  const place = fc.oneof(fc.nat(700), fc.nat());
  const edits = fc.array(
    fc.tuple(place, fc.oneof(fc.nat(255), fc.constantFrom(0, 0x11, 0x22, 0xff))),
    { minLength: 1, maxLength: 6 },
  );
  let declined = 0;
  const survives = fc.property(fc.constantFrom(...NAMES), edits, (name, changes) => {
    const bytes = fixture(`jpeg/${name}`);
    for (const [at, value] of changes) bytes[at % bytes.length] = value;
    findFault(bytes);
    for (const pixels of decode(bytes)) {
      if (pixels) assert.equal(pixels.data.length, pixels.width * pixels.height * pixels.channels);
      else declined++;
    }
  });
  fc.assert(survives, { ...SEEDED, numRuns: Number(process.env.FUZZ_RUNS ?? 2000) });
  assert.ok(declined > 0);
  assert.deepEqual(decode(fixture("jpeg/422.jpg")), reference);
});
