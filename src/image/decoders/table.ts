/** Every format that can be read. This file loads no codec, so planning may use it. */
import { extensionOf } from "../../basics/paths.ts";
import { versionOf } from "../../basics/version.ts";
import type { Opener } from "./picture.ts";
import { isRaw, RAW_EXTENSIONS } from "./raw/sniff.ts";
import { brandsOf, isTga, startsWith } from "./signatures.ts";
import { isSvg } from "./svg/sniff.ts";
import { demuxerOf } from "./video/sniff.ts";

export interface Decoder {
  name: string;
  /** Which files are picked up, and what they are named. Their content chooses the decoder. */
  extensions: string[];
  /** `head` is at least the first 64 kB. The extension is in lower case. */
  sniff(head: Buffer, extension: string): boolean;
  load(): Promise<{ open: Opener }>;
  /** `process` where not even the header is safe to read on a thread. */
  runsIn: "thread" | "process";
  /** A change to this makes its own outputs stale, and no others. */
  version: string;
  /** Often transparent or flat, which JPEG would spoil. */
  isOftenGraphic?: boolean;
  /** Its files are mostly bytes that a thumbnail does not need. */
  readsParts?: boolean;
}

const words = (list: string): string[] => list.split(" ");
const MAGICK = `magick ${versionOf("@imagemagick/magick-wasm")}`;

const onThread = { runsIn: "thread", version: "2" } as const;
const byMagick = {
  load: () => import("./magick.ts"),
  runsIn: "process",
  version: `1 ${MAGICK}`,
} as const;

/** The first row that knows a file's content reads it. */
const DECODERS: Decoder[] = [
  {
    name: "jpeg",
    extensions: words("jpg jpeg jpe jfif"),
    sniff: startsWith("\xff\xd8\xff"),
    load: () => import("./jpeg/open.ts"),
    runsIn: "thread",
    version: "1",
  },
  {
    name: "png",
    extensions: ["png"],
    sniff: startsWith("\x89PNG"),
    load: () => import("./png/open.ts"),
    ...onThread,
  },
  {
    name: "gif",
    extensions: ["gif"],
    sniff: startsWith("GIF87a", "GIF89a"),
    load: () => import("./gif.ts"),
    ...onThread,
  },
  {
    name: "webp",
    extensions: ["webp"],
    sniff: (head) => /^RIFF....WEBP/s.test(head.toString("latin1", 0, 12)),
    load: () => import("./webp.ts"),
    ...onThread,
  },
  {
    name: "raw",
    extensions: RAW_EXTENSIONS,
    sniff: isRaw,
    load: () => import("./raw/open.ts"),
    runsIn: "thread",
    version: `1 ${MAGICK}`,
    readsParts: true,
  },
  {
    name: "tiff",
    extensions: words("tif tiff"),
    sniff: startsWith("II*\0", "MM\0*", "II+\0", "MM\0+"),
    load: () => import("./tiff/open.ts"),
    ...onThread,
  },
  {
    name: "avif",
    extensions: ["avif"],
    sniff: (head) => /avi[fs]/.test(brandsOf(head)),
    load: () => import("./avif.ts"),
    ...onThread,
  },
  {
    name: "heic",
    extensions: words("heic heif hif"),
    sniff: (head) => /hei[cxms]|hev[cx]|mif1|msf1/.test(brandsOf(head)),
    load: () => import("./heif/open.ts"),
    runsIn: "thread",
    version: `2 ${MAGICK}`,
  },
  {
    name: "video",
    extensions: words("mov mp4 m4v mkv webm avi"),
    sniff: (head) => demuxerOf(head) !== undefined,
    load: () => import("./video/open.ts"),
    runsIn: "thread",
    version: "1",
    readsParts: true,
  },
  {
    name: "psd",
    extensions: ["psd"],
    sniff: startsWith("8BPS"),
    isOftenGraphic: true,
    ...byMagick,
  },
  {
    name: "jxl",
    extensions: ["jxl"],
    sniff: startsWith("\xff\x0a", "\0\0\0\x0cJXL "),
    ...byMagick,
  },
  {
    name: "jp2",
    extensions: words("jp2 jpf jpx"),
    sniff: startsWith("\0\0\0\x0cjP  "),
    ...byMagick,
  },
  { name: "j2k", extensions: ["j2k"], sniff: startsWith("\xff\x4f\xff\x51"), ...byMagick },
  {
    name: "bmp",
    extensions: ["bmp"],
    sniff: (head) => /^BM.{13}\0{3}/s.test(head.toString("latin1", 0, 18)),
    isOftenGraphic: true,
    ...byMagick,
  },
  {
    name: "ico",
    extensions: ["ico"],
    sniff: (head) => startsWith("\0\0\x01\0")(head) && head[4] > 0,
    isOftenGraphic: true,
    ...byMagick,
  },
  {
    name: "svg",
    extensions: words("svg svgz"),
    sniff: isSvg,
    load: () => import("./svg/open.ts"),
    runsIn: "process",
    version: "1",
    isOftenGraphic: true,
  },
  { name: "tga", extensions: ["tga"], sniff: isTga, ...byMagick },
];

const BY_EXTENSION = new Map(
  DECODERS.flatMap((decoder) => decoder.extensions.map((extension) => [extension, decoder])),
);

export const ALL_EXTENSIONS: string[] = [...BY_EXTENSION.keys()];

export const decoderByExtension = (extension: string): Decoder | undefined =>
  BY_EXTENSION.get(extension.toLowerCase());

export const decoderByName = (path: string): Decoder | undefined =>
  BY_EXTENSION.get(extensionOf(path));

export const isVideoName = (path: string): boolean => decoderByName(path)?.name === "video";

/** Whether it is named as a still picture. */
export const isImageName = (path: string): boolean =>
  (decoderByName(path)?.name ?? "video") !== "video";

/** What a file holds, whatever it is called. */
export const decoderByContent = (head: Buffer, path: string): Decoder | undefined =>
  DECODERS.find(({ sniff }) => sniff(head, extensionOf(path)));

export const labelOf = ({ name, version }: Decoder): string => `${name} ${version}`;

/** Outputs that were made by any other decoder are stale. */
export const CURRENT_DECODERS: ReadonlySet<string> = new Set(DECODERS.map(labelOf));
