import { brandsOf, startsWith } from "../signatures.ts";

/** QuickTime files from before `ftyp` begin with one of these boxes. */
const OLD_QUICKTIME = ["moov", "mdat", "wide", "free", "skip", "pnot"];

/** The name of ffmpeg's demuxer for a clip. It is never left to ffmpeg's own guess. */
export function demuxerOf(head: Buffer): "mov" | "matroska" | "avi" | undefined {
  if (brandsOf(head) || OLD_QUICKTIME.includes(head.toString("latin1", 4, 8))) return "mov";
  if (startsWith("\x1a\x45\xdf\xa3")(head)) return "matroska";
  return /^RIFF....AVI /s.test(head.toString("latin1", 0, 12)) ? "avi" : undefined;
}
