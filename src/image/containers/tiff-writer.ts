/** Writes a TIFF's header and first directory, which is all that an EXIF block is. */
import { paddingOf, uintBE, uintLE } from "./bytes.ts";
import { type Directory, TYPE } from "./tiff.ts";

type Values = { type: number; count: number; bytes: Buffer };
/** A field with its values, or the fields of the directory that it points to. */
export type Entry = Values | number | string | Entries;
/** By tag. A number is written as a SHORT, and a string in UTF-8. */
export type Entries = Map<number, Entry>;

/** No more fits into a JPEG's segment, and the limit keeps a damaged count from costing memory. */
const MAX_COPIED_BYTES = 64_000;
const FIELD_BYTES = 12;

/** The fields that `keeps` chooses, in the byte order of their directory. */
export function entriesOf(
  directory: Directory,
  keeps: (tag: number) => boolean,
): Map<number, Values> {
  const entries = new Map<number, Values>();
  let room = MAX_COPIED_BYTES;
  for (const [tag, { type, count }] of directory.fields) {
    const bytes = keeps(tag) && directory.bytes(tag, room);
    if (!bytes) continue;
    entries.set(tag, { type, count, bytes });
    room -= bytes.length;
  }
  return entries;
}

/** A directory without fields is left out. */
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
    const fieldOf = (entry: Entry): Values => {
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
