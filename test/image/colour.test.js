import assert from "node:assert/strict";
import { test } from "node:test";
import sharp from "sharp";
import { bigEndian, cardSamples, iccpChunk, pngFile, tiffFile } from "../../fixtures/containers.js";
import {
  fromSrgb,
  hlgOf,
  linearOf,
  nitsOf,
  pqOf,
  profile,
  SPACES,
  tableProfile,
} from "../../fixtures/icc.js";
import { fixture } from "../helpers/command.js";
import { assertCards, outputsOf } from "../helpers/outcomes.js";
import { assertCard, assertColour, CARD, card, look } from "../helpers/pictures.js";

const TOP = { Uint8Array: 255, Uint16Array: 65535, Float32Array: 1 };
/** `valuesOf` gives the values, from 0 to 1, that stand for one of the card's colours. */
const samples = (Type, valuesOf, colours = CARD) =>
  cardSamples(
    Type,
    colours.map((colour) => valuesOf(colour).map((value) => value * TOP[Type.name])),
  );
const asIs = (colour) => colour.map((level) => level / 255);
const linear = (colour) => colour.map(linearOf);
const inSpace = (space) => (colour) => fromSrgb(space, colour);

const ICC = 34675;
const ADOBE = profile(SPACES.adobeRgb);
const ADOBE_CHRM = bigEndian(31270, 32900, 64000, 33000, 21000, 71000, 15000, 6000);
const SRGB_CHRM = bigEndian(31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000);
const adobe = (Type) => samples(Type, inSpace(SPACES.adobeRgb));

test("a PNG's colour comes from cICP, iCCP, sRGB, or else cHRM and gAMA", async () => {
  const misleading = { gAMA: bigEndian(100000), cHRM: ADOBE_CHRM };
  const gamma18 = (colour) => linear(colour).map((light) => light ** (1 / 1.8));
  const limited = (colour) => colour.map((level) => (16 + (level * 219) / 255) / 255);
  const files = {
    "linear.png": pngFile(samples(Uint16Array, linear), { gAMA: bigEndian(100000) }),
    "gamma.png": pngFile(samples(Uint8Array, gamma18), { gAMA: bigEndian(55556) }),
    "chrm.png": pngFile(adobe(Uint8Array), { gAMA: bigEndian(45455), cHRM: ADOBE_CHRM }),
    "srgb.png": pngFile(samples(Uint8Array, asIs), { ...misleading, sRGB: [0] }),
    "iccp.png": pngFile(adobe(Uint16Array), { gAMA: bigEndian(100000), iCCP: iccpChunk(ADOBE) }),
    "cicp.png": pngFile(samples(Uint8Array, inSpace(SPACES.displayP3)), {
      iCCP: iccpChunk(ADOBE),
      cICP: [12, 4, 0, 1],
    }),
    "limited.png": pngFile(samples(Uint8Array, limited), { cICP: [1, 13, 0, 0] }),
  };
  await assertCards(files, "60x40", { tolerance: 2 }, "-s", 60);
});

test("a PNG whose chunks only say sRGB in other words keeps its pixels", async () => {
  const colours = [
    [3, 8, 14],
    [20, 30, 45],
    [255, 0, 1],
    [128, 254, 7],
  ];
  const dark = samples(Uint8Array, asIs, colours);
  const files = {
    "gama.png": pngFile(dark, { gAMA: bigEndian(45455) }),
    "rounded.png": pngFile(dark, { gAMA: bigEndian(45000), cHRM: SRGB_CHRM }),
    "cicp.png": pngFile(dark, { cICP: [1, 13, 0, 1] }),
    "nonsense.png": pngFile(dark, { gAMA: bigEndian(0), cHRM: Buffer.alloc(32) }),
    "profile.png": await card(120, 80, { colours }).withIccProfile("srgb").png().toBuffer(),
  };
  await assertCards(files, "120x80", { colours, tolerance: 0 });
});

