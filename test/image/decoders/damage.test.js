// Files that are cut short or partly zeroed, in formats other than JPEG and HEIC.
import assert from "node:assert/strict";
import { test } from "node:test";
import fc from "fast-check";
import sharp from "sharp";
import { cardSamples, pngFile, psdFile } from "../../../fixtures/containers.js";
import { fixture, SEEDED } from "../../helpers/command.js";
import { assertCards, assertRefused, inFolder } from "../../helpers/outcomes.js";
import { CARD, card } from "../../helpers/pictures.js";

const textured = (texture = 30) => card(240, 160, { texture });
const frames = await Promise.all(
  [10, 20, 30, 40].map((texture) => textured(texture).png().toBuffer()),
);
const animation = () => sharp(frames, { join: { animated: true } });

const SOUND = {
  "a.png": await textured().png().toBuffer(),
  "one-chunk.png": pngFile(await card(120, 80, { texture: 30 }).raw().toBuffer()),
  "lossy.webp": await textured().webp({ quality: 95 }).toBuffer(),
  "lossless.webp": await textured().webp({ lossless: true, effort: 0 }).toBuffer(),
  "animated.webp": await animation().webp({ effort: 0 }).toBuffer(),
  "still.gif": await textured().gif({ effort: 1 }).toBuffer(),
  "frames.gif": await animation().gif({ effort: 1 }).toBuffer(),
  "av1.avif": await textured().avif({ effort: 0, quality: 90 }).toBuffer(),
  "lzw.tif": await textured().tiff({ compression: "lzw" }).toBuffer(),
  "packbits.tif": await textured().tiff({ compression: "packbits" }).toBuffer(),
  "deflate.tif": await textured().tiff({ compression: "deflate" }).toBuffer(),
  "jpeg.tif": await textured().tiff({ quality: 95 }).toBuffer(),
};

const cut = (bytes, share) => bytes.subarray(0, Math.floor(bytes.length * share));
const zeroed = (bytes, share, length = bytes.length) => {
  const start = cut(bytes, share).length;
  return Buffer.from(bytes).fill(0, start, Math.min(start + length, bytes.length));
};

test("no file that is cut, or zeroed in its middle or to its end, is done", async () => {
  const damages = { cut, tail: zeroed, middle: (bytes, share) => zeroed(bytes, share, 512) };
  const shares = fc.sample(fc.noBias(fc.integer({ min: 15, max: 90 })), { ...SEEDED, numRuns: 4 });
  const files = Object.entries(SOUND).flatMap(([name, bytes]) =>
    Object.entries(damages).flatMap(([kind, damage]) =>
      shares.map((share) => [`${kind}-${share}-${name}`, damage(bytes, share / 100)]),
    ),
  );
  const { outcomes } = await inFolder(Object.fromEntries(files)).run("in", "out", "-s", 32);
  for (const [name] of files)
    assert.match(outcomes[name], name.startsWith("cut") ? /TRUNCATED/ : /TRUNCATED|CORRUPT/, name);
});

test("an animation that has lost frames is truncated, even for a still output", () => {
  const gif = SOUND["frames.gif"];
  const lastFrame = gif.lastIndexOf(Buffer.of(0, 0x21, 0xf9, 4)) + 1;
  return assertRefused(
    {
      "half.gif": [cut(gif, 0.5), "TRUNCATED"],
      "between-frames.gif": [gif.subarray(0, lastFrame), "TRUNCATED"],
      "zeros.webp": [zeroed(SOUND["animated.webp"], 0.6), "TRUNCATED"],
    },
    "-f",
    "jpeg",
  );
});

test("the ends that ImageMagick would fill in are found", () =>
  assertRefused({
    "flat.psd": [cut(psdFile(cardSamples(Uint8Array, CARD)), 0.8), "TRUNCATED"],
    "cut.psd": [cut(fixture("formats/card.psd"), 0.9), "TRUNCATED"],
    "zeros.psd": [zeroed(fixture("formats/card.psd"), 0.8), "CORRUPT"],
    "zeros.jp2": [zeroed(fixture("formats/card.jp2"), 0.7), "TRUNCATED"],
    "zeros.j2k": [zeroed(fixture("formats/card.j2k"), 0.7), "TRUNCATED"],
    "zeros.bmp": [zeroed(fixture("formats/card-rle.bmp"), 0.9), "TRUNCATED"],
  }));

test("padding, a missing last marker and runs of zeros that belong there do no harm", async () => {
  const fixtures = ["card.psd", "card.jp2", "card.j2k", "card-rle.bmp"].map((name) => [
    name,
    fixture(`formats/${name}`),
  ]);
  const padded = [...Object.entries(SOUND), ...fixtures].map(([name, bytes], index) => [
    `${index}-${name}`,
    Buffer.concat([bytes, Buffer.alloc(4096)]),
  ]);
  const files = {
    ...Object.fromEntries(padded),
    "no-trailer.gif": (await card().gif().toBuffer()).subarray(0, -1),
    "no-end.png": SOUND["a.png"].subarray(0, -12),
    "flat.webp": await card(3000, 2000).webp({ effort: 0 }).toBuffer(),
    "flat-lossless.webp": await card(1500, 1000).webp({ effort: 0, lossless: true }).toBuffer(),
  };
  await assertCards(files, "6x4", { tolerance: 40 }, "-s", 6);
});
