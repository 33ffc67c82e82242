/**
 * A thin wrapper around PDFium's WebAssembly build. That build has no JavaScript engine and no
 * access to the disk: it sees only the bytes and fonts that the two callbacks here give it.
 */
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { init, type WrappedPdfiumModule } from "@embedpdf/pdfium";
import { ThumbsError } from "../../../basics/errors.ts";
import type { Dimensions } from "../../../plan/geometry.ts";
import type { ReadBytes } from "../../containers/tiff.ts";
import type { Pixels } from "../../pixels.ts";
import { corrupt } from "../damage.ts";
import type { FontChooser } from "./fonts.ts";
import { fontData, installedFonts } from "./installed-fonts.ts";

/**
 * Adds `HEAPU8`, which the package's types leave out. It is the view of PDFium's memory, and is
 * replaced by a new view whenever that memory grows.
 */
type PdfiumModule = WrappedPdfiumModule & { pdfium: { HEAPU8: Uint8Array } };

const WASM = createRequire(import.meta.url).resolve("@embedpdf/pdfium/pdfium.wasm");
// From fpdfview.h, fpdf_edit.h and fpdf_sysfontinfo.h.
const ERROR = { password: 4, security: 5 };
const OBJECT = { image: 3, form: 5 };
const PITCH = { fixed: 0x01, roman: 0x10 };
export const INVISIBLE_TEXT = 3;
const BITMAP_BGR = 2;
const [WITH_ANNOTATIONS, AS_RGB] = [0x01, 0x10];
const RESULT_BYTES = 256;
/**
 * Font names that are reported to PDFium as installed. If a form field has a value but no stored
 * drawing, PDFium draws the value itself. It uses these fonts for the letters that the field's own
 * font lacks, but only if it has been told that they are installed.
 */
const FORM_FONTS = ["Arial", "Batang", "MingLiU", "MS Gothic", "SimSun"];

let loading: Promise<Pdfium> | undefined;

export function loadPdfium(): Promise<Pdfium> {
  loading ??= init({ wasmBinary: readFileSync(WASM) }).then(
    (pdf) => new Pdfium(pdf as PdfiumModule),
  );
  return loading;
}

/** A picture on a page. Its width and height are in pixels. */
export interface PlacedImage extends Dimensions {
  /** The length of its stream in the file. */
  bytes: number;
  /** The size that it covers on the page, in the page's units. */
  covers: Dimensions;
}

/** Holds one document at a time, and reads only the parts of it that the first page needs. */
export class Pdfium {
  document = 0;
  page = 0;
  /** The address of some memory for PDFium's functions to write their results to. */
  readonly results: number;
  private formCallbacks = 0;
  private formHandle = 0;
  private read: ReadBytes = () => Buffer.alloc(0);
  private fontFor: FontChooser = () => undefined;
  /** The address of an FPDF_FILEACCESS: the file's length, then the function that reads from it. */
  private readonly access: number;

  constructor(readonly pdf: PdfiumModule) {
    const { pdfium } = pdf;
    pdf.PDFiumExt_Init();
    this.results = pdfium.wasmExports.malloc(RESULT_BYTES);
    const readBlock = (_: number, offset: number, into: number, length: number): number => {
      const bytes = this.read(offset >>> 0, length);
      pdfium.HEAPU8.set(bytes, into >>> 0);
      return Number(bytes.length === length);
    };
    this.access = this.struct([0, pdfium.addFunction(readBlock, "iiiii"), 0]);
    this.serveFonts();
  }

  /**
   * Runs `work`, during which PDFium reads the file with `read` and gets fonts from `fontFor`.
   * Every other method of this class must be called from inside `work`.
   */
  run<T>(read: ReadBytes, fontFor: FontChooser, work: () => T): T {
    this.read = read;
    this.fontFor = fontFor;
    try {
      return work();
    } catch (error) {
      // PDFium may have been stopped halfway through a call, so the next file gets a new instance.
      if (this.document || !(error instanceof ThumbsError)) loading = undefined;
      if (!(error instanceof Error && error.name === "RuntimeError")) throw error;
      throw new ThumbsError("CORRUPT", "its first page is damaged, or needs over 2 GB to draw");
    }
  }