test("a profile applies at any depth, and so do AVIF's and JPEG XL's own statements", async () => {
  const table = iccpChunk(tableProfile(SPACES.adobeRgb));
  const files = {
    "float.tif": tiffFile({ samples: adobe(Float32Array), tags: { [ICC]: ADOBE } }),
    "deep.tif": tiffFile({
      samples: samples(Uint16Array, inSpace(SPACES.proPhoto)),
      tags: { [ICC]: profile(SPACES.proPhoto) },
    }),
    "linear-float.tif": tiffFile({ samples: samples(Float32Array, linear) }),
    "table.png": pngFile(adobe(Uint8Array), { iCCP: table }),
    "deep-table.png": pngFile(adobe(Uint16Array), { iCCP: table }),
    "p3.webp": await card().withIccProfile("p3").webp({ lossless: true }).toBuffer(),
    "profile.avif": await card()
      .withIccProfile("p3")
      .avif({ lossless: true, effort: 0 })
      .toBuffer(),
    "nclx.avif": fixture("colour/p3.avif"),
    "lossy.jxl": fixture("colour/lossy-adobe.jxl"),
    "lossless.jxl": fixture("colour/lossless-adobe.jxl"),
  };
  await assertCards(files, "60x40", { tolerance: 4 }, "-s", 60);
});

test("grey of 16 bits or of floats follows its profile, down to the shadows", async () => {
  const colours = [4, 30, 128, 240].map((level) => [level, level, level]);
  const grey = (Type) => samples(Type, ([level]) => [linearOf(level)], colours);
  const icc = profile(SPACES.linearGrey);
  const files = {
    "a.png": pngFile(grey(Uint16Array), { iCCP: iccpChunk(icc) }),
    "b.tif": tiffFile({ samples: grey(Uint16Array), tags: { [ICC]: icc } }),
    "c.tif": tiffFile({ samples: grey(Float32Array), tags: { [ICC]: icc } }),
  };
  await assertCards(files, "60x40", { colours, tolerance: 1 }, "-s", 60);
});

test("Lab is converted from its D50 white, with or without alpha", async () => {
  const lab = (colour) => {
    const identity = {
      gamma: 3,
      primaries: [
        [0.9642, 0, 0],
        [0, 1, 0],
        [0, 0, 0.8249],
      ],
    };
    const [x, y, z] = fromSrgb(identity, colour);
    return [(116 * y - 16) / 100, 500 * (x - y), 200 * (y - z)];
  };
  const file = (Type, step, alpha = []) => {
    const quarters = CARD.map(lab).map(([l, a, b]) => [
      l * TOP[Type.name],
      a * step,
      b * step,
      ...alpha,
    ]);
    return tiffFile({
      samples: cardSamples(Type, quarters),
      tags: { 262: 8, ...(alpha.length && { 338: 2 }) },
    });
  };
  const files = {
    "8.tif": file(Uint8Array, 1),
    "8a.tif": file(Uint8Array, 1, [255]),
    "16a.tif": file(Uint16Array, 256, [65535]),
  };
  await assertCards(
    files,
    "60x40",
    { colours: CARD.map((colour) => [...colour, 255]), tolerance: 3 },
    "-s",
    60,
  );
});

test("PQ and HLG keep their hue and saturation, with 300 nits as white", async () => {
  const levelOf = (light) => 255 * (1.055 * light ** (1 / 2.4) - 0.055);
  const colours = CARD.map((colour) =>
    colour.map((level) => levelOf((linearOf(level) * 203) / 300)),
  );
  const files = {
    "pq.png": pngFile(
      samples(Uint16Array, (colour) => nitsOf(colour).map(pqOf)),
      { cICP: [9, 16, 0, 1] },
    ),
    "hlg.png": pngFile(
      samples(Uint16Array, (colour) => hlgOf(nitsOf(colour))),
      { cICP: [9, 18, 0, 1] },
    ),
    "pq-10.avif": fixture("colour/pq.avif"),
    "hlg-10.avif": fixture("colour/hlg.avif"),
    "pq-jxl.jxl": fixture("colour/pq.jxl"),
  };
  await assertCards(files, "60x40", { colours, tolerance: 4 }, "-s", 60);
});

