/** Opens a TIFF: finds its main picture, and chooses between sharp and ImageMagick to decode it. */
import { iccColour } from "../../colour/step.ts";
import { type Directory, firstDirectory, orientationOf, TAG } from "../../containers/tiff.ts";
import { metadataOfTiff } from "../../metadata/exif.ts";
import type { SharpOptions } from "../../sharp.ts";
import { checkedFirst, truncated, unsupported } from "../damage.ts";
import { fallBack } from "../fallback.ts";
import type { Opener } from "../picture.ts";
import { type Header, inputOf, inspect, pixelsPicture, sharpPicture } from "../sharp.ts";
import { readSamples, type TiffSamples } from "./samples.ts";
import { checkStrips, stripsOf } from "./strips.ts";

/** The bits of the NewSubfileType tag that mark a reduced copy or a mask. */
const IS_AUXILIARY = 1 | 4;
/** The largest number that TIFF's PageNumber tag can hold. */
const MAX_PAGES = 65535;
/**
 * Tags that identify a file as written by Photoshop or by a GeoTIFF program. These programs can be
 * trusted to state whether an extra channel is alpha.
 */
const TAGS_OF_EXACT_WRITERS = [TAG.photoshop, 34735];

/**
 * The compressions that sharp reads: none, the three fax codings, LZW, JPEG, Deflate, PackBits and
 * WebP.
 */
const SHARP_COMPRESSIONS = [1, 2, 3, 4, 5, 7, 8, 32773, 32946, 50001];
const COMPRESSIONS: Record<number, string> = {
  6: "old-style JPEG",
  32809: "ThunderScan",
  33003: "JPEG 2000",
  33005: "JPEG 2000",
  34661: "JBIG",
  34676: "LogLuv",
  34712: "JPEG 2000",
  34887: "LERC",
  34925: "LZMA",
  50000: "Zstandard (zstd)",
  50002: "JPEG XL",
  52546: "JPEG XL",
};
/**
 * The colour model for each value of the PhotometricInterpretation tag. sharp loads a palette,
 * YCbCr and LogLuv as RGB.
 */
const MODELS: Partial<Record<number, TiffSamples["model"]>> = {
  0: "grey",
  1: "grey",
  2: "rgb",
  3: "rgb",
  5: "cmyk",
  6: "rgb",
  8: "lab",
  32844: "grey",
  32845: "rgb",
};
const [PALETTE, YCBCR] = [3, 6];
const JPEG = 7;
const COLOUR_CHANNELS = { grey: 1, rgb: 3, lab: 3, cmyk: 4 };

const isMain = (page: Directory): boolean => !((page.number(TAG.subfileType) ?? 0) & IS_AUXILIARY);

/**
 * Counts the pages, leaving out previews and masks. A damaged file's directories can form a loop,
 * so counting stops at a directory that was seen before. Each directory is identified by the offset
 * of its width field.
 */
function countPages(first: Directory): number {
  const seen = new Set<number>();
  let pages = 0;
  for (let page: Directory | undefined = first; page && seen.size < MAX_PAGES; page = page.next) {
    const place = page.fields.get(TAG.width)?.offset;
    if (place === undefined || seen.has(place)) break;
    seen.add(place);
    pages += Number(isMain(page));
  }
  return Math.max(1, pages);
}

/**
 * Finds the full-size picture. Some programs put a preview first, and the picture in a later
 * directory or a sub-directory.
 */
function mainPage(first: Directory): { page: Directory; options: SharpOptions } {
  if (isMain(first)) return { page: first, options: {} };
  const candidates = [
    ...first.children(TAG.subIfds).map((page, subifd) => ({ page, options: { tiff: { subifd } } })),
    ...first.chain().map((page, index) => ({ page, options: { page: index } })),
  ];
  return candidates.find(({ page }) => isMain(page)) ?? { page: first, options: {} };
}

/**
 * Returns which of the extra channels is alpha, or undefined if none is. Extra channels can also be
 * masks, spot colours or infrared. Many programs write alpha without labelling it, so a single
 * unlabelled channel counts as alpha, unless the file comes from a program that is known to label
 * channels correctly.
 */
