import assert from "node:assert/strict";
import { test } from "node:test";
import { installedFonts } from "../../../dist/src/image/decoders/pdf/installed-fonts.js";
import { squaresFont } from "../../../fixtures/font.js";
import { pdf, stream } from "../../../fixtures/pdf.js";
import { all, folder, start } from "../../helpers/command.js";
import { assertColour, look } from "../../helpers/pictures.js";

const [BLACK, WHITE] = [0, 255].map((level) => [level, level, level]);
/** A letter that none of this machine's fonts has. The candidates were added to Unicode in 2021. */
const RARE = [..."\ua7d6\ua7d7\ua7d3\u2c2f\u0c5d\u170d"].find(
  (letter) => !installedFonts().some(({ has }) => has(letter)),
);
const skip = !RARE && "this machine has a font for every letter that was tried";
const hex = (text) => Buffer.from(text, "utf16le").swap16().toString("hex");

const japanese = (name) =>
  `/Subtype /Type0 /BaseFont /${name} /Encoding /UniJIS-UCS2-H /DescendantFonts [<< /Type /Font /Subtype /CIDFontType2 /BaseFont /${name} /CIDSystemInfo << /Registry (Adobe) /Ordering (Japan1) /Supplement 2 >> /FontDescriptor << /FontName /${name} /Flags 6 >> >>]`;
/** A font in which the code of "A" stands for `letter`. */
const simple = (name, letter, type = "TrueType") =>
  `/Subtype /${type} /BaseFont /${name} /FirstChar 65 /LastChar 65 /Widths [1000] /Encoding << /BaseEncoding /WinAnsiEncoding /Differences [65 /uni${hex(letter).toUpperCase()}] >>`;
const resources = (font) => `/Resources << /Font << /F << /Type /Font ${font} >> >> >>`;
const commands = (text) => `BT /F 40 Tf 10 20 Td ${text} Tj ET`;
const written = (font, text = "(A)", objects = []) =>
  pdf({ content: commands(text), page: resources(font), objects });

const inField = (font, text = "(A)") =>
  pdf({
    content: "",
    page: "/Annots [5 0 R]",
    catalog: "/AcroForm << /Fields [5 0 R] >>",
    objects: [
      stream(`/Subtype /Form /BBox [0 0 120 80] ${resources(font)}`, commands(text)),
      "<< /Type /Annot /Subtype /Widget /FT /Tx /T (name) /Rect [0 0 120 80] /AP << /N 4 0 R >> >>",
    ],
  });

/** Runs the command with `fonts` installed for the user. */
async function thumbnails(files, fonts = {}) {
  const under = (prefix, all) => Object.entries(all).map(([name, bytes]) => [prefix + name, bytes]);
  const dir = folder(Object.fromEntries([...under("in/", files), ...under("data/fonts/", fonts)]));
  const args = [dir.path("in"), dir.path("out"), "--pdf", "--json", "-f", "png", "-s", "240"];
  const run = await start(args, { env: { XDG_DATA_HOME: dir.path("data") } }).ended;
  return { run, out: (name) => look(dir.path("out", name.replace(".pdf", "_thumb.png"))) };
}

test("letters that a PDF has no font for are drawn in an installed font", { skip }, async () => {
  const toUnicode = stream(
    "",
    `1 begincodespacerange <00> <ff> endcodespacerange 1 beginbfchar <41> <${hex(RARE)}> endbfchar`,
  );
  const files = {
    "arial.pdf": written(simple("Arial", RARE)),
    "times.pdf": written(simple("Times-Roman", RARE, "Type1")),
    "other.pdf": written(simple("Calibri", RARE)),
    "mapped.pdf": written(`${simple("Tahoma", RARE)} /ToUnicode 4 0 R`, "(A)", [toUnicode]),
    "narrow.pdf": written(`${simple("ArialNarrow", RARE)} /ToUnicode 4 0 R`, "(A)", [toUnicode]),
    "field.pdf": inField(simple("Arial", RARE)),
    // These name the test's font, so it is chosen even if the machine has a real one.
    "czech.pdf": written(simple("Squares", "č")),
    "japanese.pdf": written(japanese("Squares"), `<${hex("日")}>`),
    "japanese-field.pdf": inField(japanese("Squares"), `<${hex("日")}>`),
  };
  const { run, out } = await thumbnails(files, {
    "own/Squares.TTF": squaresFont(`ač日${RARE}`),
    "broken.ttf": "not a font",
  });
  assert.deepEqual(run.outcomes, all(Object.keys(files), "done"));
  for (const name of Object.keys(files)) {
    const { at } = await out(name);
    for (const x of [0.12, 0.25, 0.38]) assertColour(at(x, 0.5), BLACK, 6, name);
    assertColour(at(0.7, 0.5), WHITE, 6, name);
  }
});