  openDocument(size: number): void {
    this.close();
    this.pdf.pdfium.setValue(this.access, size, "i32");
    this.document = this.pdf.FPDF_LoadCustomDocument(this.access, "");
    if (!this.document) throw loadFailure(this.pdf.FPDF_GetLastError());
  }

  openFirstPage(): void {
    this.page = this.pdf.FPDF_LoadPage(this.document, 0);
    if (!this.page) throw corrupt("PDF", "list of pages");
  }

  /** The handle that PDFium's functions for form fields need. It is made when it is first used. */
  get form(): number {
    const { pdf } = this;
    this.formCallbacks ||= pdf.PDFiumExt_OpenFormFillInfo();
    this.formHandle ||= pdf.PDFiumExt_InitFormFillEnvironment(this.document, this.formCallbacks);
    return this.formHandle;
  }

  private closeForm(): void {
    if (this.formHandle) this.pdf.PDFiumExt_ExitFormFillEnvironment(this.formHandle);
    this.formHandle = 0;
  }

  close(): void {
    this.closeForm();
    if (this.page) this.pdf.FPDF_ClosePage(this.page);
    if (this.document) this.pdf.FPDF_CloseDocument(this.document);
    this.page = 0;
    this.document = 0;
  }

  get pageCount(): number {
    return this.pdf.FPDF_GetPageCount(this.document);
  }

  /**
   * Whether the file's cross-reference table, its index of objects, is valid. If it is not, PDFium
   * has searched the whole file for the objects instead.
   */
  get hasSoundIndex(): boolean {
    return this.pdf.FPDF_DocumentHasValidCrossReferenceTable(this.document);
  }

  get isEncrypted(): boolean {
    return this.pdf.FPDF_GetSecurityHandlerRevision(this.document) !== -1;
  }

  /** The first page's size in its own units, after its crop box and rotation. */
  get pageSize(): Dimensions {
    const { pdf, page } = this;
    return { width: pdf.FPDF_GetPageWidthF(page), height: pdf.FPDF_GetPageHeightF(page) };
  }

  /**
   * Returns the page's `/UserUnit` entry, which says how many points one of its units is. PDFium
   * has no function for this entry. So the page is saved as a new PDF, in which PDFium writes
   * dictionaries as plain text, and that text is searched.
   */
  userUnit(): number {
    const { pdf } = this;
    const [copy, writer] = [pdf.FPDF_CreateNewDocument(), pdf.PDFiumExt_OpenFileWriter()];
    pdf.FPDF_ImportPages(copy, this.document, "1", 0);
    pdf.PDFiumExt_SaveAsCopy(copy, writer);
    const size = pdf.PDFiumExt_GetFileWriterSize(writer);
    const saved = this.copyOut(Buffer.allocUnsafe(size), (start) =>
      pdf.PDFiumExt_GetFileWriterData(writer, start, size),
    );
    pdf.PDFiumExt_CloseFileWriter(writer);
    pdf.FPDF_CloseDocument(copy);
    const after = (text: string): string => {
      const at = saved.indexOf(text);
      return at < 0 ? "" : saved.toString("latin1", at + text.length, at + text.length + 32);
    };
    const [, value, isReference] = /^ *([\d.]+)( 0 R)?/.exec(after("/UserUnit")) ?? [];
    return Number.parseFloat(isReference ? after(`\n${value} 0 obj`) : value) || 1;
  }