test("an HDR sky rises to white with no band and no clipped highlight", async () => {
  const width = 2000;
  const row = Array.from({ length: width }, (_, x) => (65535 * pqOf(1000) * x) / (width - 1));
  const sky = Uint16Array.from(Array(80).fill(row).flat());
  const outputs = await outputsOf(
    { "a.png": pngFile(sky, { cICP: [9, 16, 0, 1] }, { width }) },
    "-s",
    1000,
  );
  const { at } = await look(outputs["a.png"]);
  const levels = Array.from({ length: 1000 }, (_, x) => at((x + 0.5) / 1000, 0.5)[1]);
  assert.deepEqual(
    levels,
    levels.toSorted((a, b) => a - b),
  );
  assert.equal(new Set(levels).size, 256);
  const levelAt = (nits) => at(pqOf(nits) / pqOf(1000), 0.5)[1];
  assertColour([levelAt(203)], [212], 1, "diffuse white");
  assert.ok(levelAt(400) < 252);
});

test("a profile of curves and a matrix converts as Little CMS does, over the whole cube", async () => {
  const cube = Uint8Array.from(
    { length: 120 * 80 * 3 },
    (_, at) => Math.imul(at * at + 7, 2654435761) >>> 24,
  );
  for (const space of [SPACES.adobeRgb, SPACES.proPhoto]) {
    const source = pngFile(cube, { iCCP: iccpChunk(profile(space)) });
    const made = await sharp((await outputsOf({ "a.png": source }))["a.png"])
      .raw()
      .toBuffer();
    const expected = await sharp(source).raw().toBuffer();
    assert.equal(
      expected.findIndex((level, at) => !(Math.abs(level - made[at]) <= 3)),
      -1,
    );
  }
});

test("the background is not converted with the picture", async () => {
  const clearCorner = (colour) => [
    ...fromSrgb(SPACES.adobeRgb, colour),
    Number(colour !== CARD[3]),
  ];
  const files = { "a.png": pngFile(samples(Uint8Array, clearCorner), { iCCP: iccpChunk(ADOBE) }) };
  const flags = [
    "-s",
    "60x60",
    "--fit",
    "contain",
    "--background",
    "#3c9650",
    "-f",
    "jpeg",
    "-q",
    100,
  ];
  const { at, size } = await look((await outputsOf(files, ...flags))["a.png"]);
  assert.equal(size, "60x60");
  assertColour(at(0.5, 0.02), [60, 150, 80], 3, "padding");
  assertColour(at(0.75, 0.67), [60, 150, 80], 3, "behind transparency");
  assertColour(at(0.25, 0.33), CARD[0], 3);
});

test("an animated WebP with an orientation and a profile is turned and converted, frame by frame", async () => {
  const frames = [CARD, CARD.toReversed()];
  const sideways = await Promise.all(
    frames.map((colours) => card(120, 80, { colours }).rotate(270).png().toBuffer()),
  );
  const source = await sharp(sideways, { join: { animated: true } })
    .withMetadata({ orientation: 6 })
    .withIccProfile("p3")
    .webp({ lossless: true, delay: [120, 340], loop: 3 })
    .toBuffer();
  for (const format of ["webp", "gif"]) {
    const { "a.webp": output } = await outputsOf(
      { "a.webp": source },
      "-f",
      format,
      "-s",
      60,
      "--lossless",
    );
    const { delay, loop } = await sharp(output).metadata();
    assert.deepEqual({ delay, loop }, { delay: [120, 340], loop: 3 });
    for (const [page, colours] of frames.entries())
      await assertCard(await sharp(output, { page }).png().toBuffer(), "60x40", { colours });
  }
});
