/** Pictures that sharp decodes. */
import { isSrgb } from "../colour/icc.ts";
import { rawInput, toPixels } from "../pixels.ts";
import { type Sharp, type SharpOptions, sharp } from "../sharp.ts";
import type { Opener, Picture, Request } from "./picture.ts";

/** Above this, holding the whole frame for several sizes costs more than decoding it again. */
const MAX_SHARED_PIXELS = 40e6;
const SECONDS_PER_PIXEL = 50e-9;

export function sharpInput(input: Buffer | string, request: Request, options: SharpOptions): Sharp {
  // The pixel limit has been checked by now, with a message of our own.
  const { animated, decode } = request;
  const image = sharp(input, { autoOrient: true, limitInputPixels: false, animated, ...options });
  // sharp has no switch for shrink-on-load, but any gamma turns it off, and 1 changes no pixel.
  return decode === "full" ? image.gamma(1) : image;
}

export const open: Opener = async (file, { format }) =>
  openWithSharp(file.fitsInMemory ? await file.whole() : file.path, format);

export async function openWithSharp(input: Buffer | string, kind: string): Promise<Picture> {
  const failOn = kind === "jpeg" ? "warning" : "error";
  const header = await sharp(input, { limitInputPixels: false, failOn }).metadata();
  const { hasAlpha, exif, xmp, icc, channels } = header;
  const pixels = header.width * header.height;
  const frames = kind === "gif" || kind === "webp" ? (header.pages ?? 1) : 1;
  const isPlainRgb = header.space === "srgb" && header.depth === "uchar" && channels >= 3;
  const streams = (kind === "png" || kind === "tiff" || kind === "jpeg") && !header.isProgressive;

  // Resizing these from their raw pixels gives the same bytes as resizing them from the file.
  const canShare =
    isPlainRgb &&
    (header.orientation ?? 1) === 1 &&
    pixels <= MAX_SHARED_PIXELS &&
    ["png", "tiff", "avif"].includes(kind);
  const sharing = (requests: Request[]): Request[] => {
    const able = requests.filter(
      (request) => canShare && !request.animated && !request.keepsMetadata,
    );
    return able.length > 1 ? able : [];
  };

  return {
    ...header.autoOrient,
    frames,
    hasAlpha,
    isGrey: channels < 3,
    isVector: kind === "svg",
    exif,
    xmp,
    cost(requests) {
      if (kind === "svg") return { memory: 0, seconds: Number.POSITIVE_INFINITY };
      const passes = requests.reduce((sum, { animated }) => sum + (animated ? frames : 1), 0);
      const sampleBytes = header.depth === "uchar" ? 1 : 4;
      // A streamed picture holds some rows; a TIFF's strip or tile can be the whole frame.
      const isHeld = !streams || kind === "tiff" || sharing(requests).length > 0;
      const held = isHeld ? pixels * 2 : header.width * Math.min(header.height, 1024);
      return {
        memory: held * channels * sampleBytes,
        seconds: pixels * passes * SECONDS_PER_PIXEL,
      };
    },
    async decode(requests) {
      const ignoreIcc = isPlainRgb && icc !== undefined && (await isSrgb(icc));
      const inputFor = (request: Request): Sharp =>
        sharpInput(input, kind === "svg" ? { ...request, decode: "reduced" } : request, {
          failOn,
          ignoreIcc,
        });
      const shared = sharing(requests);
      const frame = shared.length > 0 ? await toPixels(inputFor(shared[0])) : undefined;
      return requests.map((request) => ({
        image: frame && shared.includes(request) ? rawInput(frame) : inputFor(request),
      }));
    },
  };
}
