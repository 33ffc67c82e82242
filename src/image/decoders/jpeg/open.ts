import { truncated, unsupported } from "../damage.ts";
import { fallBack } from "../fallback.ts";
import type { Opener, Picture } from "../picture.ts";
import { inputOf, openWithSharp } from "../sharp.ts";
import { type Overrides, readFileHeader, readHeader } from "./header.ts";
import { jpegPicture } from "./picture.ts";
import { withPreviews } from "./preview.ts";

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
