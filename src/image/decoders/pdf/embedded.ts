/** Counts the pictures on a PDF's page towards `--max-pixels` and the job's memory. */
import { ThumbsError } from "../../../basics/errors.ts";
import { OverBudget } from "../../limits.ts";
import type { PlacedImage } from "./pdfium.ts";
import { entryOf, type PdfStream } from "./streams.ts";

/** The most that PDFium holds for one pixel of a picture, with the decoder's working copies. */
const BYTES_PER_PIXEL = { bilevel: 1, jpeg2000: 24, other: 9 };

export class PagePictures {
  memory = 0;
  private pixels = 0;
  private readonly counted = new Set<number>();

  constructor(private readonly maxPixels: number) {}

  /** Counts a stream that PDFium is about to read, if it is a picture and has not been counted. */
  addStream(stream: PdfStream): void {
    if (this.counted.has(stream.offset)) return;
    this.counted.add(stream.offset);
    const isBilevel = /\/ImageMask\s+true|\/BitsPerComponent\s+1\b/.test(stream.dictionary);
    const kind = stream.dictionary.includes("/JPX") ? "jpeg2000" : isBilevel ? "bilevel" : "other";
    this.add(entryOf(stream, "Width") * entryOf(stream, "Height"), BYTES_PER_PIXEL[kind]);
  }

  /**
   * Counts what PDFium lists beyond the streams so far, such as pictures inside the page's text.
   */
  addListed(images: PlacedImage[]): void {
    const distinct = new Map(images.map((image) => [`${image.width} ${image.bytes}`, image]));
    const pixels = [...distinct.values()].reduce(
      (sum, { width, height }) => sum + width * height,
      0,
    );
    this.add(Math.max(0, pixels - this.pixels), BYTES_PER_PIXEL.other);
  }

  /** Asks for twice the memory, so that a page with many pictures is not started again for each. */
  checkMemory(budget: number): void {
    if (this.memory > budget) throw new OverBudget(2 * this.memory);
  }

  private add(pixels: number, bytesPerPixel: number): void {
    this.pixels += pixels;
    this.memory += pixels * bytesPerPixel;
    if (this.pixels <= this.maxPixels) return;
    throw new ThumbsError(
      "TOO_MANY_PIXELS",
      `the pictures on its first page have at least ${this.pixels} pixels, over the --max-pixels limit of ${this.maxPixels}; raise the limit to allow it`,
    );
  }
}
