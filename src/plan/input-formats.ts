/** The formats that can be read. `image/decoders/table.ts` must have a decoder for each. */
import { extensionOf } from "../basics/paths.ts";
import { versionOf } from "../basics/version.ts";

export type Kind = "picture" | "video" | "document";

export interface InputFormat {
  name: InputFormatName;
  kind: Kind;
  /**
   * A file with one of these extensions is accepted as a source. The extension does not choose the
   * decoder, which is chosen by the file's content.
   */
  extensions: string[];
  /**
   * Extensions that other kinds of file use too. Such a file is taken only if its content has this
   * format.
   */
  ambiguousExtensions: string[];
  /** The decoder's version. A change to it makes this format's outputs stale, and no others. */
  version: string;
  /**
   * Set this for a format that often holds transparency or flat colour. `--format auto` then
   * converts such a source to PNG instead of JPEG.
   */
  isOftenGraphic?: boolean;
  /**
   * Set this if a thumbnail needs only a small part of a file in this format. Such a file is then
   * not read whole.
   */
  readsParts?: boolean;
}

type FormatRow = Omit<InputFormat, "name" | "kind" | "extensions" | "ambiguousExtensions"> & {
  extensions: string;
  ambiguousExtensions?: string;
  kind?: Kind;
};

const MAGICK = `magick ${versionOf("@imagemagick/magick-wasm")}`;

const ROWS = {
  jpeg: { extensions: "jpg jpeg jpe jfif", version: "1" },
  // An MPO holds several JPEGs. It has a row of its own so that its outputs are named .jpg and not
  // .mpo.
  mpo: { extensions: "mpo", version: "1" },
  png: { extensions: "png apng", version: "3" },
  gif: { extensions: "gif", version: "3" },
  webp: { extensions: "webp", version: "3" },
  raw: {
    extensions:
      "3fr arw cr2 cr3 crw dcr dng erf fff iiq k25 kdc mef mos mrw nef nrw orf pef raf raw rw2 rwl sr2 srf srw x3f",
    version: `2 ${MAGICK}`,
    readsParts: true,
  },
  tiff: { extensions: "tif tiff", version: "3" },
  avif: { extensions: "avif", version: "3" },
  heic: { extensions: "heic heif hif", version: `3 ${MAGICK}` },
  video: {
    extensions: "mov mp4 m4v mkv webm avi 3gp 3g2 m2ts m2t tod mpg mpeg vob wmv asf flv",
    // These are also the extensions of TypeScript files and of Go's module file.
    ambiguousExtensions: "ts mts mod",
    version: "3",
    kind: "video",
    readsParts: true,
  },
  psd: { extensions: "psd", version: `2 ${MAGICK}`, isOftenGraphic: true },
  jxl: { extensions: "jxl", version: `2 ${MAGICK}` },
  jp2: { extensions: "jp2 jpf jpx", version: `2 ${MAGICK}` },
  j2k: { extensions: "j2k", version: `2 ${MAGICK}` },
  bmp: { extensions: "bmp", version: `2 ${MAGICK}`, isOftenGraphic: true },
  ico: { extensions: "ico", version: `2 ${MAGICK}`, isOftenGraphic: true },
  svg: { extensions: "svg svgz", version: "2", isOftenGraphic: true },
  pdf: {
    extensions: "pdf",
    version: `2 pdfium ${versionOf("@embedpdf/pdfium")}`,
    kind: "document",
    readsParts: true,
  },
  tga: { extensions: "tga", version: `2 ${MAGICK}` },
} satisfies Record<string, FormatRow>;

export type InputFormatName = keyof typeof ROWS;

export const INPUT_FORMATS = Object.fromEntries(
  Object.entries<FormatRow>(ROWS).map(([name, row]) => [
    name,
    {
      name,
      kind: "picture",
      ...row,
      extensions: row.extensions.split(" "),
      ambiguousExtensions: row.ambiguousExtensions?.split(" ") ?? [],
    },
  ]),
) as Record<InputFormatName, InputFormat>;

const indexBy = (list: "extensions" | "ambiguousExtensions"): Map<string, InputFormat> =>
  new Map(
    Object.values(INPUT_FORMATS).flatMap((format) =>
      format[list].map((extension) => [extension, format]),
    ),
  );

const BY_EXTENSION = indexBy("extensions");
const BY_AMBIGUOUS_EXTENSION = indexBy("ambiguousExtensions");

export const ALL_EXTENSIONS: string[] = [...BY_EXTENSION.keys()];

export const formatByExtension = (extension: string): InputFormat | undefined =>
  BY_EXTENSION.get(extension.toLowerCase());

export const formatByName = (path: string): InputFormat | undefined =>
  BY_EXTENSION.get(extensionOf(path));

/**
 * Returns the format that a file with an ambiguous extension, such as .ts, might have. The caller
 * checks its content.
 */
export const possibleFormatByName = (path: string): InputFormat | undefined =>
  BY_AMBIGUOUS_EXTENSION.get(extensionOf(path));

export const kindByName = (path: string): Kind | undefined => formatByName(path)?.kind;

export const isPictureName = (path: string): boolean => kindByName(path) === "picture";

/**
 * Returns the decoder's name and version as one string. The journal (the record of earlier runs)
 * stores this string for each output.
 */
export const decoderLabel = (name: InputFormatName): string =>
  `${name} ${INPUT_FORMATS[name].version}`;

/**
 * The name and version of every decoder in this release. An output is rendered again if the decoder
 * that was recorded for it is not in this set.
 */
export const CURRENT_DECODERS: ReadonlySet<string> = new Set(
  Object.values(INPUT_FORMATS).map(({ name }) => decoderLabel(name)),
);
