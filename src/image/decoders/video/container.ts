/** What ffmpeg does not say of a clip's file. */
import { type BoxRange, boxesInFile, endsWithinBox } from "../../containers/boxes.ts";
import type { SourceFile } from "../../source-file.ts";
import type { Demuxer } from "./sniff.ts";

/** By part 3 of the XMP specification: a `uuid` box in MP4, and `moov/udta/XMP_` in QuickTime. */
const XMP_BOXES = ["be7acfcb97a942e89c71999491e3afac", "XMP_"];
const PARENT_BOXES = ["moov", "udta"];
const MAX_XMP_BYTES = 4 << 20;
const MAX_DATE_BYTES = 64;
/** An AVI file has a handful at its top level. */
const MAX_CHUNKS = 32;

type Range = Pick<BoxRange, "start" | "end">;

async function boxOf(
  file: SourceFile,
  types: string[],
  depth = 0,
  parent?: Range,
): Promise<Range | undefined> {
  for await (const box of boxesInFile(file, parent?.start, parent?.end)) {
    if (types.includes(box.type)) return box;
    const inner = box.type === PARENT_BOXES[depth] && (await boxOf(file, types, depth + 1, box));
    if (inner) return inner;
  }
  return undefined;
}

async function xmpChunk(file: SourceFile): Promise<Range | undefined> {
  for (let offset = 12, count = 0; count < MAX_CHUNKS; count++) {
    const header = await file.read(offset, 8);
    if (header.length < 8) break;
    const end = offset + 8 + header.readUInt32LE(4);
    if (header.toString("latin1", 0, 4) === "_PMX") return { start: offset + 8, end };
    offset = end + (end % 2);
  }
  return undefined;
}

const contentOf = (file: SourceFile, range: Range | undefined, most: number) =>
  range && file.read(range.start, Math.min(range.end - range.start, most));

export async function xmpOf(file: SourceFile, demuxer: Demuxer): Promise<Buffer | undefined> {
  if (demuxer === "avi") return contentOf(file, await xmpChunk(file), MAX_XMP_BYTES);
  return demuxer === "mov"
    ? contentOf(file, await boxOf(file, XMP_BOXES), MAX_XMP_BYTES)
    : undefined;
}

/** The text of `moov/udta/date`, which ExifTool calls DateTimeOriginal. */
export const dateBoxOf = async (file: SourceFile): Promise<string | undefined> =>
  (await contentOf(file, await boxOf(file, ["date"]), MAX_DATE_BYTES))?.toString("latin1");

export const isCutShort = async (file: SourceFile, demuxer: Demuxer): Promise<boolean> =>
  demuxer === "avi"
    ? 8 + file.bytes.readUInt32LE(4) > file.size
    : demuxer === "mov" && endsWithinBox(file);
