/** PDFium's WebAssembly build. It has no JavaScript engine, and its only files are in its own memory. */
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { init, type WrappedPdfiumModule } from "@embedpdf/pdfium";
import { ThumbsError } from "../../../basics/errors.ts";
import type { Dimensions } from "../../../plan/geometry.ts";
import type { ReadBytes } from "../../containers/tiff.ts";
import type { Pixels } from "../../pixels.ts";
import { corrupt } from "../damage.ts";
import { undrawableLetter } from "./fonts.ts";

/** Its types leave out Emscripten's view of the memory, which is replaced whenever that grows. */
type Library = WrappedPdfiumModule & { pdfium: { HEAPU8: Uint8Array } };

const WASM = createRequire(import.meta.url).resolve("@embedpdf/pdfium/pdfium.wasm");
// From fpdfview.h and fpdf_edit.h.
const ERROR = { password: 4, security: 5 };
const OBJECT = { image: 3, form: 5 };
const BITMAP_BGR = 2;
const [WITH_ANNOTATIONS, AS_RGB] = [0x01, 0x10];
const WHITE = 0xffffffff;

let loading: Promise<Pdfium> | undefined;

export function loadPdfium(): Promise<Pdfium> {
  loading ??= init({ wasmBinary: readFileSync(WASM) }).then((pdf) => new Pdfium(pdf as Library));
  return loading;
}

/** A picture on a page: its stream's length in the file, and the points that each side covers. */
export interface PlacedImage extends Dimensions {
  bytes: number;
}

/** Holds one document at a time, and reads of it only what the first page needs. */
export class Pdfium {
  private read: ReadBytes = () => Buffer.alloc(0);
  private document = 0;
  private page = 0;
  /** An FPDF_FILEACCESS: the file's length, and the function that reads a block. */
  private readonly access: number;
  /** Room for the six floats that a call may give back. */
  private readonly results: number;

  constructor(private readonly pdf: Library) {
    const { pdfium } = pdf;
    pdf.PDFiumExt_Init();
    const readBlock = (_: number, offset: number, into: number, length: number): number => {
      const bytes = this.read(offset >>> 0, length);
      pdfium.HEAPU8.set(bytes, into >>> 0);
      return Number(bytes.length === length);
    };
    this.access = pdfium.wasmExports.malloc(12);
    this.results = pdfium.wasmExports.malloc(24);
    pdfium.setValue(this.access + 4, pdfium.addFunction(readBlock, "iiiii"), "i32");
  }

  /** The other methods may be called until `work` returns. */
  withDocument<T>(read: ReadBytes, size: number, work: () => T): T {
    const { pdf } = this;
    this.read = read;
    pdf.pdfium.setValue(this.access, size, "i32");
    try {
      this.page = 0;
      this.document = pdf.FPDF_LoadCustomDocument(this.access, "");
      if (!this.document) throw loadFailure(pdf.FPDF_GetLastError());
      const result = work();
      if (this.page) pdf.FPDF_ClosePage(this.page);
      pdf.FPDF_CloseDocument(this.document);
      return result;
    } catch (error) {
      // Whatever was open is left behind, so the next document gets a new instance.
      if (this.document || !(error instanceof ThumbsError)) loading = undefined;
      if (!(error instanceof Error && error.name === "RuntimeError")) throw error;
      throw new ThumbsError("CORRUPT", "its first page is damaged, or needs over 2 GB to draw");
    }
  }

  get pageCount(): number {
    return this.pdf.FPDF_GetPageCount(this.document);
  }

  /** Without one, PDFium has searched the whole file for objects. */
  get hasSoundIndex(): boolean {
    return this.pdf.FPDF_DocumentHasValidCrossReferenceTable(this.document);
  }

  get isEncrypted(): boolean {
    return this.pdf.FPDF_GetSecurityHandlerRevision(this.document) !== -1;
  }

