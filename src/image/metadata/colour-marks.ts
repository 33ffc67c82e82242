import { ADOBE_RGB, type Colour } from "../colour/step.ts";
import { type Directory, TAG } from "../containers/tiff.ts";

const INTEROP_INDEX = 1;
const [UNOFFICIAL_ADOBE_RGB, UNCALIBRATED] = [2, 0xffff];

/**
 * Returns Adobe RGB if the EXIF fields say that the picture uses that colour space. Cameras embed
 * no profile for Adobe RGB, and instead set these fields as the DCF 2.0 standard describes.
 */
export function exifColour(first: Directory | undefined): Colour | undefined {
  const photo = first?.child(TAG.exif);
  const space = photo?.number(TAG.colourSpace);
  const isMarked =
    space === UNOFFICIAL_ADOBE_RGB ||
    (space === UNCALIBRATED && photo?.child(TAG.interop)?.text(INTEROP_INDEX) === "R03");
  return isMarked ? ADOBE_RGB : undefined;
}
