export const FORMATS = ["jpeg", "png", "webp", "avif", "gif"] as const;
export type Format = (typeof FORMATS)[number];

/** The longest side that each format can store. */
export const LONGEST_SIDE: Record<Format, number> = {
  jpeg: 65500,
  png: 10_000_000,
  webp: 16383,
  avif: 16384,
  gif: 65535,
};

const words = (list: string): string[] => list.split(" ");

/** Extensions that an output can keep, and the format they stand for. */
const WRITABLE = new Map<string, Format>([
  ...words("jpg jpeg jpe jfif").map((extension) => [extension, "jpeg"] as const),
  ...FORMATS.map((format) => [format, format] as const),
]);
/** Often transparent or flat, which JPEG would spoil. */
const BECOME_PNG = new Set(words("svg svgz bmp ico psd"));
const BECOME_JPEG = new Set(words("tif tiff heic heif hif jxl jp2 j2k jpf jpx tga"));
const CAMERA_RAW = new Set(
  words(
    "3fr arw cr2 cr3 crw dcr dng erf fff iiq k25 kdc mef mos mrw nef nrw orf pef raf raw rw2 rwl sr2 srf srw x3f",
  ),
);

/** Splits the last part of a path at its last dot. */
export function splitName(path: string): { dir: string; name: string; extension: string } {
  const slash = path.lastIndexOf("/");
  const dot = path.lastIndexOf(".");
  const end = dot > slash + 1 ? dot : path.length;
  return {
    dir: path.slice(0, Math.max(slash, 0)),
    name: path.slice(slash + 1, end),
    extension: path.slice(end + 1),
  };
}

const extensionOf = (path: string): string => splitName(path).extension.toLowerCase();

export const formatOfExtension = (extension: string): Format | undefined =>
  WRITABLE.get(extension.toLowerCase());

export function isImageName(path: string): boolean {
  const extension = extensionOf(path);
  return WRITABLE.has(extension) || BECOME_PNG.has(extension) || BECOME_JPEG.has(extension);
}

/** By name alone, so also for a download, which has none. */
export const mayBeJpeg = (path: string): boolean =>
  !isImageName(path) || formatOfExtension(extensionOf(path)) === "jpeg";

export const isRawName = (path: string): boolean => CAMERA_RAW.has(extensionOf(path));

export const RAW_REASON = "camera RAW is not supported; export it as JPEG or TIFF";

/** The format and extension of an output, for a source with this extension. */
export function outputType(
  extension: string,
  wanted: Format | "auto",
): { format: Format; extension: string } {
  const own = formatOfExtension(extension);
  if (wanted === "auto" && own) return { format: own, extension };
  const fallback = BECOME_PNG.has(extension.toLowerCase()) ? "png" : "jpeg";
  const format = wanted === "auto" ? fallback : wanted;
  return { format, extension: format === "jpeg" ? "jpg" : format };
}