  /**
   * Lists the pictures in the page's content. The list omits masks, and pictures inside patterns
   * and annotations. `isScan` is true if the page shows one picture and nothing else. Invisible
   * text, such as OCR adds, does not count as shown.
   */
  contents(): { images: PlacedImage[]; isScan: boolean } {
    const { pdf, page, results } = this;
    let showsMore = pdf.FPDFPage_GetAnnotCount(page) > 0;
    const imagesIn = (object: number, scale: number): PlacedImage[] => {
      const type = pdf.FPDFPageObj_GetType(object);
      if (type !== OBJECT.image && type !== OBJECT.form) {
        showsMore ||= pdf.FPDFTextObj_GetTextRenderMode(object) !== INVISIBLE_TEXT;
        return [];
      }
      pdf.FPDFPageObj_GetMatrix(object, results);
      const [a, b, c, d] = this.floats(4);
      const covers = { width: scale * Math.hypot(a, b), height: scale * Math.hypot(c, d) };
      if (type === OBJECT.form)
        return indices(pdf.FPDFFormObj_CountObjects(object)).flatMap((index) =>
          imagesIn(pdf.FPDFFormObj_GetObject(object, index), Math.max(covers.width, covers.height)),
        );
      pdf.FPDFImageObj_GetImagePixelSize(object, results, results + 4);
      const [width, height] = [0, 4].map((at) => pdf.pdfium.getValue(results + at, "i32"));
      return [{ width, height, covers, bytes: pdf.FPDFImageObj_GetImageDataRaw(object, 0, 0) }];
    };
    const images = indices(pdf.FPDFPage_CountObjects(page)).flatMap((index) =>
      imagesIn(pdf.FPDFPage_GetObject(page, index), 1),
    );
    return { images, isScan: images.length === 1 && !showsMore };
  }

  /** Draws the first page on white into RGB `pixels`, with its annotations and form fields. */
  draw(pixels: Pixels<Buffer>): void {
    const { data, width, height } = pixels;
    const { pdf, page } = this;
    this.copyOut(data, (start) => {
      const bitmap = pdf.FPDFBitmap_CreateEx(width, height, BITMAP_BGR, start, 3 * width);
      pdf.pdfium.HEAPU8.fill(255, start, start + data.length);
      pdf.FPDF_RenderPageBitmap(bitmap, page, 0, 0, width, height, 0, WITH_ANNOTATIONS | AS_RGB);
      if (pdf.FPDFPage_GetAnnotCount(page) > 0) this.drawFormFields(bitmap, { width, height });
      pdf.FPDFBitmap_Destroy(bitmap);
    });
  }

  fontName(font: number): string {
    this.pdf.pdfium.setValue(this.results, 0, "i8");
    this.pdf.FPDFFont_GetBaseFontName(font, this.results, RESULT_BYTES);
    return this.textAt(this.results);
  }

  /** Reads the numbers that a function has written to `results`. */
  floats(count: number): number[] {
    return indices(count).map((at) => this.pdf.pdfium.getValue(this.results + 4 * at, "float"));
  }

  /**
   * Returns the UTF-16 text that a PDFium function writes. `get` is called twice: first with no
   * buffer, to learn the size in bytes, and then with a buffer of that size.
   */
  wideText(get: (into: number, room: number) => number): string {
    const size = get(0, 0);
    if (size <= 2) return "";
    return this.copyOut(Buffer.alloc(size), (at) => get(at, size)).toString("utf16le", 0, size - 2);
  }

  /**
   * Copies `bytes` into PDFium's memory, and calls `use` with the copy's address. The copy is freed
   * when `use` returns.
   */
  withBytes<T>(bytes: Buffer, use: (start: number) => T): T {
    const { pdfium } = this.pdf;
    const start = pdfium.wasmExports.malloc(bytes.length);
    pdfium.HEAPU8.set(bytes, start);
    const result = use(start);
    pdfium.wasmExports.free(start);
    return result;
  }

  private drawFormFields(bitmap: number, { width, height }: Dimensions): void {
    const { pdf, page, form } = this;
    pdf.FORM_OnAfterLoadPage(page, form);
    pdf.FPDF_FFLDraw(form, bitmap, page, 0, 0, width, height, 0, AS_RGB);
    pdf.FORM_OnBeforeClosePage(page, form);
    this.closeForm();
  }

