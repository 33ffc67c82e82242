/** Reads an EXIF block's texts, and copies its fields without its previews. */
import { Directory, readerFrom, TAG } from "../containers/tiff.ts";
import { type Entries, writeTiff } from "../containers/tiff-writer.ts";
import type { Picture } from "../decoders/picture.ts";
import { FIELDS, standardEntries } from "./exif-standard.ts";
import { decodeText } from "./text.ts";
import { type Element, type Properties, propertiesOf } from "./xmp.ts";

export const TIME_TAG = {
  original: 0x9003,
  digitised: 0x9004,
  originalOffset: 0x9011,
  digitisedOffset: 0x9012,
};
/** The tags that Windows Explorer writes. Their text is in UTF-16. */
const WINDOWS_TAG = { title: 0x9c9b, author: 0x9c9d, keywords: 0x9c9e };

/**
 * The tags that describe the lens and the exposure. Serial numbers and the owner's name are not
 * among them.
 */
const EXPOSURE_TAGS = [
  ...[0x829a, 0x829d, 0x8822, 0x8827, 0x8830, 0x8832], // time, f-number, program and ISO
  ...[0x9201, 0x9202, 0x9204, 0x9205, 0x9207, 0x9209], // APEX values, metering and flash
  ...[0x920a, 0xa405, 0xa402, 0xa403], // focal lengths, exposure mode and white balance
  ...[0xa432, 0xa433, 0xa434], // the lens's range, make and model
];
const [MAX_TEXT_BYTES, MAX_BLOCK_BYTES] = [64_000, 4 << 20];

/**
 * Collects the entries for an output's EXIF sub-directory (`photo`). The first directory is read as
 * well, because older RAW files follow TIFF/EP, which stores the exposure and the date there.
 */
const photoEntries = (first?: Directory, photo?: Directory, only?: number[]): Entries =>
  new Map([
    ...standardEntries(first, FIELDS.photo, only ?? [...EXPOSURE_TAGS, TIME_TAG.original]),
    ...standardEntries(photo, FIELDS.photo, only),
  ]);

/** Returns the EXIF entries for the camera's make and model, and for the exposure. */
export const cameraEntries = (first: Directory | undefined): Entries =>
  standardEntries(first, FIELDS.first, [TAG.make, TAG.model]).set(
    TAG.exif,
    photoEntries(first, first?.child(TAG.exif), EXPOSURE_TAGS),
  );

/**
 * Returns every EXIF entry that is still true of the picture after it has been turned upright and
 * resized.
 */
export const portableEntries = (
  first: Directory | undefined,
  photo = first?.child(TAG.exif),
  gps = first?.child(TAG.gps),
): Entries =>
  standardEntries(first, FIELDS.first)
    .set(TAG.orientation, 1)
    .set(TAG.exif, photoEntries(first, photo))
    .set(TAG.gps, standardEntries(gps, FIELDS.gps));

/**
 * Returns the EXIF, XMP and IPTC of a TIFF or RAW file. Such a file mixes its EXIF fields with the
 * fields that describe its pixels, so the EXIF fields are copied into a block of their own.
 */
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
  // EXIF's copyright field can hold two notices, the photographer's and the editor's, with a NUL
  // between them.
  "dc:rights": (first) => [parts(first, TAG.copyright).slice(0, 2).join(" ")],
  "dc:description": (first) => parts(first, TAG.description).slice(0, 1),
  "dc:title": (first) => [wide(first, WINDOWS_TAG.title)],
  "dc:subject": (first) => wide(first, WINDOWS_TAG.keywords).split(";"),
  "xmp:Rating": (first) => first.numbers(TAG.rating, 1).map(String),
  "tiff:Make": (first) => parts(first, TAG.make).slice(0, 1),
  "tiff:Model": (first) => parts(first, TAG.model).slice(0, 1),
};

/** Reads the EXIF field that corresponds to an XMP property, such as Artist for `dc:creator`. */
export const exifProperty = (first: Directory | undefined, name: string): Element | undefined =>
  first && propertiesOf([[name, TEXTS[name]?.(first) ?? []]]).get(name);

const FUJIFILM = { signature: "FUJIFILM", ratingTag: 0x1431 };

/**
 * Returns the rating from a Fujifilm maker note, the only place where some of those cameras store
 * it. The note starts with a signature and then the offset of its directory. It is always
 * little-endian, and its offsets count from the start of the note.
 */
export function makerNoteRating(first: Directory | undefined): number | undefined {
  const offset = first?.child(TAG.exif)?.fields.get(TAG.makerNote)?.offset;
  if (!first || !offset) return undefined;
  const head = first.read(offset, 12);
  if (head.length < 12 || head.toString("latin1", 0, 8) !== FUJIFILM.signature) return undefined;
  const note = new Directory(readerFrom(first.read, offset), true, head.readUInt32LE(8));
  return note.number(FUJIFILM.ratingTag);
}

export function exifTimes(first: Directory | undefined): Properties {
  const photo = first?.child(TAG.exif);
  const time = (tag: number, offsetTag: number): string | undefined => {
    const text = photo?.text(tag) ?? first?.text(tag);
    return text && text.trim() + (photo?.text(offsetTag)?.replace("Z", "+00:00") ?? "");
  };
  return propertiesOf([
    ["exif:DateTimeOriginal", [time(TIME_TAG.original, TIME_TAG.originalOffset)]],
    ["xmp:CreateDate", [time(TIME_TAG.digitised, TIME_TAG.digitisedOffset)]],
  ]);
}
