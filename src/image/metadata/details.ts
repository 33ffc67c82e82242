import type { Picture } from "../decoders/picture.ts";
import { isUnsetClock } from "../decoders/video/taken.ts";
import type { Details, Job } from "../job.ts";
import { Description } from "./description.ts";
import { decodeText } from "./text.ts";

/** An editor's settings and history, and padding: nine tenths of a packet, and of the time to parse it. */
const BULK =
  /<((?:crs|xmpMM):\w+)(?:[^>]*\/>|.*?(?:<\/\1>|$))|\s(?:crs|xmpMM|aux):\w+="[^"<]*"|(?<=>)\s+(?=<)/gs;

/** What a result says about its source. */
export function detailsOf(picture: Picture, { sidecar }: Job): Details | undefined {
  if (!(picture.exif || picture.xmp || picture.iptc || sidecar)) return picture.details;
  const xmp = picture.xmp && Buffer.from(decodeText(picture.xmp).replace(BULK, ""));
  const { taken, caption, rating } = new Description(
    { ...picture, xmp },
    sidecar?.replace(BULK, ""),
  );
  // Video editors copy a container's unset clock into XMP.
  const isDated = taken && !(picture.details?.isVideo && isUnsetClock(taken));
  return {
    ...picture.details,
    ...(isDated && { taken }),
    ...(caption && { caption }),
    ...(rating !== undefined && { rating }),
  };
}
