/** Removes everything from a file except the parts that its pixels need. */
import type { Format } from "../../plan/formats.ts";
import { BLOCK, gifBlocks, isGraphicControl, isImage, isLoopCount } from "../containers/gif.ts";
import { MARKER, nextSegment } from "../containers/jpeg.ts";
import { readChunks, writePng } from "../containers/png.ts";
import { readerOf } from "../containers/tiff.ts";
import { FLAG, webpChunks, writeWebp } from "../containers/webp.ts";

const JPEG_SEGMENTS = [MARKER.dht, MARKER.dqt, MARKER.dri, MARKER.sos, MARKER.eoi];
const ADOBE_BYTES = 12;

/**
 * Returns the JPEG with only the segments that its pixels need. Returns undefined if it uses
 * arithmetic coding or CMYK, which browsers handle badly.
 */
function stripJpeg(file: Buffer): Buffer | undefined {
  const parts = [file.subarray(0, 2)];
  let hasFrame = false;
  for (let segment = nextSegment(file, 2); segment; ) {
    const { marker, start, end, body } = segment;
    segment = nextSegment(file, end);
    const isFrame = marker <= MARKER.progressive;
    if (isFrame) hasFrame = body[0] === 8 && body[5] < 4;
    // Adobe's segment is kept, because it says whether the channels are RGB or YCbCr.
    const isAdobe = marker === MARKER.app14 && body.length === ADOBE_BYTES;
    if (isFrame || isAdobe || JPEG_SEGMENTS.includes(marker))
      parts.push(file.subarray(start, marker === MARKER.sos ? segment?.start : end));
    if (marker === MARKER.eoi) return hasFrame ? Buffer.concat(parts) : undefined;
  }
  return undefined;
}

const PNG_BIT_DEPTH_AT = 24;

function stripPng(file: Buffer): Buffer | undefined {
  const { others, pixelData, hasEnd } = readChunks(readerOf(file), file.length);
  if (!hasEnd || file[PNG_BIT_DEPTH_AT] > 8) return undefined;
  return writePng([
    ...others.filter(({ type }) => ["IHDR", "PLTE", "tRNS"].includes(type)),
    ...pixelData.map(([at, length]) => ({ type: "IDAT", data: file.subarray(at, at + length) })),
  ]);
}

const WEBP_CHUNKS = ["VP8X", "VP8 ", "VP8L", "ALPH", "ANIM", "ANMF"];

const stripWebp = (file: Buffer): Buffer =>
  writeWebp(
    webpChunks(file).chunks.filter(({ type }) => WEBP_CHUNKS.includes(type)),
    (flags) => flags & (FLAG.alpha | FLAG.animation),
  );

function stripGif(file: Buffer): Buffer | undefined {
  const { header, blocks, end } = gifBlocks(file);
  if (file[end] !== BLOCK.trailer) return undefined;
  const kept = blocks.filter((one) => isImage(one) || isLoopCount(one) || isGraphicControl(one));
  return Buffer.concat([header, ...kept, Buffer.of(BLOCK.trailer)]);
}

const STRIPPERS: Partial<Record<Format, (file: Buffer) => Buffer | undefined>> = {
  jpeg: stripJpeg,
  png: stripPng,
  webp: stripWebp,
  gif: stripGif,
};

/**
 * Returns the file with only the parts that its pixels need, or undefined if the file cannot serve
 * as an output. The caller must already have decoded the file without error.
 */
export const stripped = (file: Buffer, format: Format): Buffer | undefined =>
  STRIPPERS[format]?.(file);
