import type { WrappedPdfiumModule } from "@embedpdf/pdfium";

/** PDFium's stand-ins for the fonts that a file lacks have all of Latin-1, and little else. */
const LAST_OF_LATIN_1 = 0xff;
const INVISIBLE_TEXT = 3;

/** The first letter of a page that would be left blank. `result` is room for one number. */
export function undrawableLetter(
  pdf: WrappedPdfiumModule,
  page: number,
  result: number,
): string | undefined {
  function isDrawn(code: number, object: number): boolean {
    const font = pdf.FPDFTextObj_GetFont(object);
    if (pdf.FPDFFont_GetIsEmbedded(font) !== 0) return true;
    if (pdf.FPDFTextObj_GetTextRenderMode(object) === INVISIBLE_TEXT) return true;
    // A Type 3 font has no font file either, but draws its own letters.
    pdf.FPDFFont_GetFontData(font, 0, 0, result);
    const hasStandIn = pdf.pdfium.getValue(result, "i32") > 0;
    return !hasStandIn || pdf.FPDFFont_GetGlyphPath(font, code, 1) !== 0;
  }

  const text = pdf.FPDFText_LoadPage(page);
  try {
    for (let index = 0, count = pdf.FPDFText_CountChars(text); index < count; index++) {
      const code = pdf.FPDFText_GetUnicode(text, index);
      const letter = code > LAST_OF_LATIN_1 && /\p{L}/u.exec(String.fromCharCode(code))?.[0];
      if (letter && !isDrawn(code, pdf.FPDFText_GetTextObject(text, index))) return letter;
    }
    return undefined;
  } finally {
    pdf.FPDFText_ClosePage(text);
  }
}
