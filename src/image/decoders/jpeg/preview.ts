/**
 * Implements `--decode preview`, which uses the smaller JPEGs that a camera stores in a photo's
 * EXIF and multi-picture (MPF) segments.
 */
import { ThumbsError } from "../../../basics/errors.ts";
import type { Dimensions } from "../../../plan/geometry.ts";
import { firstDirectory, orientationOf, TAG } from "../../containers/tiff.ts";
import type { SourceFile } from "../../source-file.ts";
import type { Decoded, Picture, Request } from "../picture.ts";
import { appearanceOf, readHeader } from "./header.ts";
import { jpegPicture } from "./picture.ts";
import type { JpegSegments } from "./segments.ts";

/**
 * `MP_ENTRIES` is the MPF tag that lists a file's pictures (CIPA DC-007). Each entry in the list
 * has a class, and the class `LARGE_THUMBNAIL` means a preview.
 */
const MP_ENTRIES = 0xb002;
const MP_ENTRY_BYTES = 16;
const LARGE_THUMBNAIL = 1;
const MAX_PREVIEWS = 4;
/**
 * How far a preview's aspect ratio may differ from the photo's, as a fraction. This accepts a
 * rounded size, such as 1616×1080 for 3:2, but rejects a preview with black bars.
 */
const MAX_SHAPE_ERROR = 0.005;

/** Wraps a photo so that it is decoded from a preview whenever one is large enough. */
export function withPreviews(photo: Picture, header: JpegSegments, file: SourceFile): Picture {
  const candidates = previewsIn(header, file);
  const opened: (Picture | undefined)[] = [];

  async function fromPreview(request: Request): Promise<Decoded | undefined> {
    if (request.decode !== "preview") return undefined;
    for (const [index, read] of candidates.entries()) {
      opened[index] ??= openPreview(await read(), header);
      const preview = opened[index];
      if (!preview || !hasShapeOf(preview, photo)) continue;
      const { layout } = request;
      if (longSide(preview) < Math.round(longSide(photo) / layout.shrink)) continue;
      const shrink = (layout.shrink * preview.width) / photo.width;
      try {
        return (await preview.decode([{ ...request, layout: { ...layout, shrink } }]))[0];
      } catch (error) {
        // Ignore a damaged preview, because the next preview or the photo itself may still decode.
        if (!(error instanceof ThumbsError)) throw error;
      }
    }
    return undefined;
  }

  // `recover` is inherited from the photo, so a retry after a failure does not use the previews.
  return {
    ...photo,
    async decode(requests) {
      const previews: (Decoded | undefined)[] = [];
      for (const request of requests) previews.push(await fromPreview(request));
      const others = requests.filter((_, index) => !previews[index]);
      const decoded = others.length > 0 ? await photo.decode(others) : [];
      return previews.map((preview, index) => preview ?? decoded[others.indexOf(requests[index])]);
    },
  };
}

/**
 * Returns one function for each preview, smallest preview first. Each function reads its preview's
 * bytes.
 */
function previewsIn({ exif, mpf }: JpegSegments, file: SourceFile): (() => Promise<Buffer>)[] {
  const readers: (() => Promise<Buffer>)[] = [];
  const first = firstDirectory(exif);
  const second = first?.next;
  const [offset, length] = [second?.number(TAG.jpegOffset), second?.number(TAG.jpegLength)];
  const isTurnedAlike =
    !second?.has(TAG.orientation) || orientationOf(second) === orientationOf(first);
  if (second && offset && length && isTurnedAlike)
    readers.push(async () => second.read(offset, length));

  const index = firstDirectory(mpf?.index);
  const entries = index?.bytes(MP_ENTRIES);
  if (!mpf || !index || !entries) return readers;
  const word = (at: number): number =>
    index.isLittleEndian ? entries.readUInt32LE(at) : entries.readUInt32BE(at);
  const parts: { start: number; bytes: number }[] = [];
  for (let at = 0; at + MP_ENTRY_BYTES <= entries.length; at += MP_ENTRY_BYTES) {
    // Take only the previews. The list also holds gain maps, depth maps and the other view of a
    // stereo photo, which have other classes.
    if (((word(at) >> 16) & 0xff) === LARGE_THUMBNAIL)
      parts.push({ start: mpf.offset + word(at + 8), bytes: word(at + 4) });
  }
  const smallest = parts.sort((a, b) => a.bytes - b.bytes).slice(0, MAX_PREVIEWS);
  return [
    ...readers,
    ...smallest.map(
      ({ start, bytes }) =>
        () =>
          file.read(start, bytes),
    ),
  ];
}

/**
 * Opens a preview, or returns undefined if it is not a usable JPEG or does not match the photo. A
 * preview is stored the same way up as its photo and in the same colours. So it takes the photo's
 * orientation, and also the photo's colour space unless it has its own ICC profile.
 */
function openPreview(bytes: Buffer, photo: JpegSegments): Picture | undefined {
  if (bytes[0] !== 0xff || bytes[1] !== 0xd8) return undefined;
  const header = readHeader(bytes);
  const { frame } = header;
  if (!frame || !photo.frame || frame.coding === "other") return undefined;
  const { orientation, colour, pixelAspect } = appearanceOf(photo, {});
  const ownTags = firstDirectory(header.exif);
  const agrees =
    frame.components.length === photo.frame.components.length &&
    frame.width < photo.frame.width &&
    (!ownTags?.has(TAG.orientation) || orientationOf(ownTags) === orientation);
  const overrides = { orientation, pixelAspect, colour: header.icc ? undefined : colour };
  return agrees ? jpegPicture(header, frame, bytes, overrides) : undefined;
}

const longSide = ({ width, height }: Dimensions): number => Math.max(width, height);

function hasShapeOf(preview: Dimensions, photo: Dimensions): boolean {
  const height = (preview.width * photo.height) / photo.width;
  return Math.abs(preview.height - height) <= Math.max(1, height * MAX_SHAPE_ERROR);
}
