/** The formats that can be written. Those that can be read are in the decoder table. */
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
