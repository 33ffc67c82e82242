/** A PDF, as the picture of its first page on white. Its size is in points. */
import { ThumbsError } from "../../../basics/errors.ts";
import type { Dimensions } from "../../../plan/geometry.ts";
import type { ReadBytes } from "../../containers/tiff.ts";
import type { Pixels } from "../../pixels.ts";
import { corrupt } from "../damage.ts";
import type { Decoded, Opener, Request } from "../picture.ts";
import { inputOf, inspect } from "../sharp.ts";
import { type Block, blockAt, isDamaged, lacksEnd } from "./damage.ts";
import { loadPdfium, type Pdfium } from "./pdfium.ts";
import { photosToReduce, reducedCopy } from "./photos.ts";

/** PDFium's offsets have 32 bits here. */
const MAX_FILE_BYTES = 2 ** 32 - 1;

interface PdfFile {
  input: Buffer | string;
  size: number;
}

export const open: Opener = async (file) => {
  if (file.size > MAX_FILE_BYTES) throw new ThumbsError("TOO_LARGE", "it is a PDF of over 4 GB");
  const pdf = { input: await inputOf(file), size: file.size };
  const { pages, page } = await readOutline(pdf);
  return {
    ...page,
    frames: 1,
    hasAlpha: false,
    isGrey: false,
    isVector: true,
    details: { pages },
    cost: () => ({ memory: 0, seconds: Number.POSITIVE_INFINITY }),
    async decode(requests) {
      const decoded: Decoded[] = [];
      for (const request of requests) decoded.push({ pixels: await draw(pdf, page, request) });
      return decoded;
    },
  };
};

const rounded = ({ width, height }: Dimensions, shrink = 1): Dimensions => ({
  width: Math.max(1, Math.round(width / shrink)),
  height: Math.max(1, Math.round(height / shrink)),
});

async function readOutline({ input, size }: PdfFile): Promise<{ pages: number; page: Dimensions }> {
  const pdfium = await loadPdfium();
  return inspect(input, size, (read) => {
    try {
      return pdfium.withDocument(read, size, () => {
        if (!pdfium.hasSoundIndex && lacksEnd(read, size)) throw corrupt("PDF", "structure");
        const pages = pdfium.pageCount;
        if (pages === 0) throw new ThumbsError("CORRUPT", "it is a PDF with no pages");
        return { pages, page: rounded(pdfium.pageSize) };
      });
    } catch (error) {
      const isCut =
        error instanceof ThumbsError && error.code === "CORRUPT" && lacksEnd(read, size);
      throw isCut
        ? new ThumbsError("TRUNCATED", "the file is truncated: its end is missing")
        : error;
    }
  });
}

async function draw(pdf: PdfFile, page: Dimensions, { layout, decode }: Request): Promise<Pixels> {
  const size = layout.mode === "fill" ? layout : rounded(page, layout.shrink);
  const pdfium = await loadPdfium();
  const copies = new Map<string, Buffer>();
  const drawnOrPhotos = withCheckedPage(pdfium, pdf, copies, (blocks) => {
    const images = decode === "full" ? [] : pdfium.images();
    const photos = photosToReduce(blocks, images, 1 / layout.shrink);
    return photos.length > 0 ? photos : pdfium.draw(size);
  });
  if (!Array.isArray(drawnOrPhotos)) return drawnOrPhotos;
  for (const photo of drawnOrPhotos)
    copies.set(placeOf(photo.offset, photo.bytes.length), await reducedCopy(photo));
  return withCheckedPage(pdfium, pdf, copies, () => pdfium.draw(size));
}

const placeOf = (offset: number, length: number): string => `${offset}+${length}`;

/** `work` gets the blocks that the page has needed so far. `copies` stand in for parts of the file. */
function withCheckedPage<T>(
  pdfium: Pdfium,
  { input, size }: PdfFile,
  copies: Map<string, Buffer>,
  work: (blocks: Block[]) => T,
): T {
  return inspect(input, size, (read) => {
    // Damage elsewhere, which PDFium may pass while it opens the document, does no harm.
    let blocks: Block[] | undefined;
    const watched: ReadBytes = (offset, length) => {
      const copy = copies.get(placeOf(offset, length));
      if (copy || !blocks) return copy ?? read(offset, length);
      const block = blockAt(read, offset, length);
      blocks.push(block);
      return block.bytes;
    };
    return pdfium.withDocument(watched, size, () => {
      blocks = [];
      const result = work(blocks);
      const { isEncrypted } = pdfium;
      if (blocks.some((block) => isDamaged(block, read, isEncrypted)))
        throw corrupt("PDF", "first page");
      return result;
    });
  });
}
