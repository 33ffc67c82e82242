import type { Picture } from "../decoders/picture.ts";
import type { Details, Job } from "../job.ts";
import { Description } from "./description.ts";

/** What a result says about its source. */
export function detailsOf(picture: Picture, { sidecar }: Job): Details | undefined {
  if (!(picture.exif || picture.xmp || picture.iptc || sidecar)) return picture.details;
  const { taken, caption } = new Description(picture, sidecar);
  return { ...picture.details, ...(taken && { taken }), ...(caption && { caption }) };
}