test("a field that holds only its value gets letters that its own font lacks", async () => {
  const filled = (value) =>
    pdf({
      content: "",
      page: "/Annots [4 0 R]",
      catalog: `/AcroForm << /Fields [4 0 R] /DR << /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >> >> >> >>`,
      objects: [
        `<< /Type /Annot /Subtype /Widget /FT /Tx /T (name) /Rect [0 0 120 80] /DA (/F 40 Tf 0 g) /V <feff${hex(value)}> >>`,
      ],
    });
  const files = {
    "czech.pdf": filled("č"),
    "russian.pdf": filled("Ж"),
    "chinese.pdf": filled("日"),
    "greek.pdf": filled("Ω"),
    "hebrew.pdf": filled("ש"),
    "turkish.pdf": filled("ğ"),
    "vietnamese.pdf": filled("ệ"),
  };
  const { run, out } = await thumbnails(files, { "squares.ttf": squaresFont("ačЖ日Ωשğệ") });
  assert.deepEqual(run.outcomes, all(Object.keys(files), "done"));
  for (const name of Object.keys(files)) {
    const { at } = await out(name);
    const row = Array.from({ length: 100 }, (_, x) => at(x / 240, 0.55)[0]);
    assert.ok(Math.min(...row) < 64, name);
  }
});

test("a letter that no font has is refused, but only if it would be seen", { skip }, async () => {
  const font = simple("Arial", RARE);
  const glyph = `uni${hex(RARE).toUpperCase()}`;
  const type3 = `/Subtype /Type3 /FontBBox [0 0 1 1] /FontMatrix [1 0 0 1 0 0] /CharProcs << /${glyph} 4 0 R >> /Encoding << /Differences [65 /${glyph}] >> /FirstChar 65 /LastChar 65 /Widths [1]`;
  const refused = { "page.pdf": written(font), "field.pdf": inField(font) };
  const drawn = {
    "hidden.pdf": written(font, "3 Tr (A)"),
    "off-page.pdf": written(font, "0 900 Td (A)"),
    "type3.pdf": written(type3, "(A)", [stream("", "1 0 0 0 1 1 d1 0 0 1 1 re f")]),
    "symbols.pdf": written("/Subtype /Type1 /BaseFont /Symbol", "(abl)"),
    "latin.pdf": written("/Subtype /Type1 /BaseFont /Helvetica-Bold", "(I\\352)"),
  };
  const { run, out } = await thumbnails({ ...refused, ...drawn });
  assert.deepEqual(run.outcomes, {
    ...all(Object.keys(refused), "UNSUPPORTED"),
    ...all(Object.keys(drawn), "done"),
  });
  for (const { error } of run.files.filter(({ error }) => error))
    assert.match(error.message, new RegExp(`${RARE}.*install a font.*fonts-noto-core`));
  for (const name of ["latin.pdf", "type3.pdf"])
    assertColour((await out(name)).at(0.13, 0.6), BLACK);
});

test("a font's name in a PDF is never used as a path", { skip }, async () => {
  const dir = folder({ "private.ttf": squaresFont(RARE) });
  const name = Buffer.from(dir.path("private.ttf")).toString("hex").replace(/../g, "#$&");
  const { run } = await thumbnails({ "a.pdf": written(simple(name, RARE)) });
  assert.deepEqual(run.outcomes, { "a.pdf": "UNSUPPORTED" });
});
