/**
 * PDFium decodes every pixel of a JPEG, which is nearly all of a scanned page's time. So it is
 * served a reduced copy in the stream's place. It takes a JPEG's size from the JPEG itself, and
 * still applies the colour space, the masks and whatever lies on top.
 */
import { rawInput } from "../../pixels.ts";
import { corrupt } from "../damage.ts";
import { readHeader } from "../jpeg/header.ts";
import { decodeReduced, type Eighths, reducedScale } from "../jpeg/reduce.ts";
import type { Frame } from "../jpeg/segments.ts";
import type { Block } from "./damage.ts";
import type { PlacedImage } from "./pdfium.ts";

interface Photo extends Block {
  frame: Frame;
  scale: Eighths;
}

/** A smaller one is not worth loading the page again for. */
const MIN_PIXELS = 500_000;
/** The decoder's work on a larger one would need a budget of memory. */
const MAX_PIXELS = 100e6;

const isJpeg = ({ bytes, isStream }: Block): boolean =>
  isStream && bytes[0] === 0xff && bytes[1] === 0xd8;

/** Those of a page's JPEGs that have far more pixels than they are drawn with. */
export function photosToReduce(blocks: Block[], images: PlacedImage[], zoom: number): Photo[] {
  return blocks.filter(isJpeg).flatMap((block) => {
    const header = readHeader(block.bytes);
    const { frame } = header;
    const pixels = frame ? frame.width * frame.height : 0;
    if (!frame || pixels < MIN_PIXELS || pixels > MAX_PIXELS) return [];
    const uses = images.filter(({ bytes }) => bytes === block.bytes.length);
    const shrink = uses.reduce(
      (least, { width, height }) => Math.min(least, frame.width / width, frame.height / height),
      Number.POSITIVE_INFINITY,
    );
    const scale = uses.length > 0 && reducedScale(header, shrink / zoom);
    return scale ? { ...block, frame, scale } : [];
  });
}

/** As long as the stream, so that nothing else in the file moves. */
export async function reducedCopy({ bytes, frame, scale }: Photo): Promise<Buffer> {
  const [pixels] = decodeReduced(bytes, frame, [scale]);
  if (pixels === "unknown") return bytes;
  if (typeof pixels === "string") throw corrupt("PDF", "picture");
  const copy = await rawInput(pixels)
    .toColourspace(frame.components.length === 1 ? "b-w" : "srgb")
    .jpeg({ quality: 95, chromaSubsampling: "4:4:4", optimiseCoding: false })
    .toBuffer();
  return copy.length < bytes.length ? Buffer.concat([copy], bytes.length) : bytes;
}
