/** A file with only the parts that hold its pixels. Whatever is not listed here is dropped. */
import type { Format } from "../../plan/formats.ts";

const JPEG = { sof0: 0xc0, sof2: 0xc2, dht: 0xc4, eoi: 0xd9, sos: 0xda, dqt: 0xdb, dri: 0xdd };
const JPEG_ADOBE = { marker: 0xee, bytes: 16 };

/** Arithmetic coding and CMYK are not for the web, and are left to be encoded again. */
function stripJpeg(file: Buffer): Buffer | undefined {
  const parts = [file.subarray(0, 2)];
  let hasFrame = false;
  for (let at = 2; file[at] === 0xff; ) {
    const marker = file[at + 1];
    if (marker === JPEG.eoi)
      return hasFrame ? Buffer.concat([...parts, file.subarray(at, at + 2)]) : undefined;
    let end = at + 2 + file.readUInt16BE(at + 2);
    if (marker === JPEG.sos) end = endOfScan(file, end);
    const isFrame = marker >= JPEG.sof0 && marker <= JPEG.sof2;
    if (isFrame) hasFrame = file[at + 4] === 8 && file[at + 9] < 4;
    // Adobe's segment says whether the channels are RGB or YCbCr.
    const isAdobe = marker === JPEG_ADOBE.marker && end - at === JPEG_ADOBE.bytes;
    if (isFrame || isAdobe || [JPEG.dht, JPEG.dqt, JPEG.dri, JPEG.sos].includes(marker))
      parts.push(file.subarray(at, end));
    at = end;
  }
  return undefined;
}

/** Inside a scan, 0xFF is followed by zero or by a restart marker. */
function endOfScan(file: Buffer, start: number): number {
  let at = file.indexOf(0xff, start);
  while (at >= 0 && (file[at + 1] === 0 || (file[at + 1] & 0xf8) === 0xd0))
    at = file.indexOf(0xff, at + 2);
  return at < 0 ? file.length : at;
}

const PNG_CHUNKS = ["IHDR", "PLTE", "tRNS", "IDAT", "IEND"];
const PNG_BIT_DEPTH_AT = 24;

function stripPng(file: Buffer): Buffer | undefined {
  if (file[PNG_BIT_DEPTH_AT] > 8) return undefined;
  const parts = [file.subarray(0, 8)];
  for (let at = 8, type = ""; type !== "IEND"; ) {
    const end = at + 12 + file.readUInt32BE(at);
    type = file.toString("latin1", at + 4, at + 8);
    if (PNG_CHUNKS.includes(type)) parts.push(file.subarray(at, end));
    at = end;
  }
  return Buffer.concat(parts);
}

const WEBP_CHUNKS = ["VP8X", "VP8 ", "VP8L", "ALPH", "ANIM", "ANMF"];
const WEBP_FLAGS = { at: 20, alpha: 16, animation: 2 };

function stripWebp(file: Buffer): Buffer {
  const parts = [file.subarray(0, 12)];
  for (let at = 12; at < 8 + file.readUInt32LE(4); ) {
    const length = file.readUInt32LE(at + 4);
    const end = at + 8 + length + (length % 2);
    if (WEBP_CHUNKS.includes(file.toString("latin1", at, at + 4)))
      parts.push(file.subarray(at, end));
    at = end;
  }
  const webp = Buffer.concat(parts);
  webp.writeUInt32LE(webp.length - 8, 4);
  if (webp.toString("latin1", 12, 16) === "VP8X")
    webp[WEBP_FLAGS.at] &= WEBP_FLAGS.alpha | WEBP_FLAGS.animation;
  return webp;
}

const GIF = { extension: 0x21, image: 0x2c, trailer: 0x3b, graphicControl: 0xf9 };

function stripGif(file: Buffer): Buffer | undefined {
  const paletteBytes = (flags: number): number => (flags & 0x80 ? 6 << (flags & 7) : 0);
  let at = 13 + paletteBytes(file[10]);
  const parts = [file.subarray(0, at)];
  while (file[at] === GIF.extension || file[at] === GIF.image) {
    const isImage = file[at] === GIF.image;
    let end = isImage ? at + 11 + paletteBytes(file[at + 9]) : at + 2;
    while (file.readUInt8(end) > 0) end += 1 + file[end];
    const isLoopCount = file.toString("latin1", at + 3, at + 14) === "NETSCAPE2.0";
    if (isImage || isLoopCount || file[at + 1] === GIF.graphicControl)
      parts.push(file.subarray(at, end + 1));
    at = end + 1;
  }
  return file[at] === GIF.trailer ? Buffer.concat([...parts, Buffer.of(GIF.trailer)]) : undefined;
}

const STRIPPERS: Partial<Record<Format, (file: Buffer) => Buffer | undefined>> = {
  jpeg: stripJpeg,
  png: stripPng,
  webp: stripWebp,
  gif: stripGif,
};

/** Gives nothing for a file that cannot serve as an output. */
export function stripped(file: Buffer, format: Format): Buffer | undefined {
  try {
    return STRIPPERS[format]?.(file);
  } catch (error) {
    // It ends early, though not so early that the decoder minded.
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}
