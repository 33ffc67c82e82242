import { firstTags, TAG } from "./tiff.ts";

export type SharpKind = "png" | "webp" | "gif" | "tiff" | "avif" | "svg";
export type MagickKind = "heic" | "bmp" | "ico" | "psd" | "jxl" | "jp2" | "j2k" | "tga";
export type Kind = "jpeg" | "raw" | SharpKind | MagickKind;

/** Each is matched at the start of the file, read as Latin-1. */
const SIGNATURES: [Kind, ...string[]][] = [
  ["jpeg", "\xff\xd8\xff"],
  ["png", "\x89PNG"],
  ["gif", "GIF87a", "GIF89a"],
  [
    "raw",
    "FUJIFILMCCD-RAW",
    "IIRO",
    "IIRS",
    "MMOR",
    "IIU\0",
    "FOVb",
    "\0MRM",
    "II\x1a\0\0\0HEAPCCDR",
  ],
  ["tiff", "II*\0", "MM\0*", "II+\0", "MM\0+"],
  ["psd", "8BPS"],
  ["jxl", "\xff\x0a", "\0\0\0\x0cJXL "],
  ["jp2", "\0\0\0\x0cjP  "],
  ["j2k", "\xff\x4f\xff\x51"],
];
/** An SVG's root element can follow a long licence comment. */
const SVG_HEAD_BYTES = 16384;

/** What a file holds, whatever it is called. */
export function sniff(bytes: Buffer): Kind | undefined {
  const head = bytes.toString("latin1", 0, 64);
  const kind = SIGNATURES.find(([, ...starts]) =>
    starts.some((start) => head.startsWith(start)),
  )?.[0];
  if (kind === "tiff" && isRawTiff(bytes, head)) return "raw";
  if (kind) return kind;
  if (head.startsWith("RIFF") && head.startsWith("WEBP", 8)) return "webp";
  if (head.startsWith("ftyp", 4)) return brandKind(head.slice(8, bytes.readUInt32BE(0)));
  if (head.startsWith("BM") && head.startsWith("\0\0\0", 15)) return "bmp";
  if (head.startsWith("\0\0\x01\0") && bytes[4] > 0) return "ico";
  if (head.startsWith("\x1f\x8b") || isSvg(bytes)) return "svg";
  return isTga(bytes) ? "tga" : undefined;
}

/** A RAW file's first picture is a small preview, which libvips would take for the photo. */
function isRawTiff(bytes: Buffer, head: string): boolean {
  const tags = firstTags(bytes);
  const startsWithPreview = tags.get(TAG.subfileType) === 1 && tags.has(TAG.subIfds);
  return head.startsWith("CR\x02", 8) || tags.has(TAG.dngVersion) || startsWithPreview;
}

function brandKind(brands: string): Kind | undefined {
  if (brands.startsWith("crx ")) return "raw";
  if (/avi[fs]/.test(brands)) return "avif";
  return /hei[cxms]|hev[cx]|mif1|msf1/.test(brands) ? "heic" : undefined;
}

function isSvg(bytes: Buffer): boolean {
  const text = bytes.toString("utf8", 0, SVG_HEAD_BYTES).trimStart();
  return text.startsWith("<") && /<(\w+:)?svg[\s>]/.test(text) && !isHtml(bytes);
}

export const isHtml = (bytes: Buffer): boolean =>
  /<(!doctype html|html|head|body)[\s>]/i.test(bytes.toString("latin1", 0, 1024).split("<svg")[0]);

/** TGA has no signature, so this checks that its header's fields are possible. */
function isTga(bytes: Buffer): boolean {
  const [, colourMap, type] = bytes;
  const depthFits = [8, 15, 16, 24, 32].includes(bytes[16]);
  return bytes.length > 18 && colourMap <= 1 && [1, 2, 3, 9, 10, 11].includes(type) && depthFits;
}
