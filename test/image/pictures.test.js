import assert from "node:assert/strict";
import { test } from "node:test";
import { thumbs } from "batch-thumbs";
import readExif from "exif-reader";
import sharp from "sharp";
import { profile, SPACES, toSrgb } from "../../fixtures/icc.js";
import { withProfile } from "../../fixtures/jpeg-edits.js";
import { fixture, folder } from "../helpers/command.js";
import { thumbOf } from "../helpers/first-output.js";
import { assertCard, assertColour, CARD, card, jpeg, look, png } from "../helpers/pictures.js";

/** At 32 px these take the reduced decoder and sharp's, in turn. */
const BOTH_DECODERS = [{ size: 32 }, { size: 32, decode: "full" }];

test("all 8 orientations come out upright, through either decoder", async () => {
  const stored = [
    (image) => image,
    (image) => image.flop(),
    (image) => image.rotate(180),
    (image) => image.flip(),
    (image) => image.flip().rotate(90),
    (image) => image.rotate(270),
    (image) => image.flop().rotate(90),
    (image) => image.rotate(90),
  ];
  for (const [index, turn] of stored.entries()) {
    const bytes = await turn(card(640, 480))
      .withMetadata({ orientation: index + 1 })
      .jpeg({ quality: 95 })
      .toBuffer();
    for (const options of BOTH_DECODERS) {
      const thumb = await thumbOf("a.jpg", bytes, { ...options, format: "png" });
      await assertCard(thumb, "32x24");
      const left = await look(
        await thumbOf("a.jpg", bytes, {
          ...options,
          size: "8x24",
          fit: "cover",
          position: "left",
          format: "png",
        }),
      );
      assertColour(left.at(0.5, 0.2), CARD[0]);
    }
  }
});

for (const name of ["adobeRgb", "proPhoto", "displayP3"]) {
  test(`${name} is converted to sRGB`, async () => {
    const source = [...CARD.slice(0, 3), [255, 255, 255]];
    const bytes = withProfile(await jpeg(640, 480, { colours: source }), profile(SPACES[name]));
    const colours = source.map((colour) => toSrgb(SPACES[name], colour));
    for (const options of [...BOTH_DECODERS, { size: 32, metadata: "all" }]) {
      const thumb = await thumbOf("a.jpg", bytes, { ...options, format: "png" });
      await assertCard(thumb, "32x24", { colours });
      assertColour((await look(thumb)).at(0.9, 0.9), [255, 255, 255], 0);
    }
  });
}

test("greyscale: its own profile applies, and an RGB or broken one does no harm", async () => {
  const levels = [40, 100, 160, 220].map((level) => [level, level, level]);
  const grey = await card(640, 480, { colours: levels })
    .toColourspace("b-w")
    .jpeg({ quality: 95 })
    .toBuffer();
  const cases = [
    [profile(SPACES.linearGrey), levels.map((level) => toSrgb(SPACES.linearGrey, level))],
    [profile(SPACES.adobeRgb), levels],
    [Buffer.alloc(300, 7), levels],
  ];
  for (const [icc, colours] of cases) {
    for (const options of BOTH_DECODERS)
      await assertCard(await thumbOf("a.jpg", withProfile(grey, icc), options), "32x24", {
        colours,
      });
  }
});

test("a colour picture with a broken or grey profile keeps its colours", async () => {
  for (const icc of [profile(SPACES.proPhoto).subarray(0, 150), profile(SPACES.linearGrey)]) {
    const bytes = withProfile(await jpeg(640, 480), icc);
    for (const options of BOTH_DECODERS)
      await assertCard(await thumbOf("a.jpg", bytes, { ...options, format: "png" }), "32x24");
  }
});

test("16-bit pictures keep their colours, with or without a profile", async () => {
  await assertCard(
    await thumbOf("a.png", await card().toColourspace("rgb16").png().toBuffer()),
    "120x80",
  );
  const tagged = await sharp(await card().withIccProfile("p3").png().toBuffer())
    .keepIccProfile()
    .toColourspace("rgb16")
    .tiff({ compression: "lzw" })
    .toBuffer();
  assert.equal((await sharp(tagged).metadata()).depth, "ushort");
  await assertCard(await thumbOf("a.tif", tagged), "120x80");
});

test("CMYK and YCCK come out in RGB", async () => {
  const cmyk = await card()
    .withIccProfile("cmyk")
    .toColourspace("cmyk")
    .jpeg({ quality: 95 })
    .toBuffer();
  for (const bytes of [cmyk, fixture("formats/ycck.jpg")]) {
    const thumb = await thumbOf("a.jpg", bytes);
    assert.equal((await sharp(thumb).metadata()).space, "srgb");
    // The card's blue is beyond what inks can print.
    await assertCard(thumb, "120x80", { tolerance: 70 });
  }
});

