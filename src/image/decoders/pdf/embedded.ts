/** Counts the pictures on a PDF's page towards `--max-pixels` and the job's memory. */
import { ThumbsError } from "../../../basics/errors.ts";
import { OverBudget } from "../../limits.ts";
import type { PlacedImage } from "./pdfium.ts";
import { entryOf, type PdfStream } from "./streams.ts";

/**
 * The most bytes of memory that PDFium needs for one pixel of each kind of picture, including the
 * decoder's working copies.
 */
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
   * Takes PDFium's list of the page's pictures, and counts any pixels beyond those that `addStream`
   * has counted. This covers pictures with no stream of their own, which are stored inline among
   * the page's drawing commands.
   */
  addListed(images: PlacedImage[]): void {
    const distinct = new Map(images.map((image) => [`${image.width} ${image.bytes}`, image]));
    const pixels = [...distinct.values()].reduce(
      (sum, { width, height }) => sum + width * height,
      0,
    );
    this.add(Math.max(0, pixels - this.pixels), BYTES_PER_PIXEL.other);
  }

  /**
   * Throws `OverBudget` if the pictures need more memory than `budget`, so that the job is
   * restarted with more. It asks for twice the memory counted so far, so that a page with many
   * pictures is not restarted for every picture.
   */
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
