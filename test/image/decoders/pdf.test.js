import assert from "node:assert/strict";
import { test } from "node:test";
import { deflateSync } from "node:zlib";
import sharp from "sharp";
import { render } from "../../../dist/src/image/render.js";
import { PLAIN_RECIPE } from "../../../dist/src/plan/recipe.js";
import {
  cardCommands,
  deflated,
  jpegImage,
  pdf,
  scan,
  stream,
  withCompressedPage,
} from "../../../fixtures/pdf.js";
import { all } from "../../helpers/command.js";
import { mutations } from "../../helpers/mutations.js";
import { assertRefused, inFolder } from "../../helpers/outcomes.js";
import { assertCard, assertColour, CARD, card, look } from "../../helpers/pictures.js";

const [RED, GREEN, BLUE, YELLOW] = CARD;
const WHITE = [255, 255, 255, 255];
const [WIDTH, HEIGHT] = [1500, 1000];
const scanned = () => card(WIDTH, HEIGHT, { texture: 3 });
const photo = await scanned().jpeg({ quality: 95 }).toBuffer();

async function thumbnails(files, ...flags) {
  const dir = inFolder(files);
  const run = await dir.run("in", "out", "--pdf", "-f", "png", "-s", "240", ...flags);
  const fileOf = (name) => run.files.find(({ source }) => source === name);
  return { run, fileOf, out: (name) => dir.path("out", fileOf(name).outputs[0].path) };
}

test("the first page is drawn at the size asked for, on white, cropped and turned", async () => {
  const note = "<< /Subtype /Stamp /Rect [0 0 120 80] /AP << /N 4 0 R >> >>";
  const cards = {
    "plain.pdf": pdf({ pages: 3 }),
    "cropped.PDF": pdf({
      size: [300, 300],
      content: cardCommands(120, 80, 50, 70),
      page: "/CropBox [50 70 170 150]",
    }),
    "annotated.pdf": pdf({
      content: "",
      page: `/Annots [${note}]`,
      objects: [stream("/Subtype /Form /BBox [0 0 120 80]", cardCommands(120, 80))],
    }),
    "form.pdf": pdf({
      content: "",
      page: "/Annots [5 0 R]",
      catalog: "/AcroForm << /Fields [5 0 R] >>",
      objects: [
        stream("/Subtype /Form /BBox [0 0 120 80]", cardCommands(120, 80)),
        note.replace(
          "/Stamp",
          "/Widget /FT /Tx /T (name) /AA << /F << /S /JavaScript /JS (while (true) {}) >> >>",
        ),
      ],
    }),
    "script.pdf": pdf({ catalog: "/OpenAction << /S /JavaScript /JS (while (true) {}) >>" }),
    "mailed.pdf": Buffer.concat([Buffer.from("Content-Type: x\n\n"), pdf(), Buffer.alloc(9000)]),
    "misnamed.jpg": pdf(),
  };
  const { out, fileOf } = await thumbnails({
    ...cards,
    "turned.pdf": pdf({ tree: "/Rotate 90" }),
    "blank.pdf": pdf({ content: "" }),
  });
  for (const name of Object.keys(cards)) await assertCard(out(name), "240x160");
  await assertCard(out("turned.pdf"), "160x240", { colours: [BLUE, RED, YELLOW, GREEN] });
  await assertCard(out("blank.pdf"), "240x160", { colours: Array(4).fill(WHITE) });
  assert.deepEqual([fileOf("plain.pdf").pages, fileOf("blank.pdf").pages], [3, 1]);
});

