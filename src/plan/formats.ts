/** The formats that thumbs can write. input-formats.ts lists those that it can read. */
export const FORMATS = ["jpeg", "png", "webp", "avif", "gif"] as const;
/** A format that thumbs can write. */
export type Format = (typeof FORMATS)[number];

/** The format of an output file. It is `svg` only for the copy that `svg: "keep"` makes. */
export type OutputFormat = Format | "svg";

/** The formats that have a quality setting. */
export const LOSSY_FORMATS = ["jpeg", "webp", "avif"] as const;
export type LossyFormat = (typeof LOSSY_FORMATS)[number];

export const EFFORTS = ["fast", "normal", "best"] as const;
export type Effort = (typeof EFFORTS)[number];

export const FITS = ["inside", "cover", "contain", "outside"] as const;
export const METADATA_LEVELS = ["none", "copyright", "details", "all"] as const;
export const DECODES = ["preview", "reduced", "full"] as const;

export const GAMUTS = ["srgb", "p3"] as const;

/** At this quality or above, a JPEG keeps its colour at full resolution (4:4:4). */
export const FULL_CHROMA_QUALITY = 90;

/** The longest side that each format can store. */
export const LONGEST_SIDE: Record<Format, number> = {
  jpeg: 65500,
  png: 10_000_000,
  webp: 16383,
  avif: 16384,
  gif: 65535,
};
