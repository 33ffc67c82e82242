import assert from "node:assert/strict";
import { test } from "node:test";
import { crc32, deflateSync } from "node:zlib";
import { thumbnail } from "batch-thumbs";
import sharp from "sharp";
import { thumbOf } from "../helpers/first-output.js";
import { assertCard, assertColour, card, look } from "../helpers/pictures.js";

const drawn = (width, height, shapes) =>
  sharp(Buffer.from(`<svg width="${width}" height="${height}">${shapes}</svg>`));
/** A ring, a thin stroke and a sharp corner, all of one colour. */
const icon = (colour, shift = 0) =>
  drawn(
    400,
    400,
    `<g transform="translate(${shift})" fill="none" stroke="rgb(${colour})"><circle cx="150" cy="150" r="90" stroke-width="50"/><path d="M20 380L350 250" stroke-width="7"/><path d="M280 30h70v90" stroke-width="30"/></g>`,
  );
const animation = async (frames) =>
  sharp(await Promise.all(frames.map((frame) => frame.png().toBuffer())), {
    join: { animated: true },
  });

/** A picture of one colour shows nothing when it is laid on that colour. */
async function assertVanishesOn(file, [r, g, b], tolerance, name) {
  const all = sharp(file, { animated: true });
  const alpha = await all.clone().extractChannel("alpha").raw().toBuffer();
  assert.ok(alpha.includes(0) && alpha.includes(255), `${name} is still a cut-out`);
  const laid = await all.flatten({ background: { r, g, b } }).raw().toBuffer();
  const worst = laid.reduce(
    (most, value, at) => Math.max(most, Math.abs(value - [r, g, b][at % 3])),
    0,
  );
  assert.ok(worst <= tolerance, `${name}: ${worst} levels from its colour`);
}

test("a shape of one colour gets no rim, however it is stored or scaled", async () => {
  const [blue, pale, grey] = [
    [50, 90, 200],
    [245, 240, 180],
    [200, 200, 200],
  ];
  const moving = await animation([icon(blue), icon(blue, 30)]);
  for (const [name, colour, source, options] of [
    ["blue.png", blue, icon(blue).png()],
    ["pale.png", pale, icon(pale).png()],
    ["grey.png", grey, icon(grey).toColourspace("b-w").png()],
    ["deep.png", blue, icon(blue).toColourspace("rgb16").png()],
    ["profile.png", blue, icon(blue).withIccProfile("p3").png()],
    ["blue.tif", blue, icon(blue).tiff({ compression: "deflate" })],
    ["enlarged.png", blue, icon(blue).png(), { size: 700, enlarge: true }],
    ["sharpened.png", blue, icon(blue).png(), { sharpen: true }],
    ["trimmed.png", blue, icon(blue).png(), { trim: true }],
    ["moving.webp", blue, moving.webp({ lossless: true }), { format: "webp" }],
    ["moving.gif", blue, moving.clone().gif(), { format: "gif" }],
  ]) {
    const wanted = { size: 150, format: "png", lossless: true, ...options };
    await assertVanishesOn(await thumbOf(name, await source.toBuffer(), wanted), colour, 5, name);
  }
});

test("a half-transparent picture keeps its colours and its alpha", async () => {
  const source = await drawn(
    400,
    400,
    '<rect width="400" height="400" fill="#c83c32" opacity="0.5"/>',
  )
    .png()
    .toBuffer();
  const thumb = await look(await thumbOf("a.png", source, { size: 100, lossless: true }));
  assertColour(thumb.at(0.5, 0.5), [200, 60, 50, 128], 3);
});

test("the colour hidden under a lossy WebP's transparency does not bleed into its edge", async () => {
  const white = [255, 255, 255];
  // The hidden colour is black, which `exact` keeps.
  const lossy = { quality: 95, exact: true };
  for (const [name, source] of [
    ["still.webp", icon(white)],
    ["moving.webp", await animation([icon(white), icon(white, 30)])],
  ]) {
    const options = { size: 100, format: "webp", lossless: true };
    const thumb = await thumbOf(name, await source.webp(lossy).toBuffer(), options);
    await assertVanishesOn(thumb, white, 12, name);
  }
});

const SQUARE = { size: 100, fit: "cover", lossless: true };

test("a search finds the subject of an animation, and crops every frame there", async () => {
  const frame = (y) =>
    drawn(
      600,
      200,
      `<rect width="600" height="200" fill="#777"/><rect x="20" y="20" width="30" height="9" fill="#6c6c6c"/><circle cx="470" cy="${y}" r="70" fill="#e1a07d"/><path d="M440 60h12v12h-12zm50 0h12v12h-12z"/>`,
    );
  const source = await (await animation([frame(100), frame(110)]))
    .gif({ delay: [50, 90] })
    .toBuffer();
  for (const [format, position] of [
    ["gif", "attention"],
    ["webp", "entropy"],
  ]) {
    const thumb = await thumbOf("a.gif", source, { ...SQUARE, format, position });
    assert.deepEqual((await sharp(thumb).metadata()).delay, [50, 90]);
    const second = await look(await sharp(thumb, { page: 1 }).png().toBuffer());
    assertColour(second.at(0.5, 0.6), [225, 160, 125], 12, position);
  }
});

