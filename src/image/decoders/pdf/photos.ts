/**
 * Makes smaller copies of the JPEGs on a page. PDFium decodes every pixel of a JPEG, which takes
 * nearly all of a scanned page's time. So when PDFium reads a JPEG's stream, it is given the
 * smaller copy instead. PDFium takes the picture's size from the copy's header. It still applies
 * the PDF's colour space and masks, and draws whatever lies on top.
 */
import { MARKER, nextSegment } from "../../containers/jpeg.ts";
import { rawInput } from "../../pixels.ts";
import { corrupt } from "../damage.ts";
import { readHeader } from "../jpeg/header.ts";
import { decodeReduced, reducedScale } from "../jpeg/reduce.ts";
import { findFault } from "../jpeg/scans.ts";
import type { PlacedImage } from "./pdfium.ts";
import { entryOf, filterOf, type PdfStream } from "./streams.ts";

/**
 * The fewest pixels for which a JPEG is reduced. Using the copy means loading the page again, which
 * is not worth it for a smaller JPEG.
 */
const MIN_PIXELS = 500_000;
/**
 * The most pixels for which a JPEG is reduced. For a larger JPEG, making the copy would need a
 * memory budget of its own.
 */
const MAX_PIXELS = 100e6;
/** Where the height lies in a frame header, counted from its marker. */
const HEIGHT_AT = 5;

/**
 * Whether a stream holds a readable JPEG. An encrypted JPEG does not count, because it does not
 * start with the usual marker.
 */
export const isJpeg = (stream: PdfStream, bytes: Buffer): boolean =>
  filterOf(stream) === "DCTDecode" && bytes[0] === 0xff && bytes[1] === MARKER.soi;

/**
 * Returns the JPEG with its height corrected from the PDF's dictionary, if the height in its own
 * header is 0 or too large. That happens because a sheet-fed scanner writes the header before it
 * knows how long the sheet is. In any other case, `bytes` is returned unchanged.
 */
export function withTrueHeight(stream: PdfStream, bytes: Buffer): Buffer {
  if (!isJpeg(stream, bytes)) return bytes;
  let segment = nextSegment(bytes, 0);
  while (segment && segment.marker > MARKER.progressive) segment = nextSegment(bytes, segment.end);
  const height = entryOf(stream, "Height");
  if (!segment || segment.body.length < 6 || height === 0 || height > 0xffff) return bytes;
  const stated = bytes.readUInt16BE(segment.start + HEIGHT_AT);
  if (stated > 0 && stated <= height) return bytes;
  const copy = Buffer.from(bytes);
  copy.writeUInt16BE(height, segment.start + HEIGHT_AT);
  return copy;
}

/**
 * Returns a smaller copy of a JPEG that has far more pixels than needed, or else undefined. `zoom`
 * is the number of pixels needed for each unit of the page. The copy is padded to the original's
 * length, so that nothing else in the file moves.
 */
export async function reducedCopy(
  stream: PdfStream,
  original: Buffer,
  images: PlacedImage[],
  zoom: number,
): Promise<Buffer | undefined> {
  const bytes = withTrueHeight(stream, original);
  const header = readHeader(bytes);
  const { frame } = header;
  const pixels = frame ? frame.width * frame.height : 0;
  const uses = images.filter((image) => image.bytes === bytes.length);
  if (!frame || pixels < MIN_PIXELS || pixels > MAX_PIXELS || uses.length === 0) return undefined;
  // Make no copy of a JPEG that is wider than the PDF's dictionary says. PDFium crops such a JPEG,
  // but would not crop the smaller copy.
  if (uses.some(({ width }) => width < frame.width)) return undefined;
  const shrink = uses.reduce(
    (least, { covers }) =>
      Math.min(least, frame.width / covers.width, frame.height / covers.height),
    Number.POSITIVE_INFINITY,
  );
  const scale = reducedScale(header, shrink / zoom);
  const [reduced] = scale ? decodeReduced(bytes, frame, [scale]) : ["unknown"];
  if (typeof reduced === "string") {
    // If the height was lowered to match the PDF's dictionary, the JPEG may really be taller, and
    // its extra rows then look like damage. So check the original before reporting an error.
    if (reduced === "unknown" || (bytes !== original && !findFault(original))) return undefined;
    throw corrupt("PDF", "picture");
  }
  const copy = await rawInput(reduced)
    .toColourspace(frame.components.length === 1 ? "b-w" : "srgb")
    .jpeg({ quality: 95, chromaSubsampling: "4:4:4", optimiseCoding: false })
    .toBuffer();
  return copy.length < bytes.length ? Buffer.concat([copy], bytes.length) : undefined;
}
