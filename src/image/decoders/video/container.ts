/**
 * Reads three things that ffmpeg does not report about a video file: its XMP metadata, its
 * QuickTime `date` box, and whether the file is truncated.
 */
import { type BoxRange, boxesInFile, endsWithinBox } from "../../containers/boxes.ts";
import type { SourceFile } from "../../source-file.ts";
import type { Demuxer } from "./sniff.ts";

/**
 * The boxes that hold XMP, by part 3 of its specification: a `uuid` box with this id in MP4, and
 * `moov/udta/XMP_` in QuickTime.
 */
const XMP_BOXES = ["be7acfcb97a942e89c71999491e3afac", "XMP_"];
const PARENT_BOXES = ["moov", "udta"];
const MAX_XMP_BYTES = 4 << 20;
const MAX_DATE_BYTES = 64;
/**
 * The most top-level chunks of an AVI file that are searched for XMP. Real files have a handful.
 */
const MAX_CHUNKS = 32;

type BoxSpan = Pick<BoxRange, "start" | "end">;

/** Finds the first box of one of these types, at the top level, in `moov` or in `moov/udta`. */
async function boxOf(
  file: SourceFile,
  types: string[],
  depth = 0,
  parent?: BoxSpan,
): Promise<BoxSpan | undefined> {
  for await (const box of boxesInFile(file, parent?.start, parent?.end)) {
    if (types.includes(box.type)) return box;
    const inner = box.type === PARENT_BOXES[depth] && (await boxOf(file, types, depth + 1, box));
    if (inner) return inner;
  }
  return undefined;
}

async function xmpChunk(file: SourceFile): Promise<BoxSpan | undefined> {
  for (let offset = 12, count = 0; count < MAX_CHUNKS; count++) {
    const header = await file.read(offset, 8);
    if (header.length < 8) break;
    const end = offset + 8 + header.readUInt32LE(4);
    if (header.toString("latin1", 0, 4) === "_PMX") return { start: offset + 8, end };
    offset = end + (end % 2);
  }
  return undefined;
}

const contentOf = (file: SourceFile, range: BoxSpan | undefined, most: number) =>
  range && file.read(range.start, Math.min(range.end - range.start, most));

export async function xmpOf(file: SourceFile, demuxer: Demuxer): Promise<Buffer | undefined> {
  if (demuxer === "avi") return contentOf(file, await xmpChunk(file), MAX_XMP_BYTES);
  return demuxer === "mov"
    ? contentOf(file, await boxOf(file, XMP_BOXES), MAX_XMP_BYTES)
    : undefined;
}

/** Returns the text of the `moov/udta/date` box, which ExifTool calls DateTimeOriginal. */
export const dateBoxOf = async (file: SourceFile): Promise<string | undefined> =>
  (await contentOf(file, await boxOf(file, ["date"]), MAX_DATE_BYTES))?.toString("latin1");

/** Whether an AVI, MP4 or QuickTime file is shorter than its own headers say. */
export const isCutShort = async (file: SourceFile, demuxer: Demuxer): Promise<boolean> =>
  demuxer === "avi"
    ? 8 + file.bytes.readUInt32LE(4) > file.size
    : demuxer === "mov" && endsWithinBox(file);