test("a search sees any colour on transparency, and keeps a subject whole if it fits", async () => {
  for (const colour of ["#000", "#fff", "#777", "#0c0"]) {
    const disc = `<circle cx="480" cy="100" r="90" fill="${colour}"/>`;
    // With the speck, the content is too wide for the crop.
    for (const speck of ["", `<circle cx="30" cy="30" r="4" fill="${colour}"/>`]) {
      const source = await drawn(600, 200, disc + speck)
        .png()
        .toBuffer();
      const thumb = await look(
        await thumbOf("a.png", source, { ...SQUARE, position: "attention" }),
      );
      for (const x of speck ? [0.5] : [0.08, 0.92])
        assert.ok(thumb.at(x, 0.5)[3] > 250, `${colour} ${speck} at ${x}`);
    }
  }
});

test("a focal point is the crop's centre, as far as the edges allow", async () => {
  const ramp = Buffer.alloc(3 * 250 * 100).map((_, at) => Math.floor(at / 3) % 250);
  const wide = () => sharp(ramp, { raw: { width: 250, height: 100, channels: 3 } });
  const turned = await wide().rotate(270).withMetadata({ orientation: 6 }).png().toBuffer();
  const moving = await (await animation([wide(), wide().linear(1, 1)]))
    .webp({ lossless: true })
    .toBuffer();
  const still = await wide().png().toBuffer();
  const tall = await wide().rotate(90).png().toBuffer();
  for (const [source, options, level] of [
    [still, { position: "30%,20%" }, 75],
    [still, { position: "62.4%,20%" }, 156],
    [still, { position: "0%,0%" }, 50],
    [still, { position: "100%,100%" }, 200],
    [still, { position: "30%,20%", fit: "inside", aspect: "1:1" }, 75],
    [still, { position: "30%,20%", fit: "contain" }, 125],
    [tall, { position: "90%,30%" }, 75],
    [turned, { position: "30%,20%" }, 75],
    [moving, { position: "30%,20%", format: "webp" }, 75],
  ]) {
    const thumb = await look(await thumbOf("a.png", source, { ...SQUARE, size: 50, ...options }));
    assert.equal(thumb.size, "50x50");
    assertColour(thumb.at(0.5, 0.5), [level + 1], 2, JSON.stringify(options));
  }
});

const words = (...values) => Buffer.from(Uint32Array.from(values).buffer).swap32();
function chunk(type, ...parts) {
  const body = Buffer.concat([Buffer.from(type), ...parts]);
  return Buffer.concat([words(body.length - 4), body, words(crc32(body))]);
}
async function pixelData(image, width) {
  const data = await image.removeAlpha().raw().toBuffer();
  const rows = [];
  for (let at = 0; at < data.length; at += 3 * width)
    rows.push(Buffer.of(0), data.subarray(at, at + 3 * width));
  return deflateSync(Buffer.concat(rows));
}
const control = (number, width, height, left = 0, top = 0) =>
  chunk("fcTL", words(number, width, height, left, top), Buffer.of(0, 1, 0, 9, 0, 0));
const apng = (...chunks) =>
  Buffer.concat([
    Buffer.from("\x89PNG\r\n\x1a\n", "latin1"),
    chunk("IHDR", words(120, 80), Buffer.of(8, 2, 0, 0, 0)),
    chunk("acTL", words(2, 0)),
    ...chunks,
    chunk("IEND"),
  ]);

test("an APNG shows its first frame, and its fallback picture only if it has no frame", async () => {
  const first = await pixelData(card(120, 80), 120);
  const other = await pixelData(card(120, 80).negate(), 120);
  const second = [control(3, 120, 80), chunk("fdAT", words(4), other)];
  const halves = [first.subarray(0, 20), first.subarray(20)].map((half, index) =>
    chunk("fdAT", words(1 + index), half),
  );
  const hidden = apng(chunk("IDAT", other), control(0, 120, 80), ...halves, ...second);
  await assertCard(await thumbOf("hidden.apng", hidden), "120x80");
  await assertCard(
    await thumbOf("a.png", apng(control(0, 120, 80), chunk("IDAT", first), ...second)),
    "120x80",
  );
  await assertCard(await thumbOf("no-frames.png", apng(chunk("IDAT", first))), "120x80");
  await assert.rejects(thumbnail(hidden.subarray(0, hidden.indexOf("fdAT") + 9)), {
    code: "TRUNCATED",
  });

  const part = [
    control(0, 60, 40, 60, 40),
    chunk("fdAT", words(1), await pixelData(card(60, 40), 60)),
  ];
  const corner = await look(await thumbOf("part.png", apng(chunk("IDAT", other), ...part)));
  assert.equal(corner.at(0.25, 0.25)[3], 0);
  assertColour(corner.at(0.6, 0.6), [200, 60, 50, 255]);
});
