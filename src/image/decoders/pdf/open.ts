/** Opens a PDF as a picture of its first page on white. The picture's size is in points. */
import { ThumbsError } from "../../../basics/errors.ts";
import { scaled } from "../../../plan/geometry.ts";
import type { Decoded, Opener, Request } from "../picture.ts";
import { inputOf } from "../sharp.ts";
import { FirstPage } from "./first-page.ts";
import { loadPdfium } from "./pdfium.ts";

/** File offsets have 32 bits in PDFium's WebAssembly build. */
const MAX_FILE_BYTES = 2 ** 32 - 1;
/**
 * A page is drawn with its longer side at least this many pixels long. PDFium draws no line thinner
 * than one pixel, so a page that is drawn small comes out too dark. For a small output, the page is
 * therefore drawn at a whole multiple of the output's size, and then shrunk.
 */
const MIN_DRAWN_SIDE = 1024;

export const open: Opener = async (file, { job, memory }) => {
  if (file.size > MAX_FILE_BYTES)
    throw new ThumbsError(
      "TOO_LARGE",
      "it is a PDF of over 4 GB; save its first page as a file of its own",
    );
  const source = { input: await inputOf(file), size: file.size, maxPixels: job.maxPixels, memory };
  const page = new FirstPage(await loadPdfium(), source);
  const { pages, unit, isScan, ...points } = page.open();
  const size = scaled(points, 1);

  async function draw({ layout, decode }: Request): Promise<Decoded> {
    const wanted = layout.mode === "fill" ? layout : scaled(size, 1 / layout.shrink);
    // Draw a scanned page directly at the output's size, which is quicker. It is only a picture, so
    // it has no lines for PDFium to thicken.
    const factor = isScan ? 1 : Math.ceil(MIN_DRAWN_SIDE / Math.max(wanted.width, wanted.height));
    // Work out how many pixels a JPEG on the page must keep for each unit of the page's
    // coordinates. To stay sharp, the JPEG needs the output's resolution, or twice that if the page
    // is drawn larger than the output.
    const zoom = (Math.min(factor, 2) * unit) / layout.shrink;
    const jpegZoom = decode === "full" ? Number.POSITIVE_INFINITY : zoom;
    const { width, height } = scaled(wanted, factor);
    const data = file.borrow(3 * width * height);
    const pixels = { data, width, height, channels: 3 } as const;
    await page.draw(pixels, jpegZoom);
    return { pixels };
  }

  return {
    ...size,
    frames: 1,
    hasAlpha: false,
    isGrey: false,
    isVector: true,
    details: { pages },
    cost: () => ({ memory: page.pictures.memory, seconds: Number.POSITIVE_INFINITY }),
    async decode(requests) {
      const decoded: Decoded[] = [];
      for (const request of requests) decoded.push(await draw(request));
      return decoded;
    },
  };
};
