/** WebP, by its container's specification (RFC 9649). */

import type { Dimensions } from "../../plan/geometry.ts";
import { iccColour } from "../colour/step.ts";
import { orientationOf } from "../containers/tiff.ts";
import { sharp } from "../sharp.ts";
import { checkedFirst, corrupt, hasZeroRun, truncated, withoutZeroTail } from "./damage.ts";
import type { Opener } from "./picture.ts";
import { sharpPicture } from "./sharp.ts";

const RIFF_BYTES = 12;
const FRAME_HEADER_BYTES = 16;
/** Bits of the VP8X chunk's first byte. */
const [IS_ANIMATED, HAS_EXIF, HAS_ALPHA] = [2, 8, 16];
/** An encoder leaves fewer bytes than this after the last that a decoder needs. */
const SLACK = 12;

interface Chunk {
  type: string;
  data: Buffer;
}

/** They stop at the first that has no name. */
function chunksIn(bytes: Buffer, from: number): { chunks: Chunk[]; isWhole: boolean } {
  const chunks: Chunk[] = [];
  let at = from;
  while (at + 8 <= bytes.length && bytes[at] !== 0) {
    const end = at + 8 + bytes.readUInt32LE(at + 4);
    chunks.push({ type: bytes.toString("latin1", at, at + 4), data: bytes.subarray(at + 8, end) });
    at = end + (end & 1);
  }
  return { chunks, isWhole: at + 8 > bytes.length };
}

const isBitstream = ({ type }: Chunk): boolean => type === "VP8 " || type === "VP8L";

function sizeOf({ type, data }: Chunk): Dimensions {
  if (type === "VP8X")
    return { width: data.readUIntLE(4, 3) + 1, height: data.readUIntLE(7, 3) + 1 };
  if (type === "VP8 ")
    return { width: data.readUInt16LE(6) & 0x3fff, height: data.readUInt16LE(8) & 0x3fff };
  const bits = data.readUInt32LE(1);
  return { width: (bits & 0x3fff) + 1, height: ((bits >> 14) & 0x3fff) + 1 };
}

/**
 * Zeros decode without an error, and a flat picture has runs of them. But a sound bitstream needs
 * all its bytes, while a zeroed one gets out of step and ends with some to spare.
 */
async function checkBitstream({ type, data }: Chunk): Promise<void> {
  const endsInZeros = withoutZeroTail(data).length + SLACK < data.length;
  if (!endsInZeros && !hasZeroRun(data)) return;
  const shortened = data.subarray(0, (data.length - SLACK) & ~1);
  const file = Buffer.concat([Buffer.from(`RIFF....WEBP${type}....`), shortened]);
  file.writeUInt32LE(file.length - 8, 4);
  file.writeUInt32LE(shortened.length, RIFF_BYTES + 4);
  const decoding = sharp(file, { limitInputPixels: false }).resize(8, 8, { fit: "fill" }).raw();
  if (await decoding.toBuffer().catch(() => undefined))
    throw endsInZeros ? truncated() : corrupt("WebP");
}

export const open: Opener = async (file) => {
  const bytes = await file.whole();
  const length = 8 + bytes.readUInt32LE(4);
  if (length > bytes.length) throw truncated();
  const { chunks, isWhole } = chunksIn(bytes.subarray(0, length), RIFF_BYTES);
  const find = (type: string): Buffer | undefined => chunks.find((one) => one.type === type)?.data;
  const [first] = chunks;
  if (!first?.type.startsWith("VP8") || first.data.length < (first.type === "VP8L" ? 5 : 10))
    throw corrupt("WebP", "header");

  const flags = find("VP8X")?.[0] ?? 0;
  const exif = find("EXIF");
  // Frames may be lost, or the orientation.
  if (!isWhole && (flags & IS_ANIMATED || (flags & HAS_EXIF && !exif)))
    throw bytes[length - 2] === 0 ? truncated() : corrupt("WebP");
  const frames = chunks.filter(
    ({ type, data }) => type === "ANMF" && data.length > FRAME_HEADER_BYTES,
  );
  const delay = frames.map(({ data }) => data.readUIntLE(12, 3));
  const parts = [
    ...chunks,
    ...frames.flatMap(({ data }) => chunksIn(data, FRAME_HEADER_BYTES).chunks),
  ];
  const anim = find("ANIM");

  const picture = sharpPicture(bytes, {
    ...sizeOf(first),
    // Lossless data has its own flag, and an animation's frames need not cover the canvas.
    hasAlpha: Boolean(
      flags & (HAS_ALPHA | IS_ANIMATED) || find("ALPH") || (find("VP8L")?.[4] ?? 0) & 16,
    ),
    isGrey: false,
    decodesPerSize: true,
    orientation: orientationOf(exif),
    colour: iccColour(find("ICCP")),
    animation:
      delay.length > 1 && anim?.length === 6 ? { delay, loop: anim.readUInt16LE(4) } : undefined,
    exif,
    xmp: find("XMP "),
  });
  return checkedFirst(picture, async () => {
    for (const part of parts.filter(isBitstream)) await checkBitstream(part);
  });
};
