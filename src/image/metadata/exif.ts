/** Reads an EXIF block's texts, and copies its fields without its previews. */
import readExif = require("exif-reader");

import { type Directory, firstDirectory, TAG, TYPE } from "../containers/tiff.ts";
import { type Entries, entriesOf, writeTiff } from "../containers/tiff-writer.ts";
import type { Picture } from "../decoders/picture.ts";
import { decodeText } from "./text.ts";
import { type Properties, propertiesOf } from "./xmp.ts";

export const TIME_TAG = {
  original: 0x9003,
  digitised: 0x9004,
  originalOffset: 0x9011,
  digitisedOffset: 0x9012,
};
/** Windows' title, comment, author, keywords and subject, in UTF-16. */
const WINDOWS_TAGS = [0x9c9b, 0x9c9c, 0x9c9d, 0x9c9e, 0x9c9f];
const TEXT_TAGS = [
  TAG.description,
  TAG.make,
  TAG.model,
  TAG.artist,
  TAG.copyright,
  ...WINDOWS_TAGS,
];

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
const MAX_BLOCK_BYTES = 4 << 20;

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

/** The texts and times, under their XMP names. */
export function readExifProperties(block: Buffer | undefined): Properties {
  const first = firstDirectory(block);
  if (!first) return new Map();
  // exif-reader expands every field up front, which one damaged count makes cost gigabytes.
  const texts = entriesOf(first, (tag) => TEXT_TAGS.includes(tag));
  const tags: Record<string, unknown> =
    readExif(writeTiff(texts, first.isLittleEndian)).Image ?? {};
  const bytesOf = (value: unknown): Buffer =>
    Buffer.from(typeof value === "object" || typeof value === "string" ? (value as string) : "");
  const parts = (value: unknown): string[] => decodeText(bytesOf(value ?? "")).split("\0");
  const wide = (value: unknown): string =>
    bytesOf(value ?? "")
      .toString("utf16le")
      .split("\0")[0];

  // Times are taken as text: exif-reader would turn an impossible one into some other day.
  const photo = first.child(TAG.exif);
  const time = (tag: number, offsetTag: number): string | undefined => {
    const text = photo?.text(tag) ?? first.text(tag);
    return text && text.trim() + (photo?.text(offsetTag) ?? "");
  };
  // The photographer's notice may be followed by the editor's.
  const notice = parts(tags.Copyright).slice(0, 2).join(" ");
  return propertiesOf([
    ["dc:creator", [parts(tags.Artist)[0].trim() || wide(tags.XPAuthor)]],
    ["dc:rights", [notice]],
    ["dc:description", [parts(tags.ImageDescription)[0]]],
    ["dc:title", [wide(tags.XPTitle)]],
    ["dc:subject", wide(tags.XPKeywords).split(";")],
    ["tiff:Make", [parts(tags.Make)[0]]],
    ["tiff:Model", [parts(tags.Model)[0]]],
    ["exif:DateTimeOriginal", [time(TIME_TAG.original, TIME_TAG.originalOffset)]],
    ["xmp:CreateDate", [time(TIME_TAG.digitised, TIME_TAG.digitisedOffset)]],
  ]);
}
