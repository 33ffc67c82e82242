/**
 * Opens a WebP, and checks it for damage that libwebp would not report. RFC 9649 describes the
 * container.
 */

import { iccColour } from "../colour/step.ts";
import { orientationOf } from "../containers/tiff.ts";
import {
  FLAG,
  isLosslessWithAlpha,
  sizeOf,
  type WebpChunk,
  webpChunks,
  writeWebp,
} from "../containers/webp.ts";
import { sharp } from "../sharp.ts";
import { checkedFirst, corrupt, hasZeroRun, truncated, withoutZeroTail } from "./damage.ts";
import type { Opener } from "./picture.ts";
import { sharpPicture } from "./sharp.ts";

const FRAME_HEADER_BYTES = 16;
/**
 * The number of bytes that `checkBitstream` cuts off the end of a bitstream. An undamaged bitstream
 * ends in fewer unused bytes than this, so the cut always removes data that the decoder needs.
 */
const SLACK = 12;

const isBitstream = ({ type }: WebpChunk): boolean => type === "VP8 " || type === "VP8L";

/**
 * Throws if part of a bitstream has been overwritten with zeros, which libwebp would decode without
 * an error. A run of zeros is not proof, because a picture of one flat colour has such runs too. So
 * this function tries to decode the bitstream without its last bytes. An undamaged bitstream needs
 * those bytes, and fails. A damaged bitstream still decodes, because the decoder finishes before it
 * reaches them.
 */
async function checkBitstream({ type, data }: WebpChunk): Promise<void> {
  const endsInZeros = withoutZeroTail(data).length + SLACK < data.length;
  if (!endsInZeros && !hasZeroRun(data)) return;
  const file = writeWebp([{ type, data: data.subarray(0, (data.length - SLACK) & ~1) }]);
  const decoding = sharp(file, { limitInputPixels: false }).resize(8, 8, { fit: "fill" }).raw();
  if (await decoding.toBuffer().catch(() => undefined))
    throw endsInZeros ? truncated() : corrupt("WebP");
}

export const open: Opener = async (file) => {
  const bytes = await file.whole();
  const length = 8 + bytes.readUInt32LE(4);
  if (length > bytes.length) throw truncated();
  const { chunks, isWhole } = webpChunks(bytes);
  const find = (type: string): Buffer | undefined => chunks.find((one) => one.type === type)?.data;
  const [first] = chunks;
  if (!first?.type.startsWith("VP8") || first.data.length < (first.type === "VP8L" ? 5 : 10))
    throw corrupt("WebP", "header");

  const flags = find("VP8X")?.[0] ?? 0;
  const exif = find("EXIF");
  // A file whose end is damaged is refused only if the lost part may have held animation frames, or
  // the EXIF data with the orientation.
  if (!isWhole && (flags & FLAG.animation || (flags & FLAG.exif && !exif)))
    throw bytes[length - 2] === 0 ? truncated() : corrupt("WebP");
  const frames = chunks.filter(
    ({ type, data }) => type === "ANMF" && data.length > FRAME_HEADER_BYTES,
  );
  const delay = frames.map(({ data }) => data.readUIntLE(12, 3));
  const parts = [
    ...chunks,
    ...frames.flatMap(({ data }) => webpChunks(data, FRAME_HEADER_BYTES).chunks),
  ];
  const anim = find("ANIM");
  // A transparent picture is decoded at full size. When libwebp shrinks a lossy picture it ignores
  // the alpha, so the colours of invisible pixels would bleed into the edges.
  const isCutOut = parts.some(({ type }) => type === "ALPH");
  const isTransparent = isCutOut || chunks.some(isLosslessWithAlpha);

  const picture = sharpPicture(bytes, {
    ...sizeOf(first),
    // An animation may be transparent without the alpha flag, since its frames need not cover the
    // canvas.
    hasAlpha: isTransparent || Boolean(flags & (FLAG.alpha | FLAG.animation)),
    isGrey: false,
    decodesPerSize: !isTransparent,
    decode: isTransparent ? "full" : undefined,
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
