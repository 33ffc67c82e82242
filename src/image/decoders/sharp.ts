/** Builds a `Picture` for the formats that sharp decodes. */
import { closeSync, openSync, readSync } from "node:fs";
import { isOpaque, withoutOpaqueAlpha } from "../alpha.ts";
import { type Colour, iccColour } from "../colour/step.ts";
import { type ReadBytes, readerOf } from "../containers/tiff.ts";
import { type Animation, type Pixels, toPixels } from "../pixels.ts";
import { type Sharp, type SharpOptions, sharp } from "../sharp.ts";
import type { SourceFile } from "../source-file.ts";
import type { Decoded, Picture, Request } from "./picture.ts";
import { type StoredShape, shapeOf } from "./shape.ts";

/**
 * A picture of up to this many pixels can be decoded once, and the decoded pixels reused for every
 * output size. A larger picture is decoded again for each size, because holding all its pixels in
 * memory would cost more than the repeated decoding.
 */
const MAX_SHARED_PIXELS = 40e6;
const SECONDS_PER_PIXEL = 50e-9;

/** What a file's header says about its picture, and how sharp should read the file. */
export interface Header
  extends StoredShape,
    Pick<Picture, "hasAlpha" | "isGrey" | "exif" | "xmp" | "iptc"> {
  /** Whether the picture has more than 8 bits a sample. */
  isDeep?: boolean;
  colour?: Colour;
  animation?: Animation;
  /** Whether sharp holds only a few rows in memory at a time. */
  streams?: boolean;
  /**
   * If true, the file is decoded separately for each output size. This suits formats that sharp can
   * decode straight to a smaller size.
   */
  decodesPerSize?: boolean;
  /**
   * Overrides `--decode`, for a file that comes out correctly in only one of the decoding modes.
   */
  decode?: Request["decode"];
  options?: SharpOptions;
}

export function sharpInput(input: Buffer | string, request: Request, options: SharpOptions): Sharp {
  // sharp's pixel limit is off, because `--max-pixels` has already been checked.
  const { animated, decode } = request;
  const image = sharp(input, { autoOrient: true, limitInputPixels: false, animated, ...options });
  // sharp has no option to turn off decoding at a reduced size. Setting a gamma does that, and a
  // gamma of 1 changes no pixel.
  return decode === "full" ? image.gamma(1) : image;
}

/**
 * Returns the file's bytes, or its path if it is so large that sharp should stream it from disk.
 */
export const inputOf = async (file: SourceFile): Promise<Buffer | string> =>
  file.fitsInMemory ? file.whole() : file.path;

/**
 * Calls `look` with a function that reads any byte range of the input, and returns the result. The
 * read function must not be used after `look` returns, because the file is then closed.
 */
export function inspect<T>(input: Buffer | string, size: number, look: (read: ReadBytes) => T): T {
  if (typeof input !== "string") return look(readerOf(input));
  const descriptor = openSync(input, "r");
  try {
    return look((offset, length) => {
      const bytes = Buffer.allocUnsafe(Math.max(0, Math.min(length, size - offset)));
      return bytes.length
        ? bytes.subarray(0, readSync(descriptor, bytes, 0, bytes.length, offset))
        : bytes;
    });
  } finally {
    closeSync(descriptor);
  }
}

/**
 * Reads a file's header with sharp. Asking sharp takes 2% of the time needed to thumbnail a small
 * image. To save that time, the JPEG, PNG and WebP decoders parse their headers without calling
 * this function.
 */
export async function readHeader(
  input: Buffer | string,
  options: SharpOptions = {},
): Promise<Header> {
  const found = await sharp(input, {
    limitInputPixels: false,
    failOn: "error",
    ...options,
  }).metadata();
  const { width, height, orientation, hasAlpha, exif, xmp, iptc, delay = [], loop } = found;
  const isCmyk = found.space === "cmyk";
  return {
    ...{ width, height, orientation, hasAlpha, exif, xmp, iptc },
    isGrey: found.channels < 3,
    isDeep: found.depth !== "uchar",
    colour: isCmyk ? undefined : iccColour(found.icc),
    animation: delay.length > 1 ? { delay, loop } : undefined,
    options: { ...options, ignoreIcc: !isCmyk },
  };
}

