// Files whose channels, pages, pixels or samples are laid out in an uncommon way.
import assert from "node:assert/strict";
import { test } from "node:test";
import { deflateRawSync } from "node:zlib";
import {
  bigEndian,
  cardSamples,
  pngFile,
  psdFile,
  tiffFile,
} from "../../../fixtures/containers.js";
import { fixture } from "../../helpers/command.js";
import { assertCards, assertRefused, outputsOf } from "../../helpers/outcomes.js";
import { assertCard, CARD, card, jpeg } from "../../helpers/pictures.js";

const [KIND, BITS, COMPRESSION, MODEL, EXTRAS, PHOTOSHOP] = [254, 258, 259, 262, 338, 34377];
const withExtras = (...extras) => CARD.map((colour) => [...colour, ...extras]);
const times = (factor, quarters) => quarters.map((values) => values.map((value) => value * factor));
const tiff = (Type, quarters, tags) => tiffFile({ samples: cardSamples(Type, quarters), tags });

test("only a channel that the file calls alpha is alpha", async () => {
  const opaque = {
    "masks.tif": tiff(Uint8Array, withExtras(0, 9), { [EXTRAS]: [0, 0] }),
    "selection.tif": tiff(Uint8Array, withExtras(0), {
      [EXTRAS]: 0,
      [PHOTOSHOP]: Buffer.from("8BIM"),
    }),
    "saved.psd": psdFile(cardSamples(Uint8Array, withExtras(40))),
  };
  await assertCards(opaque, "60x40", { colours: withExtras(255), tolerance: 1 }, "-s", 60);

  const bgra = CARD.map((colour) => [...colour.toReversed().map((level) => level / 2), 128]);
  const half = {
    "first.tif": tiff(Uint8Array, withExtras(128, 0), { [EXTRAS]: [2, 0] }),
    "last.tif": tiff(Uint16Array, times(257, withExtras(0, 0, 128)), { [EXTRAS]: [0, 0, 2] }),
    "unnamed.tif": tiff(Uint8Array, withExtras(128)),
    "premultiplied.avif": fixture("colour/premultiplied.avif"),
    "apple.png": pngFile(
      cardSamples(Uint8Array, bgra),
      { CgBI: [0x50, 0, 0x20, 2] },
      { deflate: deflateRawSync },
    ),
  };
  await assertCards(half, "60x40", { colours: withExtras(128) }, "-s", 60);
});

test("a TIFF's main picture is its full one, wherever its preview is", async () => {
  const full = { samples: cardSamples(Uint8Array, CARD) };
  const samples = cardSamples(Uint8Array, CARD.toReversed(), 12, 8);
  const preview = { samples, width: 12, height: 8, tags: { [KIND]: 1 } };
  await assertCards(
    {
      "after.tif": tiffFile([preview, full]),
      "under.tif": tiffFile([preview, full], { nested: true }),
      "before.tif": tiffFile([full, preview]),
    },
    "120x80",
  );
});

test("pixels that are not square are squared, however the picture is turned or fitted", async () => {
  const narrow = cardSamples(Uint8Array, CARD, 60, 80);
  const sideways = await card(60, 80).rotate(270).raw().toBuffer();
  const files = {
    "fax.tif": tiffFile({ samples: narrow, width: 60, tags: { 282: 98, 283: 196 } }),
    "turned.tif": tiffFile({
      samples: sideways,
      width: 80,
      height: 60,
      tags: { 274: 6, 282: 2, 283: 1 },
    }),
    "phys.png": pngFile(narrow, { pHYs: [...bigEndian(1, 2), 0] }, { width: 60 }),
    "aspect.gif": (await card(60, 80).gif().toBuffer()).fill(113, 12, 13),
    "pasp.avif": fixture("colour/turned-and-narrow.avif"),
    "careless.tif": tiff(Uint8Array, CARD, { 282: 72, 283: 1 }),
  };
  await assertCards(files, "120x80");
  await assertCards(files, "40x40", {}, "-s", "40x40", "--fit", "cover");
  await assertCards(files, "60x40", {}, "-s", "60x40", "--fit", "contain");
});

test("an AVIF is cropped as it says, and a sequence gives its first frame", () =>
  assertCards(
    { "a.avif": fixture("colour/cropped.avif"), "b.avif": fixture("colour/sequence.avif") },
    "120x80",
  ));

test("a PNG's orientation counts on either side of its pixels", async () => {
  const eXIf = tiffFile({ samples: Uint8Array.of(0), width: 1, height: 1, tags: { 274: 3 } });
  const upsideDown = cardSamples(Uint8Array, CARD.toReversed());
  await assertCards(
    {
      "a.png": pngFile(upsideDown, { eXIf }),
      "b.png": pngFile(upsideDown, {}, { late: { eXIf } }),
    },
    "120x80",
  );
});

test("TIFF samples of any kind span black to white", async () => {
  await assertCards(
    {
      "uint32.tif": tiff(Uint32Array, times(0x01010101, CARD)),
      "int16.tif": tiff(Int16Array, times(128.5, CARD)),
      "floats-to-255.tif": tiff(Float32Array, CARD),
    },
    "120x80",
    { tolerance: 1 },
  );

  const levels = [[0], [51], [204], [255]];
  await assertCards(
    {
      "float.tif": tiff(Float32Array, times(1 / 255, levels)),
      "inverted.tif": tiff(Float32Array, times(1 / 255, levels.toReversed()), { [MODEL]: 0 }),
      "heights.tif": tiff(Float32Array, [[-1000], [0], [3000], [4000]]),
    },
    "120x80",
    { colours: levels, tolerance: 1 },
  );
});

test("what sharp cannot read goes to ImageMagick", async () => {
  const ycc = CARD.map(([r, g, b]) => {
    const y = 0.299 * r + 0.587 * g + 0.114 * b;
    return [y, 128 + (b - y) / 1.772, 128 + (r - y) / 1.402];
  });
  const stream = await jpeg();
  const oldStyle = {
    256: 120,
    257: 80,
    277: 3,
    [COMPRESSION]: 6,
    [MODEL]: 6,
    513: 8,
    514: stream.length,
  };
  const outputs = await outputsOf({
    "ycbcr.tif": tiff(Uint8Array, ycc, { [MODEL]: 6, 530: [1, 1] }),
    "old-jpeg.tif": tiffFile({ samples: stream, width: stream.length, height: 1, tags: oldStyle }),
  });
  assert.equal(Object.keys(outputs).length, 2);
  for (const output of Object.values(outputs)) await assertCard(output, "120x80");
});

test("what neither can draw is UNSUPPORTED, and is named", () =>
  assertRefused({
    "zstd.tif": [tiff(Uint8Array, CARD, { [COMPRESSION]: 50000 }), "UNSUPPORTED", /Zstandard/],
    "itulab.tif": [tiff(Uint8Array, CARD, { [MODEL]: 10 }), "UNSUPPORTED", /colour model 10/],
    "float.tif": [tiff(Float32Array, CARD, { [BITS]: 24 }), "UNSUPPORTED", /24-bit floats/],
  }));
