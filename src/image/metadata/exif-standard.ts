/**
 * The rules of the EXIF standard (CIPA DC-008): which fields exist, their types, and which are
 * required.
 */
import type { Dimensions } from "../../plan/geometry.ts";
import { bytesOf, uintBE, uintLE } from "../containers/bytes.ts";
import { type Directory, TAG, TYPE } from "../containers/tiff.ts";
import { type Entries, entriesOf, type TiffValue } from "../containers/tiff-writer.ts";

const from = (first: number, last: number): number[] =>
  Array.from({ length: last - first + 1 }, (_, index) => first + index);
const typed = (tags: Partial<Record<keyof typeof TYPE, number[]>>): Map<number, number> =>
  new Map(
    Object.entries(tags).flatMap(([name, list]) =>
      list.map((tag) => [tag, TYPE[name as keyof typeof TYPE]]),
    ),
  );

/**
 * The EXIF tags that may be copied to an output, grouped by directory and then by data type. A
 * field is not listed if it points into the source file, could contain a preview picture, or
 * describes the source's pixels.
 */
export const FIELDS = {
  first: typed({
    text: [...from(0x10d, 0x110), 0x11d, 0x131, 0x132, 0x13b, 0x13c, TAG.copyright],
    byte: from(0x9c9b, 0x9c9f), // Windows' texts
    short: [TAG.resolutionUnit, TAG.rating],
    ratio: [TAG.xResolution, TAG.yResolution],
  }),
  photo: typed({
    text: [
      ...[0x8824, 0x9003, 0x9004, ...from(0x9010, 0x9012), ...from(0x9290, 0x9292), 0xa004],
      ...[0xa420, 0xa430, 0xa431, ...from(0xa433, 0xa43c)],
    ],
    short: [
      ...[0x8822, 0x8827, 0x8830, ...from(0x9207, 0x9209), 0xa210, 0xa217, ...from(0xa401, 0xa403)],
      ...[...from(0xa405, 0xa40a), 0xa40c, 0xa460, 0xa461],
    ],
    long: from(0x8831, 0x8835),
    ratio: [
      ...[0x829a, 0x829d, 0x9202, 0x9205, 0x9206, 0x920a, 0x9401, 0x9402, 0x9404],
      ...[0xa20b, 0xa20e, 0xa20f, 0xa215, 0xa404, 0xa432],
    ],
    signedRatio: [0x9201, 0x9203, 0x9204, 0x9400, 0x9403, 0x9405],
    undefined: [0x9286, 0xa300, 0xa301],
  }),
  gps: typed({
    text: [1, 3, 8, 9, 10, 12, 14, 16, 18, 19, 21, 23, 25, 29],
    byte: [5],
    short: [30],
    ratio: [2, 4, 6, 7, 11, 13, 15, 17, 20, 22, 24, 26, 31],
    undefined: [27, 28],
  }),
};

const DENOMINATOR = 10_000;

/**
 * Encodes numbers as an entry of the given EXIF type. Returns undefined if that type cannot hold
 * them.
 */
function numbersAs(type: number, values: number[], isLittleEndian: boolean): TiffValue | undefined {
  const isRatio = type === TYPE.ratio || type === TYPE.signedRatio;
  const size = type === TYPE.byte ? 1 : type === TYPE.short ? 2 : 4;
  const words = values.flatMap((one) =>
    isRatio ? [Math.round(one * DENOMINATOR), DENOMINATOR] : one,
  );
  const least = type === TYPE.signedRatio ? -(2 ** 31) : 0;
  if (!words.every((word) => word >= least && word < least + 256 ** size)) return undefined;
  const uint = isLittleEndian ? uintLE : uintBE;
  const bytes = Buffer.concat(words.map((word) => uint(word >>> 0, size)));
  return { type, count: values.length, bytes };
}

/**
 * Copies a directory's fields, and converts each to the type that the standard prescribes. The
 * conversion is needed because cameras write wrong types, and because few programs can read EXIF
 * 3's UTF-8 type.
 */
export function standardEntries(
  directory: Directory | undefined,
  types: Map<number, number>,
  only?: number[],
): Entries {
  const entries: Entries = new Map();
  if (!directory) return entries;
  const keeps = (tag: number): boolean => types.has(tag) && (only?.includes(tag) ?? true);
  for (const [tag, field] of entriesOf(directory, keeps)) {
    const type = types.get(tag) as number;
    const isOfBytes = field.count === field.bytes.length;
    const wantsBytes = [TYPE.byte, TYPE.text, TYPE.undefined].includes(type);
    const entry =
      type === field.type || (wantsBytes && isOfBytes)
        ? { ...field, type }
        : type !== TYPE.text &&
          field.type !== TYPE.text &&
          numbersAs(type, directory.numbers(tag), directory.isLittleEndian);
    if (entry) entries.set(tag, entry);
  }
  return entries;
}

const [VERSION, COMPONENTS, FLASHPIX, CHROMA_SITING, GPS_VERSION] = [
  0x9000, 0x9101, 0xa000, 531, 0,
];
const EXIF_3_TAGS = from(0xa436, 0xa43c);
const COLOUR_SPACE = { srgb: 1, uncalibrated: 0xffff };

const fourBytes = (text: string, type = TYPE.undefined): TiffValue => ({
  type,
  count: 4,
  bytes: bytesOf(text),
});

/**
 * Adds the fields that the standard requires. An output with a colour profile is marked as not
 * being sRGB.
 */
export function completed(
  entries: Entries,
  { width, height, icc }: Dimensions & { icc?: Buffer },
  isLittleEndian: boolean,
): Entries {
  const numbers = (type: number, value: number) =>
    numbersAs(type, [value], isLittleEndian) as TiffValue;
  // Use the horizontal resolution for both directions, because the output's pixels are square even
  // if the source's were not.
  const resolution = entries.get(TAG.xResolution) ?? numbers(TYPE.ratio, 72);
  const first: Entries = new Map([[TAG.resolutionUnit, 2], ...entries]);
  first.set(TAG.xResolution, resolution).set(TAG.yResolution, resolution).set(CHROMA_SITING, 1);
  const [photo, gps] = [TAG.exif, TAG.gps].map((tag) => entries.get(tag) as Entries | undefined);
  if (gps) first.set(TAG.gps, new Map(gps).set(GPS_VERSION, fourBytes("\x02\x03\0\0", TYPE.byte)));
  if (!photo) return first;
  return first.set(
    TAG.exif,
    new Map(photo)
      .set(VERSION, fourBytes(EXIF_3_TAGS.some((tag) => photo.has(tag)) ? "0300" : "0232"))
      .set(COMPONENTS, fourBytes("\x01\x02\x03\0"))
      .set(FLASHPIX, fourBytes("0100"))
      .set(TAG.colourSpace, icc ? COLOUR_SPACE.uncalibrated : COLOUR_SPACE.srgb)
      .set(TAG.pixelWidth, numbers(TYPE.long, width))
      .set(TAG.pixelHeight, numbers(TYPE.long, height)),
  );
}
