import assert from "node:assert/strict";
import { test } from "node:test";
import { cardCommands, deflated, jpegImage, pdf, scan, stream } from "../../../fixtures/pdf.js";
import { all } from "../../helpers/command.js";
import { mutations } from "../../helpers/mutations.js";
import { inFolder } from "../../helpers/outcomes.js";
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

test("text that has no font to be drawn in is refused, unless it is hidden", async () => {
  const japanese =
    "/Subtype /Type0 /BaseFont /MS-Mincho /Encoding /UniJIS-UCS2-H /DescendantFonts [<< /Type /Font /Subtype /CIDFontType2 /BaseFont /MS-Mincho /CIDSystemInfo << /Registry (Adobe) /Ordering (Japan1) /Supplement 2 >> /FontDescriptor << /FontName /MS-Mincho /Flags 6 >> >>]";
  const russian =
    "/Subtype /TrueType /BaseFont /Arial /Encoding << /Differences [65 /afii10024 /afii10049] >>";
  const drawn =
    "/Subtype /Type3 /FontBBox [0 0 1 1] /FontMatrix [1 0 0 1 0 0] /CharProcs << /afii10024 4 0 R >> /Encoding << /Differences [65 /afii10024] >> /FirstChar 65 /LastChar 65 /Widths [1]";
  const written = (font, text) =>
    pdf({
      content: `BT /F 40 Tf 10 20 Td ${text} Tj ET`,
      page: `/Resources << /Font << /F << /Type /Font ${font} >> >> >>`,
      objects: [stream("", "1 0 0 0 1 1 d1 0 0 1 1 re f")],
    });
  const { run, fileOf, out } = await thumbnails({
    "japanese.pdf": written(japanese, "<65e5672c>"),
    "russian.pdf": written(russian, "(AB)"),
    "drawn.pdf": written(drawn, "(A)"),
    "symbols.pdf": written("/Subtype /Type1 /BaseFont /Symbol", "(abl)"),
    "hidden.pdf": written(japanese, "3 Tr <65e5672c>"),
    "latin.pdf": written("/Subtype /Type1 /BaseFont /Helvetica-Bold", "(I\\352)"),
  });
  assert.deepEqual(run.outcomes, {
    ...all(["japanese.pdf", "russian.pdf"], "UNSUPPORTED"),
    ...all(["drawn.pdf", "symbols.pdf", "hidden.pdf", "latin.pdf"], "done"),
  });
  assert.match(fileOf("japanese.pdf").error.message, /does not hold the font.*日/);
  for (const name of ["latin.pdf", "drawn.pdf"])
    assertColour((await look(out(name))).at(0.13, 0.6), [0, 0, 0]);
});
