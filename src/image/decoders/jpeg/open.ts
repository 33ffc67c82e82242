import type { Pixels } from "../../pixels.ts";
import { truncated, unsupported } from "../damage.ts";
import { fallBack } from "../fallback.ts";
import type { Opener, Picture } from "../picture.ts";
import { inputOf, openWithSharp } from "../sharp.ts";
import { type Overrides, readFileHeader, readHeader } from "./header.ts";
import { jpegPicture } from "./picture.ts";
import { withPreviews } from "./preview.ts";
import { decodeReduced, isReadable } from "./reduce.ts";

export type { Overrides };

/** A larger file is left to sharp, which streams it from disk. */
const MAX_FILE_BYTES = 512 << 20;

export const open: Opener = async (file, options) => {
  const header = await readFileHeader(file);
  const { frame } = header;
  if (frame?.unsupported) return fallBack(file, options, frame.unsupported);
  if (!frame || file.size > MAX_FILE_BYTES) return openWithSharp(await inputOf(file));
  const picture = jpegPicture(header, frame, file);
  const wantsPreview = options.job.recipes.some(({ decode }) => decode === "preview");
  return wantsPreview ? withPreviews(picture, header, file) : picture;
};

/** Opens a JPEG that is stored inside another file, such as a RAW file's preview. */
export async function openJpeg(bytes: Buffer, overrides?: Overrides): Promise<Picture> {
  const header = readHeader(bytes);
  const { frame } = header;
  if (header.ending === "eof") throw truncated();
  if (frame?.unsupported) throw unsupported(frame.unsupported);
  return frame ? jpegPicture(header, frame, bytes, overrides) : openWithSharp(bytes);
}

/**
 * Returns a JPEG reduced to one pixel for each 8 × 8 block, or undefined for any other file. This
 * is many times quicker than sharp, which matters when a gallery reads 100,000 outputs.
 */
export function blockMeans(file: Buffer): Pixels | undefined {
  if (file[0] !== 0xff) return undefined;
  const { frame, adobeTransform } = readHeader(file);
  if (!frame || !isReadable(frame, adobeTransform)) return undefined;
  const [pixels] = decodeReduced(file, frame, [1], Buffer.allocUnsafe);
  return typeof pixels !== "string" && pixels.data.length > 0 ? pixels : undefined;
}
