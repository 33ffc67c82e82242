import type { Picture } from "../decoders/picture.ts";
import { isUnsetClock } from "../decoders/video/taken.ts";
import type { Details, Job } from "../job.ts";
import { Description } from "./description.ts";
import { decodeText } from "./text.ts";

/**
 * Matches the parts of an XMP packet that are not needed here: a photo editor's settings and
 * history, and padding. They make up nine tenths of a typical packet, so they are removed before
 * parsing.
 */
const BULK =
  /<((?:crs|xmpMM):\w+)(?:[^>]*\/>|.*?(?:<\/\1>|$))|\s(?:crs|xmpMM|aux):\w+="[^"<]*"|(?<=>)\s+(?=<)/gs;

/** Returns the capture time, caption and rating of a source, from its metadata and its sidecar. */
export function detailsOf(picture: Picture, { sidecar }: Job): Details | undefined {
  if (!(picture.exif || picture.xmp || picture.iptc || sidecar)) return picture.details;
  const xmp = picture.xmp && Buffer.from(decodeText(picture.xmp).replace(BULK, ""));
  const { taken, caption, rating } = new Description(
    { ...picture, xmp },
    sidecar?.replace(BULK, ""),
  );
  // Ignore a video's date if it comes from a clock that was never set, such as 1904 or 1970. Video
  // editors copy such dates into XMP.
  const isDated = taken && !(picture.details?.isVideo && isUnsetClock(taken));
  return {
    ...picture.details,
    ...(isDated && { taken }),
    ...(caption && { caption }),
    ...(rating !== undefined && { rating }),
  };
}
