import { brandsOf, startsWith } from "../signatures.ts";

/** The box types that an old QuickTime file can begin with. Such files have no `ftyp` box. */
const OLD_QUICKTIME = ["moov", "mdat", "wide", "free", "skip", "pnot"];
const SYNC_BYTE = 0x47;
/**
 * The possible sizes, in bytes, of an MPEG transport stream packet. A plain packet has 188.
 * Camcorders add a time code (192), and broadcasts add error correction (204).
 */
const PACKET_SIZES = [188, 192, 204];
const PACKETS_CHECKED = [0, 1, 2, 3, 4];

/**
 * Whether transport stream packets begin at `start`. The format has no signature, only a short
 * header on each packet (ISO/IEC 13818-1).
 */
const hasPacketsAt = (head: Buffer, start: number): boolean =>
  head[start] === SYNC_BYTE &&
  // Rule out text files, which have no control bytes. A real stream's first packets have many.
  head.subarray(0, 1024).some((byte) => byte < 9) &&
  PACKET_SIZES.some((size) =>
    PACKETS_CHECKED.every((index) => {
      const at = start + index * size;
      const hasContent = (head[at + 3] & 0x30) !== 0;
      return head[at] === SYNC_BYTE && hasContent;
    }),
  );

/** Recognises a transport stream, even one that begins within a packet, from its first 1 kB. */
const isTransportStream = (head: Buffer): boolean =>
  head.subarray(0, Math.max(...PACKET_SIZES)).some((_, start) => hasPacketsAt(head, start));

const START_CODE = Buffer.from([0, 0, 1]);
/** The ids of a program stream's audio and video packets lie in this range. */
const [FIRST_STREAM_ID, LAST_STREAM_ID] = [0xbd, 0xef];

/**
 * Whether the file is an MPEG program stream that begins in the middle of a packet. This looks for
 * a later packet, which has a start code, a stream id and a length. It counts as a real packet only
 * if another start code follows right after its end.
 */
function isCutProgramStream(head: Buffer): boolean {
  for (let at = head.indexOf(START_CODE); at >= 0; at = head.indexOf(START_CODE, at + 1)) {
    const id = head[at + 3];
    if (id < FIRST_STREAM_ID || id > LAST_STREAM_ID || at + 6 > head.length) continue;
    const end = at + 6 + head.readUInt16BE(at + 4);
    if (START_CODE.equals(head.subarray(end, end + START_CODE.length))) return true;
  }
  return false;
}

const matches = (signature: RegExp) => (head: Buffer) =>
  signature.test(head.toString("latin1", 0, 12));

/** The test for each container's signature, by the name of the ffmpeg demuxer that reads it. */
const CONTAINERS = {
  mov: (head: Buffer) =>
    brandsOf(head) !== "" || OLD_QUICKTIME.includes(head.toString("latin1", 4, 8)),
  matroska: startsWith("\x1a\x45\xdf\xa3"),
  avi: matches(/^RIFF....AVI /s),
  asf: startsWith("\x30\x26\xb2\x75\x8e\x66\xcf\x11"),
  flv: startsWith("FLV\x01"),
  mpegts: (head: Buffer) => hasPacketsAt(head, 0) || hasPacketsAt(head, 4),
  // A Video CD wraps its program stream in RIFF.
  mpeg: (head: Buffer) => startsWith("\0\0\x01\xba")(head) || matches(/^RIFF....CDXA/s)(head),
  mpegvideo: startsWith("\0\0\x01\xb3"),
};

export type Demuxer = keyof typeof CONTAINERS;

/**
 * Returns the name of the ffmpeg demuxer for a file that starts with `head`. An MPEG stream that
 * begins in the middle of a packet is recognised only if `hasClipName` says that the file has a
 * video extension. Without that condition, an image's pixel data could be mistaken for packets.
 */
export function demuxerOf(head: Buffer, hasClipName = true): Demuxer | undefined {
  const found = (Object.keys(CONTAINERS) as Demuxer[]).find((name) => CONTAINERS[name](head));
  if (found || !hasClipName) return found;
  if (isTransportStream(head)) return "mpegts";
  return isCutProgramStream(head) ? "mpeg" : undefined;
}

/** Whether a `.ts`, `.mts` or `.mod` file is a clip and not source code, from its first 1 kB. */
export function isClip(head: Buffer): boolean {
  // Require a zero byte, which source code never has. Otherwise source code with a word such as
  // "free" at offset 4 would be mistaken for an old QuickTime file.
  return head.subarray(0, 1024).includes(0) && demuxerOf(head) !== undefined;
}
