/** The formats that sharp cannot decode, through ImageMagick's WebAssembly build. */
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
import { upright } from "../../plan/geometry.ts";
import { iccColour } from "../colour/step.ts";
import { sharp } from "../sharp.ts";
import type { Decoded, Opener, Picture } from "./picture.ts";
import { sharpInput } from "./sharp.ts";

/** The decoder's own frame, ImageMagick's copy, and ours. */
const BYTES_PER_PIXEL = 24;
/** H.273's number for the Display P3 primaries, which a HEIC can give in place of a profile. */
const NCLX_P3 = Buffer.from("colrnclx\0\x0c", "latin1");

const WASM = createRequire(import.meta.url).resolve("@imagemagick/magick-wasm/magick.wasm");
let initialised: Promise<void> | undefined;

async function builtInProfile(name: "srgb" | "p3"): Promise<Buffer> {
  const dot = sharp({ create: { width: 1, height: 1, channels: 3, background: "white" } });
  const { icc } = await sharp(await dot.withIccProfile(name).jpeg().toBuffer()).metadata();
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
    // An icon lists its pictures of one size by rising colour depth.
    const areas = Array.from(icons, ({ width, height }) => width * height);
    return areas.lastIndexOf(Math.max(...areas));
  } finally {
    icons.dispose();
  }
}

export const open: Opener = async (file, { format }) => openWithMagick(await file.whole(), format);

export async function openWithMagick(bytes: Buffer, kind: string): Promise<Picture> {
  initialised ??= initializeImageMagick(readFileSync(WASM));
  await initialised;
  // Naming the format keeps ImageMagick from choosing among its many other decoders.
  const format = kind.toUpperCase() as MagickFormat;
  const frameIndex = kind === "ico" ? largestIcon(bytes, format) : 0;
  const settings = new MagickReadSettings({ format, frameIndex, frameCount: 1 });
  // Programs fill in this field of a BMP carelessly, and missing pixels are an error anyway.
  settings.setDefine("bmp:ignore-filesize", "true");

  const header = MagickImage.create();
  try {
    header.ping(bytes, settings);
    const { width, height } = header;
    return {
      ...upright({ width, height }, header.orientation),
      frames: 1,
      hasAlpha: true,
      isGrey: false,
      exif: profile(header, "exif"),
      xmp: profile(header, "xmp"),
      cost: () => ({ memory: width * height * BYTES_PER_PIXEL, seconds: Number.POSITIVE_INFINITY }),
      async decode(requests) {
        const image = MagickImage.create(bytes, settings);
        try {
          await prepare(image, kind === "heic" && bytes.subarray(0, 65536).includes(NCLX_P3));
          const withMetadata = requests.some(({ keepsMetadata }) => keepsMetadata) && asPng(image);
          const plain = asPixels(image);
          return requests.map((request) =>
            withMetadata && request.keepsMetadata
              ? { image: sharpInput(withMetadata, request, {}) }
              : plain,
          );
        } finally {
          image.dispose();
        }
      },
    };
  } finally {
    header.dispose();
  }
}

/** Leaves the image upright, in RGB, and with the profile that describes it. */
async function prepare(image: IMagickImage, declaresP3: boolean): Promise<void> {
  image.autoOrient();
  const hasProfile = image.getProfile("icc") !== null;
  if (declaresP3 && !hasProfile) image.setProfile(new ColorProfile(await builtInProfile("p3")));
  if (image.colorSpace === ColorSpace.sRGB) return;
  if (hasProfile) image.transformColorSpace(new ColorProfile(await builtInProfile("srgb")));
  image.colorSpace = ColorSpace.sRGB;
}

function asPixels(image: IMagickImage): Decoded {
  const { width, height, hasAlpha } = image;
  const samples = image.getPixels((area) =>
    area.toByteArray(0, 0, width, height, hasAlpha ? "RGBA" : "RGB"),
  ) as Uint8Array;
  const data = Buffer.from(samples.buffer, samples.byteOffset, samples.length);
  return {
    pixels: { data, width, height, channels: hasAlpha ? 4 : 3 },
    orientation: 1,
    colour: iccColour(profile(image, "icc")),
  };
}

/** PNG is the one lossless format in which both libraries carry EXIF and XMP. */
function asPng(image: IMagickImage): Buffer {
  image.settings.setDefine(MagickFormat.Png, "compression-level", "0");
  return image.write(MagickFormat.Png, (data) => Buffer.from(data));
}