test("a reduced scan keeps its colour space, its mask and what lies on it", async () => {
  const image = (entries = "") =>
    jpegImage(photo, WIDTH, HEIGHT, `/ColorSpace /DeviceRGB ${entries}`);
  const grey = await scanned().toColourspace("b-w").jpeg({ quality: 95 }).toBuffer();
  const mask = deflated(
    "/Subtype /Image /Width 1 /Height 1 /BitsPerComponent 8 /ColorSpace /DeviceGray",
    Buffer.from([128]),
  );
  const { out } = await thumbnails({
    "stamped.pdf": scan(image(), { over: "1 g 0 40 60 40 re f" }),
    "negative.pdf": scan(image("/Decode [1 0 1 0 1 0]")),
    "masked.pdf": scan(image("/SMask 5 0 R"), { objects: [mask] }),
    "grey.pdf": scan(jpegImage(grey, WIDTH, HEIGHT, "/ColorSpace /DeviceGray")),
  });
  const mapped = (level) => ({ colours: CARD.map((colour) => colour.map(level)) });
  await assertCard(out("stamped.pdf"), "240x160", { colours: [WHITE, GREEN, BLUE, YELLOW] });
  await assertCard(
    out("negative.pdf"),
    "240x160",
    mapped((level) => 255 - level),
  );
  await assertCard(
    out("masked.pdf"),
    "240x160",
    mapped((level) => (255 + level) / 2),
  );
  assertColour((await look(out("grey.pdf"))).at(0.75, 0.75), (await look(grey)).at(0.75, 0.75));
});

test("a locked, damaged or endless PDF fails with its cause", async () => {
  const whole = scan(jpegImage(photo, WIDTH, HEIGHT));
  const garbled = Buffer.from(pdf());
  garbled[garbled.indexOf("stream") + 30] ^= 0xff;
  const long = pdf({ content: stream("", cardCommands(120, 80) + " ".repeat(2000)) });
  const key = `<${"ab".repeat(32)}>`;
  const twice = (next) =>
    stream(
      `/Subtype /Form /BBox [0 0 120 80] /Resources << /XObject << /N ${next} 0 R >> >>`,
      "0 0 9 9 re f /N Do /N Do",
    );
  const { run, fileOf } = await thumbnails({
    "locked.pdf": pdf({
      objects: [`<< /Filter /Standard /V 1 /R 2 /P -4 /O ${key} /U ${key} >>`],
      trailer: "/Encrypt 4 0 R /ID [<01> <01>]",
    }),
    "cut.pdf": whole.subarray(0, whole.length / 2),
    "garbled.pdf": garbled,
    "lost-content.pdf": Buffer.from(long).fill(0, long.indexOf("3 0 obj"), long.indexOf("4 0 obj")),
    "lost-pixels.pdf": Buffer.from(whole).fill(0, 20_000, 60_000),
    "no-pages.pdf": pdf({ pages: 0 }),
    "nonsense.pdf": "%PDF-1.4\nnothing\n%%EOF\n",
    "sound.pdf": pdf(),
  });
  assert.deepEqual(run.outcomes, {
    "locked.pdf": "UNSUPPORTED",
    "cut.pdf": "TRUNCATED",
    "garbled.pdf": "CORRUPT",
    "lost-content.pdf": "CORRUPT",
    "lost-pixels.pdf": "CORRUPT",
    "no-pages.pdf": "CORRUPT",
    "nonsense.pdf": "CORRUPT",
    "sound.pdf": "done",
  });
  assert.match(fileOf("locked.pdf").error.message, /password/);

  const forms = Array.from({ length: 30 }, (_, index) => twice(5 + index));
  const endless = scan(forms[0], { objects: forms.slice(1) });
  const slow = await thumbnails({ "endless.pdf": endless }, "--timeout", "1");
  assert.deepEqual(slow.run.outcomes, { "endless.pdf": "TIMEOUT" });
});

test("changed bytes give a page or a cause", async () => {
  const { run } = await thumbnails(
    mutations({ "a.pdf": pdf({ pages: 2 }), "b.pdf": scan(jpegImage(photo, WIDTH, HEIGHT)) }, 15),
  );
  assert.equal(run.files.length, 30);
  for (const { error } of run.files)
    assert.match(error?.code ?? "done", /^(done|CORRUPT|TRUNCATED|NOT_AN_IMAGE)$/);
});

test("without --pdf, a PDF under a picture's name is refused", async () => {
  const [{ error }] = (await inFolder({ "a.jpg": pdf() }).run("in", "out")).files;
  assert.equal(error.code, "NOT_AN_IMAGE");
  assert.match(error.message, /--pdf/);
});

