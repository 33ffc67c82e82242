/**
 * Opens an AVIF. sharp applies its rotation, mirroring and crop. Its colour space, pixel aspect
 * ratio and premultiplied alpha are handled here.
 */
import { Fields } from "../containers/boxes.ts";
import { colourOf, type Item, propertyOf, readItems } from "../containers/heif-items.ts";
import { toDeepPixels, unpremultiplied } from "../pixels.ts";
import { sharp } from "../sharp.ts";
import { truncated } from "./damage.ts";
import { fallBack } from "./fallback.ts";
import type { Opener } from "./picture.ts";
import { pixelsPicture, readHeader, sharpPicture } from "./sharp.ts";

const MAJOR_BRAND = 8;

function pixelAspectOf(item: Item): number | undefined {
  const pasp = propertyOf(item, "pasp");
  if (!pasp) return undefined;
  const fields = new Fields(pasp);
  const [across, down] = [fields.uint(4), fields.uint(4)];
  const isSideways = (propertyOf(item, "irot")?.[0] ?? 0) & 1;
  return isSideways ? down / across : across / down;
}

/**
 * Relabels an animated AVIF as a still one, by setting the brand (the file type in its header) to
 * `avif`. libvips refuses a file with the brand of an animation, even when the file also holds a
 * still picture.
 */
function asStill(bytes: Buffer): Buffer {
  if (bytes.toString("latin1", MAJOR_BRAND, MAJOR_BRAND + 4) === "avif") return bytes;
  return Buffer.from(bytes).fill("avif", MAJOR_BRAND, MAJOR_BRAND + 4);
}

export const open: Opener = async (file, options) => {
  const bytes = await file.whole();
  const items = await readItems(file);
  if (!items) return fallBack(file, options, "an AVIF sequence with no still picture");
  const { primary, all } = items;
  const pictures = all.filter(({ type }) => type === "av01");
  const extents = pictures.flatMap(({ extents, inline }) => (inline ? [] : extents));
  if (extents.some(({ offset, length }) => offset + length > bytes.length)) throw truncated();

  const still = asStill(bytes);
  const header = {
    ...(await readHeader(still)),
    orientation: 1,
    colour: colourOf(primary),
    pixelAspect: pixelAspectOf(primary),
  };
  if (!primary.references.has("prem")) return sharpPicture(still, header);
  return pixelsPicture(header, 24, async () => {
    const image = sharp(still, { limitInputPixels: false, ignoreIcc: true });
    return { pixels: unpremultiplied(await toDeepPixels(image)) };
  });
};