test("transparency stays where it can, and otherwise becomes the background", async () => {
  const clear = () => card().ensureAlpha(0);
  const sources = [
    await clear().png().toBuffer(),
    await sharp(await clear().png().toBuffer())
      .toColourspace("b-w")
      .png()
      .toBuffer(),
  ];
  assert.equal((await sharp(sources[1]).metadata()).channels, 2);
  for (const bytes of sources) {
    const centre = async (options) =>
      (await look(await thumbOf("a.png", bytes, options))).at(0.5, 0.5);
    assert.equal((await centre({}))[3], 0);
    assertColour(await centre({ format: "jpeg" }), [255, 255, 255], 1);
    assertColour(await centre({ format: "jpeg", background: "transparent" }), [255, 255, 255], 1);
    assertColour(await centre({ format: "jpeg", background: "c03020" }), [192, 48, 32]);
  }
});

test("fit, position and enlarge", async () => {
  const bytes = await png(120, 80);
  const made = async (options) => look(await thumbOf("a.png", bytes, options));
  const sizes = [
    [{}, "120x80"],
    [{ enlarge: true }, "256x171"],
    [{ size: "60x" }, "60x40"],
    [{ size: "x20" }, "30x20"],
    [{ size: 40, fit: "outside" }, "60x40"],
    [{ size: 200, fit: "cover" }, "200x200"],
    [{ size: "300×100", fit: "contain" }, "300x100"],
  ];
  for (const [options, size] of sizes) assert.equal((await made(options)).size, size);
  assertColour(
    (await made({ size: "10x40", fit: "cover", position: "top-right" })).at(0.1, 0.2),
    CARD[1],
  );
  assert.equal((await made({ size: 30, fit: "cover", position: "attention" })).size, "30x30");
  const padded = await made({ size: 240, fit: "contain", background: "black" });
  assertColour(padded.at(0.2, 0.45), [0, 0, 0], 0, "a small picture is padded, not enlarged");
  assertColour(padded.at(0.3, 0.45), CARD[0]);
});

test("an aspect crops to its shape at each size", async () => {
  const bytes = await png(120, 80);
  const made = async (options) => look(await thumbOf("a.png", bytes, options));
  for (const [options, size] of [
    [{ aspect: "16:9", size: "64x" }, "64x36"],
    [{ aspect: "16/9", size: "x36" }, "64x36"],
    [{ aspect: "1:2", size: 64 }, "32x64"],
    [{ aspect: 2, size: 30, fit: "outside" }, "60x30"],
    [{ aspect: "1:1" }, "80x80"],
    [{ aspect: "1:1", enlarge: true }, "256x256"],
    [{ aspect: "2:1", fit: "cover" }, "256x128"],
    [{ aspect: "1:1", size: "60x", fit: "contain" }, "60x60"],
  ])
    assert.equal((await made(options)).size, size, JSON.stringify(options));
  const right = await made({ aspect: "1:2", position: "right" });
  assertColour(right.at(0, 0.2), CARD[1]);
  const padded = await made({ aspect: 1, size: 60, fit: "contain", background: "black" });
  assertColour(padded.at(0.5, 0.05), [0, 0, 0], 0);
  for (const aspect of ["16:0", "wide", "16:9:1", 0, ""])
    await assert.rejects(made({ aspect }), /aspect: expected a shape/);
});

test("very thin and very tall pictures", async () => {
  assert.equal((await look(await thumbOf("a.png", await png(10000, 1)))).size, "256x1");
  assert.equal((await look(await thumbOf("a.jpg", await jpeg(1, 10000)))).size, "1x256");
  await assertCard(
    await thumbOf("a.png", await png(790, 36861), { size: "790x", format: "webp" }),
    "351x16383",
  );
});

test("metadata is dropped, or kept as asked", async () => {
  const tagged = await card(640, 480)
    .rotate(270)
    .withMetadata({ orientation: 6 })
    .withExif({
      IFD0: { Copyright: "Fixture notice", Make: "Box" },
      IFD3: { GPSLatitudeRef: "N", GPSLatitude: "51/1 30/1 0/1" },
    })
    .jpeg()
    .toBuffer();
  for (const [name, bytes] of [
    ["a.jpg", tagged],
    ["a.heic", fixture("formats/p3-rotated.heic")],
  ]) {
    const made = async (metadata) =>
      sharp(await thumbOf(name, bytes, { size: 60, metadata })).metadata();
    const none = await made("none");
    assert.deepEqual(
      [none.exif, none.xmp, none.icc, none.iptc],
      [undefined, undefined, undefined, undefined],
    );
    const credit = readExif((await made("copyright")).exif);
    assert.deepEqual(
      [credit.Image.Copyright, credit.Image.Make, credit.GPSInfo],
      ["Fixture notice", undefined, undefined],
    );
    const everything = await made("all");
    assert.deepEqual(readExif(everything.exif).GPSInfo.GPSLatitude, [51, 30, 0], name);
    assert.deepEqual([everything.orientation, everything.width], [1, 60]);
  }
});

