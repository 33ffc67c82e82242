import assert from "node:assert/strict";
import { test } from "node:test";
import { thumbnail } from "batch-thumbs";
import fc from "fast-check";
import sharp from "sharp";
import { lzwBlocks } from "../../../dist/src/image/encoders/lzw.js";

const word = (value) => [value & 255, value >> 8];
const BLACK = 0;
const CLEAR = 7;
const INKS = [0x000000, 0xffffff, 0xe01020, 0x1040e0, 0x20c060, 0xf0d020, 0x808080, 0x000000];

/** A GIF of frames `{ box: [left, top, width, height], ink(x, y), disposal, delay }`. */
function gifOf(width, height, frames, { repeats = 0, inks = INKS } = {}) {
  const bits = Math.log2(inks.length);
  const bytes = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));
  const loop =
    repeats === null ? [] : [[0x21, 0xff, 11], "NETSCAPE2.0", [3, 1, ...word(repeats), 0]];
  return bytes(
    "GIF89a",
    [...word(width), ...word(height), 0x80 | (bits - 1), 0, 0],
    inks.flatMap((ink) => [ink >> 16, ink >> 8, ink]),
    ...loop,
    ...frames.map(({ box = [0, 0, width, height], ink, disposal = 1, delay = 5 }) => {
      const indices = new Uint8Array(box[2] * box[3]).map((_, at) =>
        ink(at % box[2], Math.floor(at / box[2])),
      );
      const control = [0x21, 0xf9, 4, (disposal << 2) | 1, ...word(delay), CLEAR, 0];
      return bytes(control, [0x2c, ...box.flatMap(word), 0], lzwBlocks(indices, bits));
    }),
    ";",
  );
}

const made = async (source, options) => (await thumbnail(source, options)).outputs[0].data;

/** Each frame over magenta, which shows where it is transparent. */
async function framesOf(file, size) {
  const { pages = 1 } = await sharp(file).metadata();
  const frames = [];
  for (let page = 0; page < pages; page++) {
    const flat = await sharp(file, { page }).flatten({ background: "#f0f" }).png().toBuffer();
    const image = size ? sharp(flat).resize(...size, { fit: "fill" }) : sharp(flat);
    frames.push(await image.raw().toBuffer());
  }
  return frames;
}

function psnr(a, b) {
  const error = a.reduce((sum, value, at) => sum + (value - b[at]) ** 2, 0);
  return 10 * Math.log10((255 ** 2 * a.length) / error);
}

const text = (ink) => (x, y) => (x % 5 < 2 && y % 7 < 5 ? ink : CLEAR);
/** A line of text is typed on a black screen, rubbed out, and typed in another place. */
const typing = (disposal, background = () => BLACK) => [
  { ink: background, disposal: 1 },
  { box: [11, 13, 70, 21], ink: text(2), disposal },
  { box: [11, 13, 70, 21], ink: () => BLACK, disposal, delay: 20 },
  { box: [91, 57, 69, 63], ink: text(4), disposal },
  { box: [0, 0, 9, 9], ink: () => 1, disposal, delay: 100 },
];

test("LZW data decodes to the same indices, at every depth and past a full table", async () => {
  const picture = fc.record({
    bits: fc.integer({ min: 3, max: 8 }),
    width: fc.integer({ min: 1, max: 200 }),
    height: fc.integer({ min: 1, max: 120 }),
    run: fc.integer({ min: 1, max: 9 }),
  });
  const roundTrip = fc.asyncProperty(picture, async ({ bits, width, height, run }) => {
    const inks = Array.from({ length: 2 ** bits }, (_, index) => index);
    const ink = (x, y) => {
      const index = Math.imul((Math.floor(x / run) + 211 * y) ** 2, 0x9e3779b1) >>> (32 - bits);
      return index === CLEAR ? 0 : index;
    };
    const blue = sharp(gifOf(width, height, [{ ink }], { inks })).extractChannel(2);
    const decoded = await blue.raw().toBuffer();
    assert.ok(decoded.every((value, at) => value === ink(at % width, Math.floor(at / width))));
  });
  await fc.assert(roundTrip, { seed: 34, numRuns: 60 });
});

