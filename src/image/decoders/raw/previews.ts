/** Checks which of the byte ranges that a RAW file's header points to hold usable previews. */
import type { Dimensions } from "../../../plan/geometry.ts";
import type { RangeReader } from "../../containers/boxes.ts";
import { allReads } from "../../containers/parts.ts";
import { orientationOf } from "../../containers/tiff.ts";
import { type Overrides, readHeader } from "../jpeg/header.ts";
import { openJpeg } from "../jpeg/open.ts";
import type { Picture } from "../picture.ts";
import type { Candidate } from "./contents.ts";

/**
 * A picture embedded in a RAW file. Its width and height are those before rotation. They are read
 * from the preview's own header, because the RAW file's header can be wrong.
 */
export interface Preview extends Dimensions, Pick<Picture, "isGrey" | "exif" | "xmp" | "iptc"> {
  /** The orientation in the preview's own EXIF, which may differ from the RAW file's. */
  orientation: number;
  open(container: Overrides): Promise<Pick<Picture, "decode" | "recover">>;
}

const MAX_CANDIDATES = 16;
const MAX_PREVIEW_BYTES = 128 << 20;
/**
 * How many bytes to read from the start of a JPEG preview. Each length is tried in turn, until the
 * bytes include the JPEG's whole header. A JPEG with more metadata has a longer header.
 */
const HEADER_LENGTHS = [2 << 10, 128 << 10, 2 << 20];

export async function previewAt(
  file: RangeReader,
  { offset, length, colour }: Candidate,
): Promise<Preview | undefined> {
  const isInFile = Number.isInteger(offset + length) && offset + length <= file.size;
  if (!isInFile || length > MAX_PREVIEW_BYTES) return undefined;
  for (const limit of HEADER_LENGTHS) {
    const head = await file.read(offset, Math.min(length, limit));
    if (head.toString("hex", 0, 3) !== "ffd8ff") return undefined;
    const header = readHeader(head);
    if (header.ending === "eof") continue;
    const { frame, exif, xmp, iptc, icc } = header;
    // Skip a lossless JPEG, because that is how many cameras store their sensor data.
    if (!frame || frame.coding === "other") return undefined;
    return {
      width: frame.width,
      height: frame.height,
      isGrey: frame.components.length === 1,
      orientation: orientationOf(exif),
      exif,
      xmp,
      iptc,
      open: async (container) =>
        openJpeg(await file.read(offset, length), {
          orientation: container.orientation,
          colour: icc ? undefined : (colour ?? container.colour),
          pixelAspect: 1,
        }),
    };
  }
  return undefined;
}

/**
 * Opens a JPEG XL preview, or returns undefined if it is damaged. Call this only in a child
 * process, because it uses ImageMagick, which cannot be interrupted on a worker thread.
 */
export async function jpegXlPreviewAt(
  file: RangeReader,
  { offset, length, colour }: Candidate,
): Promise<Preview | undefined> {
  if (offset + length > file.size || length > MAX_PREVIEW_BYTES) return undefined;
  const { openWithMagick } = await import("../magick.ts");
  const picture = await openWithMagick(await file.read(offset, length), "jxl").catch(
    () => undefined,
  );
  return (
    picture && {
      ...{ width: picture.width, height: picture.height, isGrey: picture.isGrey, orientation: 1 },
      open: async ({ orientation }) => ({
        decode: async (requests) =>
          (await picture.decode(requests)).map((one) => ({
            ...one,
            orientation,
            colour: one.colour ?? colour,
          })),
      }),
    }
  );
}

export async function findPreviews(
  file: RangeReader,
  candidates: Candidate[],
  open = previewAt,
): Promise<Preview[]> {
  const reading = candidates.slice(0, MAX_CANDIDATES).map((one) => open(file, one));
  return (await allReads(reading)).filter((preview) => preview !== undefined);
}