test("a copyright notice that is only in XMP is kept, without the rest of it", async () => {
  const rights = "<dc:rights><rdf:Alt><rdf:li>Ink &amp; Paper</rdf:li></rdf:Alt></dc:rights>";
  const bytes = await card()
    .withXmp(`<x:xmpmeta>${rights}<exif:GPSLatitude>51,30N</exif:GPSLatitude></x:xmpmeta>`)
    .jpeg()
    .toBuffer();
  const { exif, xmp } = await sharp(
    await thumbOf("a.jpg", bytes, { metadata: "copyright" }),
  ).metadata();
  assert.deepEqual([readExif(exif).Image.Copyright, xmp], ["Ink & Paper", undefined]);
});

test("an animation keeps its timing in GIF and WebP, and is otherwise its first frame", async () => {
  const frames = [
    await png(),
    await png(120, 80, { colours: CARD.toReversed() }),
    await png(120, 80, { texture: 40 }),
  ];
  for (const from of ["gif", "webp"]) {
    const bytes = await sharp(frames, { join: { animated: true } })
      [from]({ delay: [50, 120, 300], loop: 3 })
      .toBuffer();
    for (const format of ["gif", "webp"]) {
      const thumb = await thumbOf(`a.${from}`, bytes, {
        size: 60,
        format,
        fit: "cover",
        position: "attention",
      });
      const { pages, delay, loop } = await sharp(thumb).metadata();
      assert.deepEqual({ pages, delay, loop }, { pages: 3, delay: [50, 120, 300], loop: 3 });
    }
    await assertCard(await thumbOf(`a.${from}`, bytes, { size: 60, format: "png" }), "60x40");
  }
});

test("an SVG is drawn at the size asked for, whatever it declares", async () => {
  for (const side of [16, 20000, 3_000_000]) {
    const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="${side}" height="${side}" viewBox="0 0 2 2"><path d="M0 0h1v2H0z"/></svg>`;
    const picture = await look(await thumbOf("a.svg", svg));
    assert.equal(picture.size, "256x256");
    assert.deepEqual(
      [picture.at(127 / 256, 0.5)[3], picture.at(128 / 256, 0.5)[3]],
      [255, 0],
      `a sharp edge at ${side}`,
    );
  }
});

test("an output's bytes do not depend on the variants made beside it", async () => {
  const sources = {
    "photo.jpg": await jpeg(1200, 900, { texture: 20 }),
    "grey.jpg": fixture("jpeg/grey.jpg"),
    "progressive.jpg": fixture("jpeg/420-progressive.jpg"),
    "wide.jpg": withProfile(await jpeg(500, 400, { texture: 20 }), profile(SPACES.adobeRgb)),
    "alpha.png": await card(500, 400, { texture: 20 })
      .ensureAlpha(0.6)
      .withDensity(300)
      .withIccProfile("p3")
      .png()
      .toBuffer(),
    "deep.png": await card(300, 200, { texture: 20 }).toColourspace("rgb16").png().toBuffer(),
    "still.gif": await card(300, 200, { texture: 20 }).gif().toBuffer(),
    "lossy.webp": await card(300, 200, { texture: 20 }).webp().toBuffer(),
  };
  const dir = folder(
    Object.fromEntries(Object.entries(sources).map(([name, bytes]) => [`in/${name}`, bytes])),
  );
  const [sizes, formats] = [
    ["30x", "70x", "280x"],
    ["jpeg", "webp", "png", "gif", "avif"],
  ];
  const common = {
    input: dir.path("in"),
    name: "{name}_{size}.{ext}",
    serial: true,
    effort: "fast",
  };
  const { summary } = await thumbs({
    ...common,
    output: dir.path("together"),
    size: sizes,
    format: formats,
    placeholder: true,
  });
  for (const size of sizes)
    for (const format of formats)
      await thumbs({ ...common, output: dir.path("apart"), size, format });
  assert.equal(summary.done, 8);
  assert.deepEqual(dir.tree("together"), dir.tree("apart"));
});