test("thin lines and outlined text keep their weight", async () => {
  const rules = Array.from({ length: 100 }, (_, row) => `0 ${4 + 8 * row} m 600 ${4 + 8 * row} l`);
  const bars = Array.from({ length: 100 }, (_, row) => `0 ${4 + 8 * row} 600 0.8 re`);
  const text = (mode) =>
    pdf({
      size: [600, 800],
      content: `0.2 w BT /F 10 Tf ${mode} Tr 12 TL 0 800 Td ${`(${"text ".repeat(32)}) ' `.repeat(66)} ET`,
      page: "/Resources << /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >>",
    });
  const { out } = await thumbnails({
    "stroked.pdf": pdf({ size: [600, 800], content: `0.8 w ${rules.join(" ")} S` }),
    "filled.pdf": pdf({ size: [600, 800], content: `${bars.join(" f ")} f` }),
    "plain.pdf": text(0),
    "outlined.pdf": text(2),
  });
  const ink = async (name) => 1 - (await sharp(out(name)).stats()).channels[0].mean / 255;
  // The lines cover a tenth of the page. Drawn at the output's size, they would cover 40%.
  for (const name of ["stroked.pdf", "filled.pdf"]) {
    const share = await ink(name);
    assert.ok(share > 0.08 && share < 0.2, `${name}: ${share}`);
  }
  const ratio = (await ink("outlined.pdf")) / (await ink("plain.pdf"));
  assert.ok(ratio > 1 && ratio < 2.2, `${ratio}`);
});

const flate = (entries, bytes) => stream(`${entries} /Filter /FlateDecode`, bytes);

function withHeight(jpeg, height) {
  const copy = Buffer.from(jpeg);
  copy.writeUInt16BE(height, copy.indexOf(Buffer.of(0xff, 0xc0, 0, 17)) + 5);
  return copy;
}

test("a writer's harmless mistakes are not damage", async () => {
  const palette = Buffer.concat([Buffer.from(CARD.flatMap((colour) => colour.slice(0, 3)))], 768);
  const string = `(${palette.toString("latin1").replace(/[()\\\r]/g, (mark) => `\\${mark.charCodeAt(0).toString(8).padStart(3, "0")}`)})`;
  const indices = Buffer.from(
    Array.from({ length: 120 * 80 }, (_, at) => Number(at % 120 >= 60) + 2 * Number(at >= 4800)),
  );
  const indexed = (colours, pad = "") =>
    stream(
      `${pad}/Subtype /Image /Width 120 /Height 80 /BitsPerComponent 8 /ColorSpace [/Indexed /DeviceRGB 255 ${colours}]`,
      indices,
    );
  const content = deflateSync(cardCommands(120, 80));
  const endingIn = (checksum) =>
    pdf({ content: flate("", Buffer.concat([content.subarray(0, -4), checksum])) });
  const flat = deflateSync(Buffer.alloc(1e6, 200));
  flat[flat.length - 1] ^= 1;
  assert.ok(flat.includes(Buffer.alloc(256)));
  const cutAt = (word) => pdf().subarray(0, pdf().lastIndexOf(word));
  const small = await card(120, 80).jpeg().toBuffer();
  const files = {
    // PDFium reads 512 bytes at a time, so each of these starts a read elsewhere in the zeros.
    ...Object.fromEntries(
      [0, 170, 340].map((pad) => [`palette-${pad}.pdf`, scan(indexed(string, " ".repeat(pad)))]),
    ),
    "palette-stream.pdf": scan(indexed("5 0 R"), { objects: [stream("", palette)] }),
    "checksum-reversed.pdf": endingIn(content.subarray(-4).toReversed()),
    "checksum-zero.pdf": endingIn(Buffer.alloc(4)),
    "checksum-missing.pdf": endingIn(Buffer.alloc(0)),
    "checksum-flat-picture.pdf": scan(
      flate(
        "/Subtype /Image /Width 1000 /Height 1000 /BitsPerComponent 8 /ColorSpace /DeviceGray",
        flat,
      ),
      { over: cardCommands(120, 80) },
    ),
    "no-end-marker.pdf": cutAt("%%EOF"),
    "no-end-marker-or-newline.pdf": cutAt("\n%%EOF"),
    "no-index-offset.pdf": cutAt("startxref"),
    "feeder.pdf": scan(jpegImage(withHeight(photo, 1400), WIDTH, HEIGHT)),
    "feeder-unknown.pdf": scan(jpegImage(withHeight(photo, 0), WIDTH, HEIGHT)),
    "feeder-small.pdf": scan(jpegImage(withHeight(small, 0xffff), 120, 80)),
  };
  const { run, out } = await thumbnails(files);
  assert.deepEqual(run.outcomes, all(Object.keys(files), "done"));
  for (const name of Object.keys(files)) await assertCard(out(name), "240x160");
});

