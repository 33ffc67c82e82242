/** Looks through a page's text for characters that PDFium has no glyph for, and so leaves blank. */
import type { FontUse } from "./fonts.ts";
import { INVISIBLE_TEXT, type Pdfium } from "./pdfium.ts";

/**
 * Characters up to this code are not checked, because PDFium's built-in fonts have all of Latin-1.
 */
const LAST_OF_LATIN_1 = 0xff;
const VISIBLE = /[\p{L}\p{M}\p{N}\p{P}\p{S}]/u;
/** The type of annotation that is a link, from fpdf_annot.h. */
const LINK = 2;

/** Returns the fonts that lack a character. This changes the page, so call it after drawing. */
export function fontsThatLackGlyphs(pdfium: Pdfium): FontUse[] {
  const { pdf, page, results } = pdfium;
  pdf.FPDF_GetPageBoundingBox(page, results);
  const bounds = pdfium.floats(4);
  const uses = fontUses(pdfium, page, bounds);
  if (hasTextAnnotations(pdfium)) {
    // Merge the form fields and notes into the page, because PDFium does not list their text
    // otherwise.
    pdf.FPDFPage_Flatten(page, 0);
    const merged = pdf.FPDF_LoadPage(pdfium.document, 0);
    uses.push(...fontUses(pdfium, merged, bounds));
    pdf.FPDF_ClosePage(merged);
  }
  return uses.filter(({ missing }) => missing.size > 0);
}

function hasTextAnnotations({ pdf, page }: Pdfium): boolean {
  for (let index = pdf.FPDFPage_GetAnnotCount(page) - 1; index >= 0; index--) {
    const annotation = pdf.FPDFPage_GetAnnot(page, index);
    const type = pdf.FPDFAnnot_GetSubtype(annotation);
    pdf.FPDFPage_CloseAnnot(annotation);
    if (type !== LINK) return true;
  }
  return false;
}

function fontUses(pdfium: Pdfium, page: number, [left, top, right, bottom]: number[]): FontUse[] {
  const { pdf, results } = pdfium;
  const text = pdf.FPDFText_LoadPage(page);

  function isSubstituted(font: number): boolean {
    if (pdf.FPDFFont_GetIsEmbedded(font) !== 0) return false;
    // Exclude Type 3 fonts, which are not reported as embedded but draw their own glyphs. They can
    // be recognised by having no font data.
    pdf.FPDFFont_GetFontData(font, 0, 0, results);
    return pdf.pdfium.getValue(results, "i32") > 0;
  }

  function isOnPage(index: number): boolean {
    pdf.FPDFText_GetLooseCharBox(text, index, results);
    const box = pdfium.floats(4);
    return box[0] <= right && box[1] >= bottom && box[2] >= left && box[3] <= top;
  }

  const uses = new Map<number, FontUse>();
  for (let index = 0, count = pdf.FPDFText_CountChars(text); index < count; index++) {
    const code = pdf.FPDFText_GetUnicode(text, index);
    const character = String.fromCharCode(code);
    if (code <= LAST_OF_LATIN_1 || !VISIBLE.test(character)) continue;
    const object = pdf.FPDFText_GetTextObject(text, index);
    const font = pdf.FPDFTextObj_GetFont(object);
    const isHidden = pdf.FPDFTextObj_GetTextRenderMode(object) === INVISIBLE_TEXT;
    if (isHidden || !isSubstituted(font) || !isOnPage(index)) continue;
    const use = uses.get(font) ?? {
      name: pdfium.fontName(font),
      characters: new Set(),
      missing: new Set(),
    };
    uses.set(font, use);
    if (!use.characters.has(character) && !pdf.FPDFFont_GetGlyphPath(font, code, 1))
      use.missing.add(character);
    use.characters.add(character);
  }
  pdf.FPDFText_ClosePage(text);
  return [...uses.values()];
}