export async function openWithSharp(input: Buffer | string): Promise<Picture> {
  const header = await readHeader(input, { failOn: "warning" });
  return sharpPicture(input, { ...header, decodesPerSize: true, streams: true });
}

export function sharpPicture(input: Buffer | string, header: Header): Picture {
  const { width, height, hasAlpha, isGrey, isDeep, exif, xmp, iptc, colour, orientation } = header;
  const { size, squared } = shapeOf(header);
  const frames = header.animation?.delay.length ?? 1;
  const options = {
    failOn: "error",
    ignoreIcc: true,
    ...header.options,
    autoOrient: false,
  } as const;

  // Only an 8-bit colour picture may be decoded once for several output sizes. For a grey picture
  // or one with more bits, resizing the decoded pixels would give different bytes from resizing
  // straight from the file.
  const canShare =
    !header.decodesPerSize && !isDeep && !isGrey && width * height <= MAX_SHARED_PIXELS;
  const sharing = (requests: Request[]): Request[] => {
    const able = requests.filter(({ animated }) => canShare && !animated);
    // A picture with alpha is decoded into memory even for a single output, so that an alpha
    // channel that is fully opaque can be dropped before the resize.
    return able.length > 1 || hasAlpha ? able : [];
  };

  const decodeFor = ({ decode }: Request): Request["decode"] =>
    header.decode ?? (header.decodesPerSize ? decode : "reduced");

  return {
    ...{ ...size, frames, hasAlpha, isGrey, exif, xmp, iptc },
    cost(requests) {
      const passes = requests.reduce((sum, { animated }) => sum + (animated ? frames : 1), 0);
      const pixelBytes = ((isGrey ? 1 : 3) + Number(hasAlpha)) * (isDeep ? 4 : 1);
      const streams = header.streams && sharing(requests).length === 0;
      return {
        memory: width * (streams ? Math.min(height, 1024) : 2 * height) * pixelBytes,
        seconds: width * height * passes * SECONDS_PER_PIXEL,
      };
    },
    async decode(requests): Promise<Decoded[]> {
      const imageFor = (request: Request): Sharp =>
        sharpInput(input, { ...request, decode: decodeFor(request) }, options);
      const firstFrame = (): Promise<Pixels<Buffer>> =>
        toPixels(sharp(input, { limitInputPixels: false, ...options }));
      const shared = sharing(requests);
      const pixels = shared.length > 0 ? withoutOpaqueAlpha(await firstFrame()) : undefined;
      // Most animations use alpha only to mark the pixels that a frame leaves unchanged. So an
      // animation counts as transparent only if its first frame is.
      const isTransparent = hasAlpha && (frames === 1 || !isOpaque(pixels ?? (await firstFrame())));
      return requests.map((request) => ({
        ...{ colour, orientation, squared },
        animation: request.animated ? header.animation : undefined,
        ...(pixels && shared.includes(request)
          ? { pixels }
          : { image: imageFor(request), isDeep, isTransparent }),
      }));
    },
  };
}

/**
 * Builds a `Picture` whose pixels come from `read`, for a file that needs correcting at full size
 * before the resize.
 */
export function pixelsPicture(
  header: Header,
  bytesPerPixel: number,
  read: () => Promise<{ pixels: Pixels; colour?: Colour }>,
): Picture {
  const { width, height, hasAlpha, isGrey, exif, xmp, iptc, colour, orientation } = header;
  const { size, squared } = shapeOf(header);
  return {
    ...{ ...size, frames: 1, hasAlpha, isGrey, exif, xmp, iptc },
    cost: () => ({
      memory: width * height * bytesPerPixel,
      seconds: 4 * width * height * SECONDS_PER_PIXEL,
    }),
    async decode(requests) {
      const decoded = { colour, orientation, squared, ...(await read()) };
      return requests.map(() => decoded);
    },
  };
}