test("a zeroed sector fails the page, wherever it falls", async () => {
  const small = await card(120, 80, { texture: 3 }).jpeg({ quality: 95 }).toBuffer();
  const commands = `${cardCommands(120, 80)}\n`.repeat(12);
  const sound = {
    scan: scan(jpegImage(small, 120, 80), { over: "\n" }),
    text: pdf({ content: stream("", commands) }),
  };
  const files = {};
  for (const [name, bytes] of Object.entries(sound)) {
    const objectsEnd = bytes.lastIndexOf("/Type /Page ");
    for (let at = 512; at < objectsEnd; at += 512)
      files[`${name}-${at}.pdf`] = Buffer.from(bytes).fill(0, at, Math.min(at + 512, objectsEnd));
  }
  const { run } = await thumbnails(files);
  assert.ok(run.files.length > 6);
  assert.deepEqual(run.outcomes, all(Object.keys(files), "CORRUPT"));
});

test("UserUnit scales the page's size", async () => {
  const page = "<< /Type /Page /Parent 2 0 R /Contents 3 0 R /UserUnit 2.5 >>";
  const { out, fileOf } = await thumbnails({
    "direct.pdf": pdf({ page: "/UserUnit 10" }),
    "referred.pdf": pdf({ page: "/UserUnit 4 0 R", objects: ["20"] }),
    "compressed.pdf": withCompressedPage(page),
  });
  const sizes = { "direct.pdf": 10, "referred.pdf": 20, "compressed.pdf": 2.5 };
  for (const [name, unit] of Object.entries(sizes)) {
    assert.deepEqual([fileOf(name).width, fileOf(name).height], [120 * unit, 80 * unit], name);
    await assertCard(out(name), "240x160");
  }
});

const white = (side, entries = "") =>
  deflated(
    `/Subtype /Image /Width ${side} /Height ${side} /BitsPerComponent 8 /ColorSpace /DeviceGray ${entries}`,
    Buffer.alloc(side * side, 255),
  );
const EMBEDDING = {
  "direct.pdf": scan(white(1000)),
  "mask.pdf": scan(white(1, "/SMask 5 0 R"), { objects: [white(1000)] }),
  "inline.pdf": pdf({
    content: `BI /W 1000 /H 1000 /BPC 1 /CS /G ID ${"a".repeat(125_000)} EI`,
  }),
  "annotation.pdf": pdf({
    page: "/Annots [<< /Subtype /Stamp /Rect [0 0 120 80] /AP << /N 5 0 R >> >>]",
    objects: [
      white(1000),
      stream("/Subtype /Form /BBox [0 0 1 1] /Resources << /XObject << /I 4 0 R >> >>", "/I Do"),
    ],
  }),
};

test("embedded pictures count towards --max-pixels", async () => {
  const refused = Object.entries(EMBEDDING).map(([name, bytes]) => [
    name,
    [bytes, "TOO_MANY_PIXELS", /pictures on its first page.*--max-pixels limit of 900000/],
  ]);
  await assertRefused(Object.fromEntries(refused), "--pdf", "--max-pixels", "900000");
  // A picture that is drawn twice is held once.
  const files = { ...EMBEDDING, "twice.pdf": scan(white(1000), { over: "/Scan Do" }) };
  const { run } = await thumbnails(files, "--max-pixels", "1100000");
  assert.deepEqual(run.outcomes, all(Object.keys(files), "done"));
});

test("embedded pictures count towards a job's memory", async () => {
  const recipes = [{ ...PLAIN_RECIPE, width: 60, height: 60 }];
  for (const [path, bytes] of Object.entries(EMBEDDING)) {
    const job = {
      path,
      bytes,
      recipes,
      pdf: true,
      maxPixels: 1e9,
      timeout: 60,
      returnsBytes: true,
    };
    const first = await render({ job, memory: 2e6, isolated: true });
    assert.equal(first.kind, "handed back", path);
    const second = await render({ job, memory: first.memory, isolated: true });
    assert.equal(second.kind, "rendered", path);
  }
});