function alphaAmong(page: Directory, extras: number): number | undefined {
  const index = page
    .numbers(TAG.extraSamples, extras)
    .findIndex((kind) => kind === 1 || kind === 2);
  if (index >= 0) return index;
  const isExact = page.has(TAG.extraSamples) && TAGS_OF_EXACT_WRITERS.some((tag) => page.has(tag));
  return extras === 1 && !isExact ? 0 : undefined;
}

/**
 * Names the feature of this page that sharp cannot read, or returns undefined if sharp can read it.
 */
function missingFeature(page: Directory, photometric: number, bits: number): string | undefined {
  const compression = page.number(TAG.compression) ?? 1;
  if (!SHARP_COMPRESSIONS.includes(compression))
    return `${COMPRESSIONS[compression] ?? `type ${compression}`} compression in TIFF`;
  if (photometric === YCBCR && compression !== JPEG) return "YCbCr in TIFF";
  const isOneChannel = (page.number(TAG.samplesPerPixel) ?? 1) === 1;
  const isReadable = [8, 16, 32].includes(bits) || (isOneChannel && [1, 2, 4].includes(bits));
  return isReadable ? undefined : `${bits}-bit samples in TIFF`;
}

function describe(
  first: Directory,
  page: Directory,
  options: SharpOptions,
): { header: Header; samples: TiffSamples; channels: number; isPlain: boolean; missing?: string } {
  const channels = page.number(TAG.samplesPerPixel) ?? 1;
  const photometric = page.number(TAG.photometric) ?? (channels < 3 ? 1 : 2);
  const model = MODELS[photometric];
  // Refuse other colour models, and also 24-bit floats (below). Falling back to ImageMagick would
  // not help, because it also draws them in the wrong colours.
  if (!model) throw unsupported(`TIFF colour model ${photometric}, not RGB, grey, CMYK or CIELAB`);
  const bits = page.number(TAG.bitsPerSample) ?? 1;
  const extras = Math.max(0, channels - (photometric === PALETTE ? 1 : COLOUR_CHANNELS[model]));
  const alpha = alphaAmong(page, extras);
  const format =
    ({ 2: "signed", 3: "float" } as const)[page.number(TAG.sampleFormat) ?? 1] ?? "unsigned";
  if (format === "float" && bits === 24) throw unsupported("24-bit floats in TIFF");
  const profile = model === "cmyk" ? undefined : page.bytes(TAG.icc);
  const header: Header = {
    width: page.number(TAG.width) ?? 0,
    height: page.number(TAG.height) ?? 0,
    hasAlpha: alpha !== undefined,
    isGrey: model === "grey",
    isDeep: bits > 8,
    orientation: orientationOf(page),
    pixelAspect: (page.number(TAG.yResolution) ?? 0) / (page.number(TAG.xResolution) ?? 0),
    colour: model === "lab" ? { kind: "lab" } : iccColour(profile),
    ...metadataOfTiff(first),
    options: { ...options, ignoreIcc: model !== "cmyk" },
  };
  const isPlain =
    format === "unsigned" && bits <= 16 && model !== "lab" && extras === Number(header.hasAlpha);
  const missing = missingFeature(page, photometric, bits);
  return {
    header,
    samples: { bits, format, model, alpha, isInverted: photometric === 0 },
    channels,
    isPlain,
    missing,
  };
}

export const open: Opener = async (file, opening) => {
  const input = await inputOf(file);
  const { header, samples, channels, isPlain, missing, strips, details } = inspect(
    input,
    file.size,
    (read) => {
      const first = firstDirectory(read);
      // Most programs write the directory last, so a missing one means that the file was cut short.
      if (!first?.number(TAG.width)) throw truncated();
      const { page, options } = mainPage(first);
      const details = { pages: countPages(first) };
      return { details, strips: stripsOf(page, file.size), ...describe(first, page, options) };
    },
  );
  const { options = {}, exif, xmp, iptc } = header;
  if (missing) {
    const picture = await fallBack(file, { ...opening, page: options.page }, missing);
    return picture && { ...picture, exif, xmp, iptc, details };
  }
  const picture = isPlain
    ? sharpPicture(input, header)
    : pixelsPicture(header, 8 * channels + 8, () =>
        readSamples(input, options, samples, header.colour),
      );
  const checked =
    typeof input === "string" ? picture : checkedFirst(picture, () => checkStrips(strips, input));
  return { ...checked, details };
};