  /**
   * Registers the callbacks (an FPDF_SYSFONTINFO) through which PDFium finds and loads installed
   * fonts. PDFium refers to a font by a handle, which is the font's position in the list of
   * installed fonts, counted from 1. Fonts are loaded only by handle, so a font name in a PDF is
   * never used as a file path.
   */
  private serveFonts(): void {
    const { pdfium } = this.pdf;
    const mapFont = (...[, weight, italic, , pitch, name]: number[]): number => {
      const style = pitch & PITCH.fixed ? "mono" : pitch & PITCH.roman ? "serif" : "sans";
      const font = this.fontFor({ name: this.textAt(name), weight, isItalic: italic !== 0, style });
      return font ? installedFonts().indexOf(font) + 1 : 0;
    };
    // PDFium asks for table 0 to get the whole font file. If `room` is too small, the call only
    // returns the size.
    const getFontData = (...[, handle, table, into, room]: number[]): number => {
      const font = installedFonts()[handle - 1];
      if (table === 0 && room >= font.size) pdfium.HEAPU8.set(fontData(font), into);
      return table === 0 ? font.size : 0;
    };
    // PDFium caches fonts by the name that this callback returns, so each font file gets a
    // different name.
    const getFaceName = (...[, handle, into, room]: number[]): number => {
      const name = Buffer.from(`installed ${handle}\0`);
      if (room >= name.length) pdfium.HEAPU8.set(name, into);
      return name.length;
    };
    const listFonts = (_: number, mapper: number): void => {
      for (const name of FORM_FONTS) {
        pdfium.stringToUTF8(name, this.results, RESULT_BYTES);
        this.pdf.FPDF_AddInstalledFont(mapper, this.results, 0);
      }
    };
    const list = pdfium.addFunction(listFonts, "vii");
    const map = pdfium.addFunction(mapFont, "iiiiiiii");
    const data = pdfium.addFunction(getFontData, "iiiiii");
    const name = pdfium.addFunction(getFaceName, "iiiii");
    // The first field is the struct's version, and the zeros are callbacks that are optional.
    this.pdf.FPDF_SetSystemFontInfo(this.struct([1, 0, list, map, 0, data, name, 0, 0]));
  }

  /** Allocates a C struct of 32-bit fields, which lasts as long as this instance. */
  private struct(fields: number[]): number {
    const { pdfium } = this.pdf;
    const start = pdfium.wasmExports.malloc(4 * fields.length);
    pdfium.HEAPU8.set(new Uint8Array(Int32Array.from(fields).buffer), start);
    return start;
  }

  /** Lends `write` some of PDFium's memory, and copies what it writes there into `bytes`. */
  private copyOut(bytes: Buffer, write: (start: number) => void): Buffer {
    const { length } = bytes;
    const { pdfium } = this.pdf;
    const start = length < 2 ** 31 ? pdfium.wasmExports.malloc(length) : 0;
    if (!start)
      throw new ThumbsError(
        "TOO_LARGE",
        "its page needs over 2 GB to draw; ask for a smaller size",
      );
    write(start);
    bytes.set(pdfium.HEAPU8.subarray(start, start + length));
    pdfium.wasmExports.free(start);
    return bytes;
  }

  /**
   * Reads a zero-terminated font name from PDFium's memory. Names can be in any encoding, but they
   * are only compared, so each byte simply becomes one character.
   */
  private textAt(start: number): string {
    const heap = this.pdf.pdfium.HEAPU8;
    return Buffer.from(heap.subarray(start, heap.indexOf(0, start))).toString("latin1");
  }
}

const indices = (length: number): number[] => Array.from({ length }, (_, index) => index);

function loadFailure(code: number): ThumbsError {
  const advice = "save a copy without protection, and use that";
  if (code === ERROR.password)
    return new ThumbsError("UNSUPPORTED", `it needs a password; ${advice}`);
  if (code === ERROR.security)
    return new ThumbsError(
      "UNSUPPORTED",
      `it is encrypted for a certificate or a plug-in; ${advice}`,
    );
  return corrupt("PDF", "structure");
}
