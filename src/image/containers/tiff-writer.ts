/**
 * Writes a TIFF's header and first directory (its list of tagged fields). An EXIF block consists of
 * just those two parts.
 */
import { paddingOf, uintBE, uintLE } from "./bytes.ts";
import { type Directory, TYPE } from "./tiff.ts";

type RawField = { type: number; count: number; bytes: Buffer };
/** A field's value: raw bytes, a number, a text, or the fields of a directory that it points to. */
export type TiffValue = RawField | number | string | Entries;
/** A directory's fields by their tags. A number is written as a SHORT, and a string in UTF-8. */
export type Entries = Map<number, TiffValue>;

/**
 * The most bytes of field values that `entriesOf` copies from a directory, because EXIF must fit
 * into one JPEG segment of 64 kB. The limit also caps the memory that a damaged field can cost.
 */
const MAX_COPIED_BYTES = 64_000;
const FIELD_BYTES = 12;

/** Copies the fields whose tags `keeps` accepts. Their bytes stay in the directory's byte order. */
export function entriesOf(
  directory: Directory,
  keeps: (tag: number) => boolean,
): Map<number, RawField> {
  const entries = new Map<number, RawField>();
  let room = MAX_COPIED_BYTES;
  for (const [tag, { type, count }] of directory.fields) {
    const bytes = keeps(tag) && directory.bytes(tag, room);
    if (!bytes) continue;
    entries.set(tag, { type, count, bytes });
    room -= bytes.length;
  }
  return entries;
}

/** Serialises the fields as a TIFF. A nested directory that has no fields is left out. */
export function writeTiff(entries: Entries, isLittleEndian = true): Buffer {
  const uint = isLittleEndian ? uintLE : uintBE;

  function directoryAt(start: number, fields: Entries): Buffer {
    const sorted = [...fields]
      .filter(([, entry]) => !(entry instanceof Map && entry.size === 0))
      .sort(([a], [b]) => a - b);
    const values: Buffer[] = [];
    let end = start + 2 + sorted.length * FIELD_BYTES + 4;
    const append = (bytes: Buffer): Buffer => {
      const offset = end;
      // Values start at even offsets.
      values.push(bytes, paddingOf(bytes));
      end += bytes.length + (bytes.length % 2);
      return uint(offset, 4);
    };
    const fieldOf = (entry: TiffValue): RawField => {
      if (typeof entry === "number") return { type: TYPE.short, count: 1, bytes: uint(entry, 2) };
      if (entry instanceof Map)
        return { type: TYPE.long, count: 1, bytes: append(directoryAt(end, entry)) };
      if (typeof entry !== "string") return entry;
      const bytes = Buffer.from(`${entry}\0`);
      return { type: TYPE.text, count: bytes.length, bytes };
    };
    const table = sorted.flatMap(([tag, entry]) => {
      const { type, count, bytes } = fieldOf(entry);
      const slot = bytes.length > 4 ? append(bytes) : Buffer.concat([bytes], 4);
      return [uint(tag, 2), uint(type, 2), uint(count, 4), slot];
    });
    return Buffer.concat([uint(sorted.length, 2), ...table, uint(0, 4), ...values]);
  }

  const order = Buffer.from(isLittleEndian ? "II" : "MM");
  return Buffer.concat([order, uint(42, 2), uint(8, 4), directoryAt(8, entries)]);
}