  /** In points, cropped and turned. */
  get pageSize(): Dimensions {
    if (!this.pdf.FPDF_GetPageSizeByIndexF(this.document, 0, this.results))
      throw corrupt("PDF", "list of pages");
    const [width, height] = this.floats(2);
    return { width, height };
  }

  images(): PlacedImage[] {
    const { pdf } = this;
    const imagesIn = (object: number, scale: number): PlacedImage[] => {
      const type = pdf.FPDFPageObj_GetType(object);
      if (type !== OBJECT.image && type !== OBJECT.form) return [];
      pdf.FPDFPageObj_GetMatrix(object, this.results);
      const [a, b, c, d] = this.floats(4);
      const [width, height] = [scale * Math.hypot(a, b), scale * Math.hypot(c, d)];
      if (type === OBJECT.image)
        return [{ width, height, bytes: pdf.FPDFImageObj_GetImageDataRaw(object, 0, 0) }];
      return indices(pdf.FPDFFormObj_CountObjects(object)).flatMap((index) =>
        imagesIn(pdf.FPDFFormObj_GetObject(object, index), Math.max(width, height)),
      );
    };
    const page = this.firstPage();
    return indices(pdf.FPDFPage_CountObjects(page)).flatMap((index) =>
      imagesIn(pdf.FPDFPage_GetObject(page, index), 1),
    );
  }

  draw({ width, height }: Dimensions): Pixels {
    const { pdf } = this;
    const page = this.firstPage();
    const letter = undrawableLetter(pdf, page, this.results);
    if (letter)
      throw new ThumbsError(
        "UNSUPPORTED",
        `it does not hold the font for its text, such as ${letter}`,
      );
    const length = 3 * width * height;
    const start = length < 2 ** 31 ? pdf.pdfium.wasmExports.malloc(length) : 0;
    const bitmap = start && pdf.FPDFBitmap_CreateEx(width, height, BITMAP_BGR, start, 3 * width);
    if (!bitmap) throw new ThumbsError("TOO_LARGE", `a page cannot be drawn at ${width}×${height}`);
    pdf.FPDFBitmap_FillRect(bitmap, 0, 0, width, height, WHITE);
    pdf.FPDF_RenderPageBitmap(bitmap, page, 0, 0, width, height, 0, WITH_ANNOTATIONS | AS_RGB);
    if (pdf.FPDFPage_GetAnnotCount(page) > 0) this.drawFormFields(bitmap, { width, height });
    const data = Buffer.from(pdf.pdfium.HEAPU8.subarray(start, start + length));
    pdf.FPDFBitmap_Destroy(bitmap);
    pdf.pdfium.wasmExports.free(start);
    return { data, width, height, channels: 3 };
  }

  private drawFormFields(bitmap: number, { width, height }: Dimensions): void {
    const { pdf, page } = this;
    const callbacks = pdf.PDFiumExt_OpenFormFillInfo();
    const form = pdf.PDFiumExt_InitFormFillEnvironment(this.document, callbacks);
    pdf.FORM_OnAfterLoadPage(page, form);
    pdf.FPDF_FFLDraw(form, bitmap, page, 0, 0, width, height, 0, AS_RGB);
    pdf.FORM_OnBeforeClosePage(page, form);
    pdf.PDFiumExt_ExitFormFillEnvironment(form);
    pdf.PDFiumExt_CloseFormFillInfo(callbacks);
  }

  private firstPage(): number {
    this.page ||= this.pdf.FPDF_LoadPage(this.document, 0);
    if (!this.page) throw corrupt("PDF", "list of pages");
    return this.page;
  }

  private floats(count: number): number[] {
    return indices(count).map((at) => this.pdf.pdfium.getValue(this.results + 4 * at, "float"));
  }
}

const indices = (length: number): number[] => Array.from({ length }, (_, index) => index);

function loadFailure(code: number): ThumbsError {
  if (code === ERROR.password) return new ThumbsError("UNSUPPORTED", "it needs a password");
  if (code === ERROR.security)
    return new ThumbsError("UNSUPPORTED", "it is encrypted for a certificate or a plug-in");
  return corrupt("PDF", "structure");
}
