/**
 * Reads a PNG's size, colour space and metadata from its chunks, by the third edition of the PNG
 * specification.
 */

import { inflateSync } from "node:zlib";
import { attempt } from "../../../basics/files.ts";
import { describes } from "../../colour/icc.ts";
import { BT709 } from "../../colour/space.ts";
import type { Colour } from "../../colour/step.ts";
import type { Chunk } from "../../containers/png.ts";
import { orientationOf } from "../../containers/tiff.ts";
import { toIso } from "../../metadata/capture-time.ts";
import { corrupt } from "../damage.ts";
import type { Header } from "../sharp.ts";

const MAX_INFLATED_BYTES = 16 << 20;
/** Flags in the colour type of the IHDR chunk. */
const [HAS_COLOUR, HAS_ALPHA] = [2, 4];
const UNSPECIFIED = 2;

/**
 * Decompresses a chunk's metadata. Returns undefined if the data is damaged, since bad metadata
 * should not make the picture fail.
 */
function inflated(bytes: Buffer): Buffer | undefined {
  return attempt(() => inflateSync(bytes, { maxOutputLength: MAX_INFLATED_BYTES }));
}

const find = (chunks: Chunk[], type: string, minLength = 0): Buffer | undefined =>
  chunks.find((chunk) => chunk.type === type && chunk.data.length >= minLength)?.data;

/**
 * Returns the colour space from the first of these chunks that states one: cICP, iCCP, sRGB, and
 * then cHRM with gAMA.
 */
function colourOf(chunks: Chunk[], isGrey: boolean): Colour | undefined {
  const cicp = find(chunks, "cICP", 4);
  if (cicp && (cicp[0] !== UNSPECIFIED || cicp[1] !== UNSPECIFIED))
    return { kind: "cicp", primaries: cicp[0], transfer: cicp[1], isLimitedRange: cicp[3] === 0 };
  const iccp = find(chunks, "iCCP");
  const profile = iccp && inflated(iccp.subarray(iccp.indexOf(0) + 2));
  if (profile && describes(profile, isGrey)) return { kind: "icc", profile };
  if (find(chunks, "sRGB")) return undefined;

  const chrm = find(chunks, "cHRM", 32);
  // cHRM lists the white point first, and `Colour` lists it last.
  const stated = chrm && [8, 12, 16, 20, 24, 28, 0, 4].map((at) => chrm.readUInt32BE(at) / 1e5);
  const isOwn = stated?.some((value, at) => Math.abs(value - BT709[at]) > 0.005);
  const gamma = 1e5 / (find(chunks, "gAMA", 4)?.readUInt32BE() ?? 0);
  const hasGamma = gamma > 0.1 && gamma < 10;
  // Treat a gamma of 2.2 with sRGB's primaries as plain sRGB, because that is what programs mean
  // when they write those values.
  if (!isOwn && (!hasGamma || Math.abs(gamma - 2.2) < 0.05)) return undefined;
  return {
    kind: "primaries",
    chromaticities: isOwn ? stated : undefined,
    gamma: hasGamma ? gamma : undefined,
  };
}

function textOf(chunks: Chunk[], keyword: string): Buffer | undefined {
  const start = keyword.length + 1;
  const chunk = chunks.find(
    ({ type, data }) => type.endsWith("Xt") && data.toString("latin1", 0, start) === `${keyword}\0`,
  );
  if (!chunk || chunk.type === "tEXt") return chunk?.data.subarray(start);
  const { type, data } = chunk;
  if (type === "zTXt") return inflated(data.subarray(start + 1));
  // In an iTXt chunk, the text follows two flag bytes, a language tag and a translated keyword.
  const text = data.subarray(data.indexOf(0, data.indexOf(0, start + 2) + 1) + 1);
  return data[start] ? inflated(text) : text;
}

/**
 * Reads EXIF, XMP or IPTC that ImageMagick, GIMP or ExifTool stored in a text chunk, as a name, a
 * length and hexadecimal bytes.
 */
function rawProfile(chunks: Chunk[], name: string): Buffer | undefined {
  const text = textOf(chunks, `Raw profile type ${name}`)?.toString("latin1");
  return text ? Buffer.from(text.trim().split(/\s+/).slice(2).join(""), "hex") : undefined;
}

/** Returns the "Creation Time" text, which is where Windows keeps a PNG's "Date taken". */
export const creationTime = (chunks: Chunk[]): string | undefined =>
  toIso(textOf(chunks, "Creation Time")?.toString("latin1", 0, 64));

export function headerOf(chunks: Chunk[]): Header {
  const ihdr = find(chunks, "IHDR", 13);
  const [width, height] = [ihdr?.readUInt32BE(0), ihdr?.readUInt32BE(4)];
  if (!ihdr || !width || !height) throw corrupt("PNG", "header");
  const isGrey = !(ihdr[9] & HAS_COLOUR);
  const exif = find(chunks, "eXIf");
  const density = find(chunks, "pHYs", 8);
  return {
    ...{ width, height, isGrey },
    hasAlpha: Boolean(ihdr[9] & HAS_ALPHA || find(chunks, "tRNS")),
    isDeep: ihdr[8] > 8,
    streams: ihdr[12] === 0,
    orientation: orientationOf(exif),
    pixelAspect: density && density.readUInt32BE(4) / density.readUInt32BE(0),
    colour: colourOf(chunks, isGrey),
    exif: exif ?? rawProfile(chunks, "exif") ?? rawProfile(chunks, "APP1"),
    xmp: textOf(chunks, "XML:com.adobe.xmp") ?? rawProfile(chunks, "xmp"),
    iptc: rawProfile(chunks, "iptc") ?? rawProfile(chunks, "8bim"),
  };
}
