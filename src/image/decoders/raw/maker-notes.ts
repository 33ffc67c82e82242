/**
 * Reads the previews, colour space and crop that some cameras state only in the maker note, which
 * is the part of EXIF whose layout each manufacturer defines.
 */
import type { Dimensions } from "../../../plan/geometry.ts";
import { Directory, firstDirectory, readerFrom, TAG, TYPE } from "../../containers/tiff.ts";
import { type Candidate, sizeOf } from "./contents.ts";

export interface MakerNote {
  candidates: Candidate[];
  isAdobeRgb: boolean;
  /** The size of the part of the sensor that the photo uses. */
  crop?: Dimensions;
}

/**
 * Returns the preview whose offset and length are in the two given tags. The offset counts from
 * `base`.
 */
export function pointedTo(
  directory: Directory | undefined,
  [offsetTag, lengthTag]: number[],
  base = 0,
): Candidate[] {
  const [offset, length] = [directory?.number(offsetTag), directory?.number(lengthTag)];
  return offset && length ? [{ offset: base + offset, length }] : [];
}

export const JPEG_FIELDS = [TAG.jpegOffset, TAG.jpegLength];

export const canon = (note: Directory | undefined): MakerNote => ({
  candidates: [],
  isAdobeRgb: note?.number(0xb4) === 2,
});

const nikon = (note: Directory | undefined, base: number): MakerNote => ({
  candidates: pointedTo(note?.child(0x11), JPEG_FIELDS, base),
  isAdobeRgb: note?.number(0x1e) === 2,
});

const pentax = (note: Directory, base: number): MakerNote => ({
  candidates: pointedTo(note, [0x4, 0x3], base),
  isAdobeRgb: note.number(0x37) === 1,
});

function olympus(note: Directory, base: number): MakerNote {
  // Older cameras store each of these directories as the field's value. Newer ones store its
  // offset.
  const [settings, processing] = [0x2020, 0x2040].map((tag) => {
    const field = note.fields.get(tag);
    return field?.type === TYPE.undefined ? note.at(field.offset) : note.child(tag);
  });
  return {
    candidates: pointedTo(settings, [0x101, 0x102], base),
    isAdobeRgb: settings?.number(0x507) === 1,
    crop: sizeOf(processing?.number(0x614), processing?.number(0x615)),
  };
}

/**
 * For each kind of maker note: the text that it starts with, where its directory starts, and
 * whether its offsets count from the start of the note instead of the file.
 */
const LAYOUTS = [
  { signature: "OLYMPUS\0", start: 12, isRelative: true, parse: olympus },
  { signature: "OM SYSTEM\0", start: 16, isRelative: true, parse: olympus },
  { signature: "OLYMP\0", start: 8, isRelative: false, parse: olympus },
  { signature: "PENTAX \0", start: 10, isRelative: true, parse: pentax },
  { signature: "AOC\0", start: 6, isRelative: false, parse: pentax },
];
/**
 * A Nikon maker note has a header of this length, followed by a complete TIFF with its own offsets.
 */
const NIKON_HEADER_BYTES = 10;

export function readMakerNote(first: Directory): MakerNote | undefined {
  const offset = first.child(TAG.exif)?.fields.get(TAG.makerNote)?.offset;
  if (!offset) return undefined;
  if (first.text(TAG.make)?.startsWith("Canon")) return canon(first.at(offset));
  const header = first.read(offset, 16).toString("latin1");
  if (header.startsWith("Nikon\0\x02")) {
    const base = offset + NIKON_HEADER_BYTES;
    return nikon(firstDirectory(readerFrom(first.read, base)), base);
  }
  const layout = LAYOUTS.find(({ signature }) => header.startsWith(signature));
  if (!layout) return undefined;
  const base = layout.isRelative ? offset : 0;
  const order = /^(II|MM)/.exec(header.slice(layout.signature.length).replace(/^\0+/, ""))?.[0];
  const isLittleEndian = order ? order === "II" : first.isLittleEndian;
  const start = offset + layout.start - base;
  return layout.parse(new Directory(readerFrom(first.read, base), isLittleEndian, start), base);
}