test("every frame is right, with each disposal method and with a transparent background", async () => {
  const cutOut = (x, y) => (x + y < 60 ? CLEAR : BLACK);
  for (const disposal of [0, 1, 2, 3]) {
    for (const background of [undefined, cutOut]) {
      const source = gifOf(160, 120, typing(disposal, background));
      for (const [format, size, least] of [
        ["gif", [160, 120], 60],
        ["gif", [100, 75], background || disposal === 2 ? 20 : 38],
        ["webp", [160, 120], 22],
        ["webp", [100, 75], 24],
      ]) {
        const what = `disposal ${disposal}, ${background ? "cut out" : "opaque"}, ${format} ${size}`;
        const file = await made(source, { format, size: size[0] });
        const [ours, exact] = [await framesOf(file), await framesOf(source, size)];
        assert.equal(ours.length, exact.length, what);
        for (const [index, frame] of ours.entries()) {
          const score = psnr(frame, exact[index]);
          assert.ok(score >= least, `${what}, frame ${index}: ${score} dB`);
        }
      }
    }
  }
});

test("a lossless animation is the same as resizing each whole frame", async () => {
  const source = gifOf(160, 120, typing(1));
  for (const size of [
    [160, 120],
    [100, 75],
    [24, 18],
    [400, 300],
  ]) {
    const file = await made(source, {
      format: "webp",
      lossless: true,
      size: size[0],
      enlarge: true,
    });
    assert.deepEqual(await framesOf(file), await framesOf(source, size), `${size}`);
  }
});

test("a black background stays black, and text that is rubbed out leaves no trace", async () => {
  const source = gifOf(160, 120, typing(1));
  for (const format of ["gif", "webp"]) {
    const frames = await framesOf(await made(source, { format, size: 100 }));
    const brightest = frames[2].reduce((a, b) => Math.max(a, b));
    assert.ok(brightest <= 4, `${format}: ${brightest}`);
  }
});

test("delays and the number of plays are kept, and a WebP merges repeated frames", async () => {
  const still = { box: [0, 0, 1, 1], ink: () => CLEAR, delay: 30 };
  for (const repeats of [0, 2, null]) {
    const source = gifOf(160, 120, [...typing(1), still], { repeats });
    const { delay, loop } = await sharp(source).metadata();
    const gif = await sharp(await made(source, { size: 80 })).metadata();
    assert.deepEqual([gif.delay, gif.loop], [delay, loop]);
    const webp = await sharp(await made(source, { size: 80, format: "webp" })).metadata();
    assert.deepEqual([webp.delay, webp.loop], [[50, 50, 200, 50, 1300], loop]);
  }
});

test("an output has the same bytes alone as beside others, and equal outputs are equal", async () => {
  const source = gifOf(160, 120, typing(1));
  const sizes = ["80x", "400x", "800x"];
  const { outputs } = await thumbnail(source, { size: sizes, format: ["gif", "webp"] });
  const alone = [];
  for (const format of ["gif", "webp"])
    for (const size of sizes) alone.push(await made(source, { size, format }));
  assert.deepEqual(
    outputs.map(({ data }) => data),
    alone,
  );
});

test("a recording's thumbnail and its WebP are no heavier than the GIF", async () => {
  const letter = (step) => (x, y) =>
    (x * x * 7 + y * y * 13 + x * y + step * 5) % 31 < 11 ? 1 + (step % 5) : BLACK;
  const typed = Array.from({ length: 20 }, (_, step) => ({
    box: [10 + (step % 4) * 70, 10 + (step >> 2) * 40, 60, 36],
    ink: letter(step),
  }));
  const painted = gifOf(340, 255, [{ ink: () => BLACK }, ...typed]);
  const wiped = gifOf(
    80,
    60,
    typed.map((_, step) => ({ ink: (x, y) => text(2)(x + step, y), disposal: 2 })),
  );
  for (const [source, options] of [
    [painted, { size: 128 }],
    [painted, { size: 800, format: "webp" }],
    [wiped, { size: 800, format: "webp" }],
  ]) {
    const { length } = await made(source, options);
    assert.ok(length <= source.length, `${JSON.stringify(options)}: ${length} > ${source.length}`);
  }
});
