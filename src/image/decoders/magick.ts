/** Decodes the formats that sharp cannot, with ImageMagick's WebAssembly build. */
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import {
  ColorProfile,
  ColorSpace,
  type IMagickImage,
  initializeImageMagick,
  MagickFormat,
  MagickImage,
  MagickImageCollection,
  MagickReadSettings,
} from "@imagemagick/magick-wasm";
import { type Colour, iccColour } from "../colour/step.ts";
import { metadataOfBoxes } from "../metadata/extract.ts";
import { sharp } from "../sharp.ts";
import { endsEarly } from "./damage.ts";
import { CHECKS } from "./magick/endings.ts";
import { psdHasAlpha } from "./magick/psd.ts";
import type { Decoded, Opener, Picture } from "./picture.ts";
import { shapeOf } from "./shape.ts";

/**
 * The estimated memory for each pixel. It covers three copies of the picture: in the codec, in
 * ImageMagick, and in the buffer that this module returns.
 */
const BYTES_PER_PIXEL = 24;

const WASM = createRequire(import.meta.url).resolve("@imagemagick/magick-wasm/magick.wasm");
let initialised: Promise<void> | undefined;

async function srgbProfile(): Promise<Buffer> {
  const dot = sharp({ create: { width: 1, height: 1, channels: 3, background: "white" } });
  const { icc } = await sharp(await dot.withIccProfile("srgb").jpeg().toBuffer()).metadata();
  return icc as Buffer;
}

const profile = (image: IMagickImage, name: string): Buffer | undefined => {
  const data = image.getProfile(name)?.data;
  return data && Buffer.from(data);
};

function largestIcon(bytes: Buffer, format: MagickFormat): number {
  const icons = MagickImageCollection.create();
  try {
    icons.ping(bytes, new MagickReadSettings({ format }));
    // Choose the last of the largest pictures, because among an icon's pictures of one size, the
    // last has the most colours.
    const areas = Array.from(icons, ({ width, height }) => width * height);
    return areas.lastIndexOf(Math.max(...areas));
  } finally {
    icons.dispose();
  }
}

export function loadMagick(): Promise<void> {
  initialised ??= initializeImageMagick(readFileSync(WASM));
  return initialised;
}

export const open: Opener = async (file, { format }) => openWithMagick(await file.whole(), format);

export async function openWithMagick(bytes: Buffer, kind: string, page = 0): Promise<Picture> {
  await loadMagick();
  // Naming the format keeps ImageMagick from choosing among its many other decoders.
  const format = kind.toUpperCase() as MagickFormat;
  const frameIndex = kind === "ico" ? largestIcon(bytes, format) : page;
  const settings = new MagickReadSettings({ format, frameIndex, frameCount: 1 });
  // Ignore the file size in a BMP's header, because many programs write a wrong one. Missing pixels
  // are still reported as an error.
  settings.setDefine("bmp:ignore-filesize", "true");
  CHECKS[kind]?.(bytes);
  const hasAlpha = kind !== "psd" || psdHasAlpha(bytes);
  if (!hasAlpha) settings.setDefine("psd:alpha-unblend", "off");

  const header = MagickImage.create();
  try {
    header.ping(bytes, settings);
    const { width, height, density } = header;
    const orientation = header.orientation || 1;
    const { size, squared } = shapeOf({
      width,
      height,
      orientation,
      pixelAspect: density.y / density.x,
    });
    return {
      ...{ ...size, frames: 1, hasAlpha },
      isGrey: isGrey(header),
      ...(kind === "jp2" || kind === "jxl"
        ? metadataOfBoxes(bytes)
        : { exif: profile(header, "exif"), xmp: profile(header, "xmp") }),
      iptc: profile(header, "iptc") ?? profile(header, "8bim"),
      cost: () => ({ memory: width * height * BYTES_PER_PIXEL, seconds: Number.POSITIVE_INFINITY }),
      async decode(requests) {
        const image = MagickImage.create();
        try {
          read(image, bytes, settings);
          if (!hasAlpha) image.hasAlpha = false;
          const decoded = { ...(await asPixels(image)), orientation, squared };
          return requests.map(() => decoded);
        } finally {
          image.dispose();
        }
      },
    };
  } finally {
    header.dispose();
  }
}

/**
 * Reads the picture, and throws if it is damaged. For some damage ImageMagick only warns, and fills
 * in the missing pixels.
 */
function read(image: IMagickImage, bytes: Buffer, settings: MagickReadSettings): void {
  let damage: Error | undefined;
  image.onWarning = ({ error }) => {
    if (endsEarly(error) || /corrupt jpeg data: (?!\d+ extraneous)/i.test(error.message))
      damage ??= error;
    return 0;
  };
  image.read(bytes, settings);
  if (damage) throw damage;
}

const isGrey = ({ colorSpace }: IMagickImage): boolean =>
  colorSpace === ColorSpace.Gray || colorSpace === ColorSpace.LinearGray;

function colourOf(image: IMagickImage): Colour | undefined {
  const { colorSpace, format } = image;
  if (colorSpace === ColorSpace.Lab) return { kind: "lab" };
  const icc = profile(image, "icc");
  const isLinear = colorSpace === ColorSpace.RGB || colorSpace === ColorSpace.LinearGray;
  // ImageMagick decodes a lossy JPEG XL to linear sRGB but keeps the original profile, which no
  // longer describes the pixels. So ignore the profile of a linear JPEG XL, unless it is marked
  // "jxl ", which means that libjxl generated it.
  const isStale = format === MagickFormat.Jxl && icc?.toString("latin1", 4, 8) !== "jxl ";
  return isLinear && (!icc || isStale) ? { kind: "primaries", gamma: 1 } : iccColour(icc);
}

/**
 * Copies an image's pixels out of ImageMagick. RGB, grey and Lab are converted later, but CMYK and
 * YCbCr are converted to sRGB here.
 */
export async function asPixels(image: IMagickImage): Promise<Decoded> {
  const { width, height, colorSpace } = image;
  const isCmyk = colorSpace === ColorSpace.CMYK;
  if (isCmyk && image.getProfile("icc"))
    image.transformColorSpace(new ColorProfile(await srgbProfile()));
  const taken: number[] = [ColorSpace.sRGB, ColorSpace.RGB, ColorSpace.Lab];
  if (!taken.includes(colorSpace) && !isGrey(image)) image.colorSpace = ColorSpace.sRGB;
  const { hasAlpha } = image;
  const map = hasAlpha ? "RGBA" : "RGB";
  // If ImageMagick already holds the channels in the wanted order, copy them directly with
  // `getArea`. That is nine times as fast as converting them with `toByteArray`.
  const isLaidOut = image.channelCount === map.length && !isGrey(image);
  const samples = image.getPixels((area) =>
    isLaidOut
      ? area.getArea(0, 0, width, height).slice()
      : area.toByteArray(0, 0, width, height, map),
  ) as Uint8Array;
  const data = Buffer.from(samples.buffer, samples.byteOffset, samples.length);
  return { pixels: { data, width, height, channels: hasAlpha ? 4 : 3 }, colour: colourOf(image) };
}
