/** Reads an EXIF block's texts, and copies its fields without its previews. */
import { type Directory, TAG, TYPE } from "../containers/tiff.ts";
import { type Entries, entriesOf, writeTiff } from "../containers/tiff-writer.ts";
import type { Picture } from "../decoders/picture.ts";
import { decodeText } from "./text.ts";
import { type Element, type Properties, propertiesOf } from "./xmp.ts";

export const TIME_TAG = {
  original: 0x9003,
  digitised: 0x9004,
  originalOffset: 0x9011,
  digitisedOffset: 0x9012,
};
/** These are in UTF-16. */
const WINDOWS_TAG = {
  title: 0x9c9b,
  comment: 0x9c9c,
  author: 0x9c9d,
  keywords: 0x9c9e,
  subject: 0x9c9f,
};
const TEXT_TAGS = [TAG.description, TAG.artist, TAG.copyright, ...Object.values(WINDOWS_TAG)];

/** The camera, its lens and its settings. Serial numbers and the owner's name are other fields. */
const EXPOSURE_TAGS = [
  ...[0x829a, 0x829d, 0x8822, 0x8827, 0x8830, 0x8832], // time, f-number, program and ISO
  ...[0x9201, 0x9202, 0x9204, 0x9205, 0x9207, 0x9209], // APEX values, metering and flash
  ...[0x920a, 0xa405, 0xa402, 0xa403], // focal lengths, exposure mode and white balance
  ...[0xa432, 0xa433, 0xa434], // the lens's range, make and model
  0x9000, // the EXIF version
];
/** The numbers of a first directory that are not about its pixels: resolution and rating. */
const DESCRIPTIVE_NUMBERS = [TAG.xResolution, TAG.yResolution, 296, 0x4746, 0x4749];
/** These point into the source, may hide a preview, or describe pixels that the output lacks. */
const NEVER_COPIED = [
  ...[TAG.makerNote, TAG.interop, TAG.pixelWidth, TAG.pixelHeight, TAG.orientation, TAG.xmp],
  ...[TAG.jpegOffset, TAG.jpegLength, TAG.exif, TAG.gps, TAG.subIfds],
  ...[0x9214, 0xa214, 0xa500, 0xea1c, 0xea1d], // the subject's place, gamma, and Windows' padding
];
/** The fields that EXIF defines for its own directory lie between these. */
const [FIRST_PHOTO_TAG, FIRST_DNG_TAG] = [0x829a, TAG.dngVersion];
const SRGB = 1;
const [MAX_TEXT_BYTES, MAX_BLOCK_BYTES] = [64_000, 4 << 20];

/** Older RAW files follow TIFF/EP, which has the exposure and the date in the first directory. */
function photoEntries(first: Directory | undefined, tags: number[]): Entries {
  const keeps = (tag: number): boolean => tags.includes(tag);
  return new Map([...entriesOf(first, keeps), ...entriesOf(first?.child(TAG.exif), keeps)]);
}

/** The camera and the exposure. */
export function cameraEntries(first: Directory | undefined): Entries {
  const entries = entriesOf(first, (tag) => tag === TAG.make || tag === TAG.model);
  return entries.set(TAG.exif, photoEntries(first, EXPOSURE_TAGS));
}

/** Every field that is still true of an upright picture in sRGB, and can be moved. */
export function portableEntries(
  first: Directory | undefined,
  photo = first?.child(TAG.exif),
  gps = first?.child(TAG.gps),
): Entries {
  const entries = entriesOf(
    first,
    (tag, type) =>
      [...TEXT_TAGS, ...DESCRIPTIVE_NUMBERS].includes(tag) ||
      (type === TYPE.text && tag < FIRST_PHOTO_TAG && !NEVER_COPIED.includes(tag)),
  );
  const ofPhoto: Entries = new Map([
    ...photoEntries(first, [...EXPOSURE_TAGS, TIME_TAG.original]),
    ...entriesOf(
      photo,
      (tag, type) =>
        tag >= FIRST_PHOTO_TAG &&
        (tag < FIRST_DNG_TAG || type === TYPE.text) &&
        !NEVER_COPIED.includes(tag),
    ),
  ]);
  if (ofPhoto.has(TAG.colourSpace)) ofPhoto.set(TAG.colourSpace, SRGB);
  return entries
    .set(TAG.orientation, 1)
    .set(TAG.exif, ofPhoto)
    .set(
      TAG.gps,
      entriesOf(gps, () => true),
    );
}

/** A TIFF or RAW file has its EXIF fields among its own. This gives them as a block. */
export function metadataOfTiff(
  first: Directory | undefined,
): Pick<Picture, "exif" | "xmp" | "iptc"> {
  return {
    exif: first && writeTiff(portableEntries(first), first.isLittleEndian),
    xmp: first?.bytes(TAG.xmp, MAX_BLOCK_BYTES),
    iptc: first?.bytes(TAG.iptc, MAX_BLOCK_BYTES) ?? first?.bytes(TAG.photoshop, MAX_BLOCK_BYTES),
  };
}

const bytesOf = (first: Directory, tag: number): Buffer =>
  first.bytes(tag, MAX_TEXT_BYTES) ?? Buffer.alloc(0);
const parts = (first: Directory, tag: number): string[] =>
  decodeText(bytesOf(first, tag)).split("\0");
const wide = (first: Directory, tag: number): string =>
  bytesOf(first, tag).toString("utf16le").split("\0")[0];

const TEXTS: Partial<Record<string, (first: Directory) => string[]>> = {
  "dc:creator": (first) => [parts(first, TAG.artist)[0].trim() || wide(first, WINDOWS_TAG.author)],
  // The photographer's notice may be followed by the editor's.
  "dc:rights": (first) => [parts(first, TAG.copyright).slice(0, 2).join(" ")],
  "dc:description": (first) => parts(first, TAG.description).slice(0, 1),
  "dc:title": (first) => [wide(first, WINDOWS_TAG.title)],
  "dc:subject": (first) => wide(first, WINDOWS_TAG.keywords).split(";"),
  "tiff:Make": (first) => parts(first, TAG.make).slice(0, 1),
  "tiff:Model": (first) => parts(first, TAG.model).slice(0, 1),
};

/** A text by its XMP name. */
export const exifProperty = (first: Directory | undefined, name: string): Element | undefined =>
  first && propertiesOf([[name, TEXTS[name]?.(first) ?? []]]).get(name);

export function exifTimes(first: Directory | undefined): Properties {
  const photo = first?.child(TAG.exif);
  const time = (tag: number, offsetTag: number): string | undefined => {
    const text = photo?.text(tag) ?? first?.text(tag);
    return text && text.trim() + (photo?.text(offsetTag) ?? "");
  };
  return propertiesOf([
    ["exif:DateTimeOriginal", [time(TIME_TAG.original, TIME_TAG.originalOffset)]],
    ["xmp:CreateDate", [time(TIME_TAG.digitised, TIME_TAG.digitisedOffset)]],
  ]);
}
