/**
 * Draws the form fields whose letters PDFium would leave blank. A field may hold a value without an
 * appearance stream, which is the stored drawing of the value. PDFium then draws the value itself,
 * but beyond the field's own font it supports only some writing systems. A field in any other
 * writing system is hidden here, and its value is written on the page in an installed font.
 */
import { remembered } from "../../../basics/collections.ts";
import { fontForText } from "./fonts.ts";
import { fontData } from "./installed-fonts.ts";
import type { Pdfium } from "./pdfium.ts";

/**
 * Matches a letter that PDFium cannot draw in a field by itself. PDFium handles only Latin-1,
 * Cyrillic, Chinese, Japanese and Korean.
 */
const OTHER_LETTER = /(?![\0-\xff\p{sc=Cyrl}\p{scx=Hani}\p{scx=Kana}\p{sc=Hira}\p{sc=Hang}])\p{L}/u;
const RIGHT_TO_LEFT = /[\p{sc=Hebrew}\p{sc=Arabic}]+(?: +[\p{sc=Hebrew}\p{sc=Arabic}]+)*/gu;
// From fpdf_annot.h and fpdf_edit.h.
const [WIDGET, HIDDEN, NO_VIEW, PASSWORD, TRUETYPE] = [20, 1 << 1, 1 << 5, 1 << 13, 2];
/**
 * The font size of a field that does not state one, and the line spacing as a multiple of the font
 * size.
 */
const [USUAL_SIZE, LEADING] = [12, 1.2];

/**
 * Hides each form field that PDFium cannot draw, and writes the field's value on the page as
 * ordinary text. This changes the open page, so call it once, before the page is drawn.
 */
export function writeBareFields(pdfium: Pdfium): void {
  const { pdf, page } = pdfium;
  const fonts = new Map<object, number>();
  for (let index = pdf.FPDFPage_GetAnnotCount(page) - 1; index >= 0; index--) {
    const field = pdf.FPDFPage_GetAnnot(page, index);
    const isShown = (pdf.FPDFAnnot_GetFlags(field) & (HIDDEN | NO_VIEW)) === 0;
    if (isShown && pdf.FPDFAnnot_GetSubtype(field) === WIDGET && !pdf.FPDFAnnot_HasKey(field, "AP"))
      writeField(pdfium, field, fonts);
    pdf.FPDFPage_CloseAnnot(field);
  }
  for (const font of fonts.values()) pdf.FPDFFont_Close(font);
}

function writeField(pdfium: Pdfium, field: number, fonts: Map<object, number>): void {
  const { pdf, page, document, results, form } = pdfium;
  const value = pdfium.wideText((into, room) =>
    pdf.FPDFAnnot_GetFormFieldValue(form, field, into, room),
  );
  if (!OTHER_LETTER.test(value) || pdf.FPDFAnnot_GetFormFieldFlags(form, field) & PASSWORD) return;
  const installed = fontForText(value);
  const font = remembered(fonts, installed, () => {
    const data = fontData(installed);
    return pdfium.withBytes(data, (at) =>
      pdf.FPDFText_LoadFont(document, at, data.length, TRUETYPE, true),
    );
  });
  pdf.FPDFAnnot_GetRect(field, results);
  const [x1, y1, x2, y2] = pdfium.floats(4);
  const [width, height] = [Math.abs(x2 - x1), Math.abs(y2 - y1)];
  const style = pdfium.wideText((into, room) =>
    pdf.FPDFAnnot_GetStringValue(field, "DA", into, room),
  );
  const stated = Number(/([\d.]+)\s+Tf/.exec(style)?.[1]);
  const lines = value.trim().split(/\r\n?|\n/);
  const size = Math.min(stated || USUAL_SIZE, height / lines.length / LEADING);
  // The lines are centred as a block, and the first baseline lies one font size below its top.
  const top = (y1 + y2 + lines.length * size * LEADING) / 2;
  for (const [index, line] of lines.entries()) {
    const text = pdf.FPDFPageObj_CreateTextObj(document, font, size);
    const shown = line.replace(RIGHT_TO_LEFT, (run) => [...run].reverse().join(""));
    pdfium.withBytes(Buffer.from(`${shown} \0`, "utf16le"), (at) => pdf.FPDFText_SetText(text, at));
    pdf.FPDFPageObj_GetBounds(text, results, results + 4, results + 8, results + 12);
    const squeeze = Math.min(1, width / pdfium.floats(3)[2]);
    const baseline = top - size * (0.95 + index * LEADING);
    pdf.FPDFPageObj_Transform(text, squeeze, 0, 0, 1, Math.min(x1, x2), baseline);
    pdf.FPDFPage_InsertObject(page, text);
  }
  pdf.FPDFAnnot_SetFlags(field, HIDDEN);
}
