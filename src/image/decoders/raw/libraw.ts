/**
 * Calls LibRaw, which is built into ImageMagick, to develop a RAW file's sensor data or to find a
 * preview that our own readers have missed.
 */
import {
  type IMagickImage,
  ImageMagick,
  MagickFormat,
  MagickImage,
  MagickReadSettings,
} from "@imagemagick/magick-wasm";
import { reasonOf, ThumbsError } from "../../../basics/errors.ts";
import { type Dimensions, upright } from "../../../plan/geometry.ts";
import { readerOf } from "../../containers/tiff.ts";
import { type Pixels, rawInput, toDeepPixels } from "../../pixels.ts";
import { asPixels, loadMagick } from "../magick.ts";
import type { Decoded, Picture } from "../picture.ts";
import { scaledSize } from "../planes/shrink.ts";
import { MAX_MARGIN } from "./choose.ts";
import type { Contents } from "./contents.ts";
import { exposureOf } from "./exposure.ts";
import { finished } from "./finish.ts";
import { type Preview, previewAt } from "./previews.ts";

/**
 * The bytes of memory needed for each sensor pixel, as measured. LibRaw, ImageMagick and this
 * module each hold a copy of the pixels.
 */
const BYTES_PER_PIXEL = 32;
const BYTES_PER_FINISHED_PIXEL = 9;
/**
 * Quick bilinear demosaicing is used if every output is shrunk by at least this factor. Each output
 * pixel then averages a whole 2×2 Bayer cell, so the quick method looks as good as the slow one.
 */
const MIN_SHRINK_FOR_BILINEAR = 2;

/**
 * The value in the enum `LibRaw_exceptions` that LibRaw throws when it has no decoder for a file.
 */
const UNSUPPORTED_FORMAT = 12;

function isUnsupported(error: unknown): boolean {
  const { excPtr } = error as { excPtr?: number };
  if (!excPtr) return /unsupported|not implemented/i.test(reasonOf(error));
  // `excPtr` is the address of a C++ exception in magick-wasm's memory, which can be read only
  // through the private field `_api`. One of our tests fails if that field changes.
  const { _api } = ImageMagick as unknown as { _api: { HEAPU8: Uint8Array } };
  return _api.HEAPU8[excPtr] === UNSUPPORTED_FORMAT;
}

/**
 * Opens a RAW file with LibRaw and passes the image to `use`. LibRaw can report a failure as an
 * error, as a warning, or as a bare pointer to a C++ exception. This function throws a
 * `ThumbsError` in all three cases.
 */
async function withLibRaw<Result>(
  action: "ping" | "read",
  bytes: Buffer,
  defines: Record<string, string>,
  use: (image: IMagickImage) => Result | Promise<Result>,
): Promise<Result> {
  await loadMagick();
  const settings = new MagickReadSettings({ format: MagickFormat.Dng });
  for (const [name, value] of Object.entries(defines)) settings.setDefine(`dng:${name}`, value);
  const image = MagickImage.create();
  image.onWarning = ({ error }) => {
    if (/corrupt|end.of.file/i.test(error.message)) throw error;
  };
  try {
    image[action](bytes, settings);
    return await use(image);
  } catch (error) {
    throw isUnsupported(error)
      ? new ThumbsError(
          "UNSUPPORTED",
          "it has no preview for this size, and LibRaw cannot develop this kind of sensor data; ask for a smaller size, or export it as JPEG or TIFF",
        )
      : new ThumbsError(
          "CORRUPT",
          "cannot develop it: its sensor data is damaged; copy it again from the card or a backup",
        );
  } finally {
    image.dispose();
  }
}

/** Returns the preview that LibRaw has found, which is either a JPEG or raw 8-bit RGB pixels. */
async function previewIn(header: IMagickImage): Promise<Preview | undefined> {
  const profile = header.getProfile("dng:thumbnail");
  if (!profile) return undefined;
  const data = Buffer.from(profile.data);
  if (header.getAttribute("dng:thumbnail.type") !== "bitmap") {
    const read = async (offset: number, length: number) => readerOf(data)(offset, length);
    return previewAt({ size: data.length, read }, { offset: 0, length: data.length });
  }
  const [width, height] = `${header.getAttribute("dng:thumbnail.geometry")}`.split("x").map(Number);
  if (data.length !== width * height * 3) return undefined;
  const pixels = { data, width, height, channels: 3 } as const;
  return {
    width,
    height,
    isGrey: false,
    orientation: 1,
    open: async (container) => ({
      decode: async (requests) => requests.map(() => ({ pixels, ...container })),
    }),
  };
}

export const readHeader = (bytes: Buffer): Promise<{ size: Dimensions; preview?: Preview }> =>
  withLibRaw("ping", bytes, { "read-thumbnail": "true" }, async (header) => ({
    size: { width: header.width, height: header.height },
    preview: await previewIn(header),
  }));

/**
 * Returns a picture that is developed from the sensor data. `sensor` is the size of the whole
 * sensor, including the margin that the photo leaves out.
 */
export function developed(
  bytes: Buffer,
  sensor: Dimensions,
  { size = sensor, orientation, exif, xmp, iptc }: Contents & { orientation: number },
  previews: Preview[],
): Picture {
  const isInside = (["width", "height"] as const).every(
    (side) => size[side] <= sensor[side] && size[side] >= sensor[side] * (1 - MAX_MARGIN),
  );
  const photo = isInside ? size : sensor;
  const shown = upright(photo, orientation);
  return {
    ...shown,
    frames: 1,
    hasAlpha: false,
    isGrey: false,
    exif,
    xmp,
    iptc,
    cost: (requests) => ({
      memory: requests
        .map((request) => scaledSize(shown, request))
        .reduce(
          (sum, { width, height }) => sum + width * height * BYTES_PER_FINISHED_PIXEL,
          sensor.width * sensor.height * BYTES_PER_PIXEL + 2 * bytes.length,
        ),
      seconds: Number.POSITIVE_INFINITY,
    }),
    async decode(requests) {
      const isSmall = requests.every(
        ({ layout, decode }) => decode !== "full" && layout.shrink >= MIN_SHRINK_FOR_BILINEAR,
      );
      const defines = {
        "use-camera-wb": "true",
        "no-auto-bright": "true",
        ...(isSmall && { "interpolation-quality": "0" }),
      };
      const result = await withLibRaw("read", bytes, defines, asPixels);
      const { pixels } = result as Extract<Decoded, { pixels: unknown }>;
      const { width, height } = photo;
      const [left, top] = [(pixels.width - width) >> 1, (pixels.height - height) >> 1];
      // LibRaw stretches the picture if the sensor's pixels are not square, so its result may not
      // have the expected size. Crop off the margin only if the photo fits inside that result.
      const hasMargin = isInside && left >= 0 && top >= 0;
      const crop = hasMargin
        ? { left, top, width, height }
        : { left: 0, top: 0, width: pixels.width, height: pixels.height };
      const expose = await exposureOf(bytes, pixels as Pixels<Buffer>, previews);
      const decoded: Decoded[] = [];
      for (const request of requests) {
        const small = upright(scaledSize(shown, request), orientation);
        // Resize with 16 bits a sample. The shadows are brightened afterwards, and would show
        // banding with only 8 bits.
        const image = rawInput(pixels).pipelineColourspace("rgb16").extract(crop);
        const deep = await toDeepPixels(image.resize(small.width, small.height, { fit: "fill" }));
        decoded.push({ pixels: finished(deep, bytes, pixels, crop, expose), orientation });
      }
      return decoded;
    },
  };
}
