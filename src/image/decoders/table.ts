/**
 * Maps each input format to its decoder. This file loads no codec, so the main thread may import
 * it.
 */
import { extensionOf } from "../../basics/paths.ts";
import { INPUT_FORMATS, type InputFormatName } from "../../plan/input-formats.ts";
import type { Opener } from "./picture.ts";
import { isRaw } from "./raw/sniff.ts";
import { brandsOf, isTga, startsWith } from "./signatures.ts";
import { isSvg } from "./svg/sniff.ts";
import { demuxerOf } from "./video/sniff.ts";

export { isClip } from "./video/sniff.ts";

export interface Decoder {
  name: InputFormatName;
  /**
   * Whether a file has this format. `head` holds at least its first 64 kB, and `extension` is in
   * lower case.
   */
  sniff(head: Buffer, extension: string): boolean;
  load(): Promise<{ open: Opener }>;
  /**
   * Whether the file may only be opened in a child process, because even reading its header can
   * hang or crash.
   */
  needsProcess?: boolean;
}

const CLIP_EXTENSIONS = [
  ...INPUT_FORMATS.video.extensions,
  ...INPUT_FORMATS.video.ambiguousExtensions,
];

const byMagick = { load: () => import("./magick.ts"), needsProcess: true };

/**
 * The decoder for each format. They are tried in this order, and the first whose `sniff` matches
 * reads the file. MPO has no entry, because an MPO file begins with a plain JPEG.
 */
const ROWS: Record<Exclude<InputFormatName, "mpo">, Omit<Decoder, "name">> = {
  jpeg: { sniff: startsWith("\xff\xd8\xff"), load: () => import("./jpeg/open.ts") },
  png: { sniff: startsWith("\x89PNG"), load: () => import("./png/open.ts") },
  gif: { sniff: startsWith("GIF87a", "GIF89a"), load: () => import("./gif.ts") },
  webp: {
    sniff: (head) => /^RIFF....WEBP/s.test(head.toString("latin1", 0, 12)),
    load: () => import("./webp.ts"),
  },
  raw: { sniff: isRaw, load: () => import("./raw/open.ts") },
  tiff: {
    sniff: startsWith("II*\0", "MM\0*", "II+\0", "MM\0+"),
    load: () => import("./tiff/open.ts"),
  },
  avif: { sniff: (head) => /avi[fs]/.test(brandsOf(head)), load: () => import("./avif.ts") },
  heic: {
    sniff: (head) => /hei[cxms]|hev[cx]|mif1|msf1/.test(brandsOf(head)),
    load: () => import("./heif/open.ts"),
  },
  video: {
    sniff: (head, extension) => demuxerOf(head, CLIP_EXTENSIONS.includes(extension)) !== undefined,
    load: () => import("./video/open.ts"),
  },
  psd: { sniff: startsWith("8BPS"), ...byMagick },
  jxl: { sniff: startsWith("\xff\x0a", "\0\0\0\x0cJXL "), ...byMagick },
  jp2: { sniff: startsWith("\0\0\0\x0cjP  "), ...byMagick },
  j2k: { sniff: startsWith("\xff\x4f\xff\x51"), ...byMagick },
  bmp: { sniff: (head) => /^BM.{13}\0{3}/s.test(head.toString("latin1", 0, 18)), ...byMagick },
  ico: { sniff: (head) => startsWith("\0\0\x01\0")(head) && head[4] > 0, ...byMagick },
  svg: { sniff: isSvg, load: () => import("./svg/open.ts"), needsProcess: true },
  pdf: {
    // Search the first 1 kB for the signature. Mail programs and printers sometimes add text before
    // it, and PDF viewers accept such files.
    sniff: (head) => head.subarray(0, 1024).includes("%PDF-"),
    load: () => import("./pdf/open.ts"),
    needsProcess: true,
  },
  tga: { sniff: isTga, ...byMagick },
};

const DECODERS = Object.entries(ROWS).map(([name, row]) => ({ name, ...row }) as Decoder);

/** Returns the decoder for a file's content, even if its extension is wrong. */
export const decoderByContent = (head: Buffer, path: string): Decoder | undefined =>
  DECODERS.find(({ sniff }) => sniff(head, extensionOf(path)));
