/**
 * PDFium draws what it can of a damaged file and reports nothing, which often gives a blank page.
 * So the parts that it has read are checked here, for garbled data and for the runs of zeros that a
 * bad sector or a failed copy leaves.
 */
import { finished } from "node:stream/promises";
import { createInflate, createInflateRaw, type Inflate, inflateSync } from "node:zlib";
import type { ReadBytes } from "../../containers/tiff.ts";
import { hasZeroRun, withoutZeroTail } from "../damage.ts";
import { readHeader } from "../jpeg/header.ts";
import { findFault } from "../jpeg/scans.ts";
import { withTrueHeight } from "./photos.ts";
import { entryOf, filterOf, type PdfStream, textBefore } from "./streams.ts";

/**
 * How many bytes at the end of a file are searched for the trailer. Mail programs and servers can
 * append data after the trailer, but less than this.
 */
const TAIL_BYTES = 1 << 20;
/** How far to look on each side of a run of zeros for the object that holds it. */
const CONTEXT_BYTES = 64 << 10;
/**
 * A Flate stream of up to this many bytes is always inflated to check it. A larger stream is
 * usually a picture, and is checked only if it has a run of zeros.
 */
const MAX_ALWAYS_CHECKED = 128 << 10;
const MAX_INFLATED_AT_ONCE = 8 << 20;
/**
 * A picture counts as flat, meaning mostly plain colour, only if its inflated size is more than
 * this many times its compressed size. This rules out noisy pictures, which Flate stores without
 * compression.
 */
const FLAT_RATIO = 8;
const SECTOR = Buffer.alloc(512);
const ZLIB_HEADER_BYTES = 2;
const CHECKSUM_BYTES = 4;
/**
 * The stream filters in which a long run of zeros means damage. No encoder of these formats writes
 * hundreds of zeros in a row, except as padding at the end.
 */
const NEVER_ZEROS = /^(CCITTFax|JBIG2|LZW|RunLength|ASCII85|ASCIIHex)Decode$/;

/**
 * Whether the file is cut off, judged by the lack of a trailer after its last object. In a whole
 * PDF, the objects of each saved revision are followed by a trailer.
 */
export function lacksEnd(read: ReadBytes, size: number): boolean {
  const tail = read(Math.max(0, size - TAIL_BYTES), TAIL_BYTES);
  const lastObject = tail.lastIndexOf("endobj");
  return ["%%EOF", "startxref", "trailer"].every((word) => tail.lastIndexOf(word) <= lastObject);
}

/**
 * Whether a run of zeros has overwritten PDF syntax at `offset`, which is a zero byte outside any
 * stream. A run inside a string is not damage, since the string may be a palette. A run between two
 * objects is taken for padding, unless PDFium read it while loading or drawing the page
 * (`isForPage`).
 */
export function isLostSyntax(read: ReadBytes, offset: number, isForPage: boolean): boolean {
  if (!hasZeroRun(read(Math.max(0, offset - 255), 511))) return false;
  const before = textBefore(read, offset, CONTEXT_BYTES);
  const after = read(offset, CONTEXT_BYTES).toString("latin1");
  const keywordAt = Math.max(0, before.lastIndexOf("obj"));
  const next = /(end)?(obj|stream)\b/.exec(after);
  if (isInString(before.slice(keywordAt), after.slice(0, next?.index))) return false;
  const startsInObject = keywordAt > 0 && !before.endsWith("end", keywordAt);
  const endsInObject = next !== null && next[0] !== "obj";
  return isForPage || startsInObject || endsInObject;
}

/** Whether a string in parentheses is open at the end of `before`, and is closed in `after`. */
function isInString(before: string, after: string): boolean {
  const depthAfter = (text: string, depth: number): number =>
    (text.match(/\\.|[()]/gs) ?? []).reduce(
      (open, mark) => Math.max(0, open + Number(mark === "(") - Number(mark === ")")),
      depth,
    );
  const depth = depthAfter(before, 0);
  return depth > 0 && !/>>\s*stream/.test(before) && depthAfter(after, depth) === 0;
}

export async function isDamagedStream(
  stream: PdfStream,
  bytes: Buffer,
  isEncrypted: boolean,
): Promise<boolean> {
  const filter = filterOf(stream);
  const hasZeros = hasZeroRun(bytes);
  // Encrypted data cannot be decoded here, so accept it unless it has a run of zeros. Intact
  // encrypted data looks random and has no such run. If there is a run, go on to the tests below,
  // which find the data damaged because they cannot decode it.
  if (isEncrypted && !hasZeros) return false;
  if (filter === "FlateDecode")
    return (hasZeros || bytes.length <= MAX_ALWAYS_CHECKED) && isDamagedFlate(stream, bytes);
  if (!hasZeros) return false;
  const isRawPicture = filter === undefined && stream.dictionary.includes("/Image");
  if (!isRawPicture && hasZeroedSector(bytes, stream.offset)) return true;
  if (filter === undefined) return !isRawPicture && isPageContent(bytes);
  if (filter === "DCTDecode") return [bytes, withTrueHeight(stream, bytes)].every(isDamagedJpeg);
  // In a JPEG 2000, search only the first few headers for zeros, because its blank areas can be
  // stored as runs of zeros. In other formats, search everything but the padding at the end.
  const kept = filter === "JPXDecode" ? bytes.subarray(0, 384) : withoutZeroTail(bytes);
  return (filter === "JPXDecode" || NEVER_ZEROS.test(filter)) && hasZeroRun(kept);
}

