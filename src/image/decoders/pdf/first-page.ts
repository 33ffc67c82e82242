/**
 * Opens and draws the first page of one PDF. Every read that PDFium makes is watched, to enforce
 * the pixel and memory limits and to check the data for damage.
 */
import { constants, inflateSync } from "node:zlib";
import { ThumbsError } from "../../../basics/errors.ts";
import type { Dimensions } from "../../../plan/geometry.ts";
import type { ReadBytes } from "../../containers/tiff.ts";
import type { Pixels } from "../../pixels.ts";
import { corrupt } from "../damage.ts";
import { inspect } from "../sharp.ts";
import { isDamagedStream, isLostSyntax, lacksEnd } from "./damage.ts";
import { PagePictures } from "./embedded.ts";
import { writeBareFields } from "./fields.ts";
import { chooseFonts, type FontChooser, type FontRequest } from "./fonts.ts";
import type { Pdfium, PlacedImage } from "./pdfium.ts";
import { isJpeg, reducedCopy, withTrueHeight } from "./photos.ts";
import { isObjectStream, type PdfStream, streamAt } from "./streams.ts";
import { fontsThatLackGlyphs } from "./text.ts";

export interface PdfSource {
  /** The file's bytes, or its path if it is too large to hold in memory. */
  input: Buffer | string;
  size: number;
  maxPixels: number;
  /** The bytes of memory that the job may use. */
  memory: number;
}

export class FirstPage {
  readonly pictures: PagePictures;
  private stage: "document" | "page" | "drawing" = "document";
  private images: PlacedImage[] = [];
  /**
   * Every stream that PDFium has read, by its offset. `isForPage` is true if PDFium read the stream
   * while loading or drawing the first page, and false if it did so only while reading the
   * document's structure.
   */
  private readonly streams = new Map<number, PdfStream & { isForPage: boolean }>();
  /**
   * The offsets of reads outside streams whose first byte was zero, which may be damage. Each maps
   * to whether PDFium was loading or drawing the page at the time.
   */
  private readonly zeros = new Map<number, boolean>();
  /**
   * Smaller copies of the page's JPEGs, by the offset of the original in the file. PDFium is given
   * a copy when it reads at that offset.
   */
  private copies = new Map<number, Buffer>();
  private readonly fontRequests: FontRequest[] = [];
  private chosenFonts?: FontChooser;
  private isChecked = false;
  private hasUserUnit = false;

  constructor(
    private readonly pdfium: Pdfium,
    private readonly source: PdfSource,
  ) {
    this.pictures = new PagePictures(source.maxPixels);
  }

  /**
   * Opens the page, and returns its size in points. The page stays open, so that the first call of
   * `draw` can reuse it.
   */
  open(): Dimensions & { pages: number; unit: number; isScan: boolean } {
    const { pdfium, source } = this;
    return this.run((read) => {
      try {
        this.load();
        if (!pdfium.hasSoundIndex && lacksEnd(read, source.size)) throw corrupt("PDF", "structure");
      } catch (error) {
        const isCorrupt = error instanceof ThumbsError && error.code === "CORRUPT";
        if (!isCorrupt || !lacksEnd(read, source.size)) throw error;
        throw new ThumbsError(
          "TRUNCATED",
          "the file is truncated: its end is missing; download or copy it again",
        );
      }
      const { images, isScan } = pdfium.contents();
      this.images = images;
      this.pictures.addListed(this.images);
      const unit = this.mayHaveUserUnit(read) ? this.readUserUnit() : 1;
      const { width, height } = pdfium.pageSize;
      return { width: width * unit, height: height * unit, unit, isScan, pages: pdfium.pageCount };
    });
  }

  /**
   * Draws the page into `pixels`, and closes the page. JPEGs on the page may be shrunk first, but
   * they keep at least `zoom` pixels for each unit of the page's coordinates.
   */
  async draw(pixels: Pixels<Buffer>, zoom: number): Promise<void> {
    const { pdfium } = this;
    const draw = (isLoaded: boolean): void => {
      if (!isLoaded) this.load();
      this.stage = "drawing";
      writeBareFields(pdfium);
      pdfium.draw(pixels);
    };
    this.copies = await this.jpegCopies(zoom);
    this.run(() => draw(pdfium.page !== 0 && this.copies.size === 0));
    if (!this.isChecked) {
      await this.checkForDamage();
      // If PDFium asked for no font, all of the page's fonts are embedded, so skip the search for
      // missing glyphs.
      const lacking =
        this.fontRequests.length > 0 ? this.run(() => fontsThatLackGlyphs(pdfium)) : [];
      if (lacking.length > 0) {
        this.chosenFonts = chooseFonts(lacking, this.fontRequests);
        this.run(() => draw(false));
      }
      this.isChecked = true;
    }
    this.run(() => pdfium.close());
  }