/**
 * Whether the data has a run of zeros that starts and ends exactly on disk sector boundaries.
 * Undamaged data is very unlikely to have such a run.
 */
function hasZeroedSector(bytes: Buffer, offset: number): boolean {
  let start: number | undefined;
  for (let at = -offset & (SECTOR.length - 1); at < bytes.length; at += SECTOR.length) {
    if (SECTOR.equals(bytes.subarray(at, at + SECTOR.length))) start ??= at;
    else if (start === undefined) continue;
    // The run is aligned if there is nonzero data just before it and just after it. Test two bytes
    // on each side, because one may be zero by chance.
    else if ((bytes[start - 1] || bytes[start - 2]) && (bytes[at] || bytes[at + 1])) return true;
    else start = undefined;
  }
  return false;
}

/**
 * Whether an uncompressed stream looks like a list of drawing commands. Zeros in such a list mean
 * damage, whereas uncompressed palettes and fonts are normally full of zeros.
 */
function isPageContent(bytes: Buffer): boolean {
  const text = bytes.toString("latin1", 0, MAX_ALWAYS_CHECKED);
  const isBinary = /[^\0\s -~]/.test(text.replace(/\((\\.|[^)])*\)/gs, ""));
  return !isBinary && /\d (re|cm|Tf|Td|Tm|rg|m|l)\s/.test(text) && !/\sID\s/.test(text);
}

function isDamagedJpeg(bytes: Buffer): boolean {
  const { frame, quantTables } = readHeader(bytes);
  if (!frame?.components.every(({ quantTable }) => quantTables[quantTable]?.some(Boolean)))
    return true;
  const fault = findFault(bytes);
  return fault === "corrupt" || fault === "truncated";
}

async function isDamagedFlate(stream: PdfStream, bytes: Buffer): Promise<boolean> {
  const hasZeros = hasZeroRun(bytes);
  const hasHeader = bytes.length > 2 && (bytes[0] & 0x8f) === 8 && bytes.readUInt16BE(0) % 31 === 0;
  if (!hasHeader) return hasZeros;
  if (await hasRightChecksum(bytes)) return false;
  const data = bytes.subarray(ZLIB_HEADER_BYTES);
  const inflater = createInflateRaw({ chunkSize: 1 << 20 });
  let inflated = 0;
  inflater.on("data", ({ length }) => {
    inflated += length;
  });
  const fault = await drain(inflater, data);
  // Z_BUF_ERROR means that the stream is unfinished. Some PDF writers leave streams that way
  // without losing data, so accept it unless it has a run of zeros.
  if (fault) return hasZeros || fault !== "Z_BUF_ERROR";
  // The data inflated to its end, so only the checksum is wrong. That does not prove damage,
  // because some PDF writers write a wrong checksum. Garbled data can also inflate to an end, but
  // usually too early, so look for bytes left after the checksum.
  const rest = withoutZeroTail(data.subarray(inflater.bytesWritten));
  const endsEarly = rest.toString("latin1", CHECKSUM_BYTES).trim() !== "";
  // A picture of plain colour compresses to runs of zeros, which are not damage. Recognise it by
  // its high compression and by its whole number of rows, which a damaged stream would not have.
  const isFlatPicture =
    inflated % entryOf(stream, "Height") === 0 && inflated > FLAT_RATIO * bytes.length;
  return endsEarly || (hasZeros && rest.length > 0 && !isFlatPicture);
}

async function hasRightChecksum(bytes: Buffer): Promise<boolean> {
  try {
    inflateSync(bytes, { maxOutputLength: MAX_INFLATED_AT_ONCE });
    return true;
  } catch (error) {
    const isLarge = (error as NodeJS.ErrnoException).code === "ERR_BUFFER_TOO_LARGE";
    return isLarge && !(await drain(createInflate({ chunkSize: 1 << 20 }), bytes));
  }
}

/** Inflates `bytes` without keeping the result, and returns zlib's error code if that fails. */
const drain = (inflater: Inflate, bytes: Buffer): Promise<string | undefined> =>
  finished(inflater.end(bytes).resume()).then(
    () => undefined,
    (error) => error.code,
  );