  private load(): void {
    this.stage = "document";
    this.pdfium.openDocument(this.source.size);
    if (this.pdfium.pageCount === 0) throw new ThumbsError("CORRUPT", "it is a PDF with no pages");
    this.stage = "page";
    this.pdfium.openFirstPage();
  }

  /**
   * Runs `work` with PDFium's file and font callbacks set up, so that `work` can call PDFium.
   * `work` is given a `read` function that reads the file directly, without going through `watch`.
   */
  private run<T>(work: (read: ReadBytes) => T): T {
    const fontFor: FontChooser = (request) => {
      this.fontRequests.push(request);
      return this.chosenFonts?.(request);
    };
    return inspect(this.source.input, this.source.size, (read) =>
      this.pdfium.run(
        (offset, length) => this.watch(read, offset, length),
        fontFor,
        () => work(read),
      ),
    );
  }

  private watch(read: ReadBytes, offset: number, length: number): Buffer {
    const copy = this.copies.get(offset);
    if (copy?.length === length) return copy;
    const bytes = read(offset, length);
    const isForPage = this.stage !== "document";
    const stream = streamAt(read, offset, length);
    if (!stream) {
      if (bytes[0] === 0) this.zeros.set(offset, isForPage || this.zeros.get(offset) === true);
      this.hasUserUnit ||= read(Math.max(0, offset - 8), length + 8).includes("/UserUnit");
      return bytes;
    }
    if (isForPage || !this.streams.has(offset)) this.streams.set(offset, { ...stream, isForPage });
    if (isForPage) this.pictures.addStream(stream);
    // Check the memory again while drawing. PDFium reads masks, patterns and annotations only at
    // this stage, after the job's memory was reserved.
    if (this.stage === "drawing") this.pictures.checkMemory(this.source.memory);
    return withTrueHeight(stream, bytes);
  }

  private bytesOf({ offset, length }: PdfStream): Buffer {
    return inspect(this.source.input, this.source.size, (read) => read(offset, length));
  }

  /**
   * Whether the page may have a `/UserUnit` entry, which scales its coordinates. Reading the entry
   * is slow, so this first searches for its name in the data that PDFium has read.
   */
  private mayHaveUserUnit(read: ReadBytes): boolean {
    const mayHold = ({ offset, length }: PdfStream): boolean => {
      try {
        const options = { finishFlush: constants.Z_SYNC_FLUSH, maxOutputLength: 16 << 20 };
        return inflateSync(read(offset, length), options).includes("/UserUnit");
      } catch {
        // The stream is encrypted or compressed in another way, so assume that it may hold the
        // entry.
        return true;
      }
    };
    return this.hasUserUnit || [...this.streams.values()].filter(isObjectStream).some(mayHold);
  }

  /**
   * Returns the length of one unit of the page's coordinates, in points. The page is loaded again
   * afterwards, because this look-up makes PDFium read all of the page's resources, even unused
   * ones.
   */
  private readUserUnit(): number {
    this.stage = "document";
    const unit = this.pdfium.userUnit();
    this.load();
    return unit;
  }

  private async jpegCopies(zoom: number): Promise<Map<number, Buffer>> {
    const copies = new Map<number, Buffer>();
    for (const stream of this.streams.values()) {
      if (!stream.isForPage) continue;
      const bytes = this.bytesOf(stream);
      const copy = isJpeg(stream, bytes) && (await reducedCopy(stream, bytes, this.images, zoom));
      if (copy) copies.set(stream.offset, copy);
    }
    return copies;
  }

  /**
   * Throws if the data that PDFium read for the first page is damaged. The streams of other pages
   * are not checked, because damage there does no harm.
   */
  private async checkForDamage(): Promise<void> {
    const isEncrypted = this.run(() => this.pdfium.isEncrypted);
    const streams = [...this.streams.values()];
    const isInStream = (at: number): boolean =>
      streams.some(({ offset, length }) => at >= offset && at < offset + length);
    const hasLostSyntax = this.run((read) =>
      [...this.zeros].some(
        ([at, isForPage]) => !isInStream(at) && isLostSyntax(read, at, isForPage),
      ),
    );
    if (hasLostSyntax) throw corrupt("PDF", "first page");
    for (const stream of streams.filter((one) => one.isForPage || isObjectStream(one))) {
      // Skip a JPEG that has a smaller copy, because decoding it for the copy has already checked
      // it.
      if (this.copies.has(stream.offset)) continue;
      if (await isDamagedStream(stream, this.bytesOf(stream), isEncrypted))
        throw corrupt("PDF", "first page");
    }
  }
}
