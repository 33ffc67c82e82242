/**
 * Reads Canon's CRW (the CIFF format). It consists of nested blocks called heaps, and the last four
 * bytes of each heap give the offset of its table of records.
 */
import { ADOBE_RGB } from "../../colour/step.ts";
import { type ReadBytes, TAG } from "../../containers/tiff.ts";
import { type Entries, writeTiff } from "../../containers/tiff-writer.ts";
import { toExifTime } from "../../metadata/capture-time.ts";
import { TIME_TAG } from "../../metadata/exif.ts";
import { type Candidate, type Contents, sizeOf, uintAt } from "./contents.ts";

const RECORD = {
  makeAndModel: 0x080a,
  colourSpace: 0x10b4,
  time: 0x180e,
  picture: 0x1810,
  sensorData: 0x2005,
  preview: 0x2007,
};
const HEADER_BYTES = 26;
const RECORD_BYTES = 10;
/**
 * If this bit of a record's type is set, the record holds its value instead of a length and an
 * offset.
 */
const IS_INLINE = 0x4000;
const HEAP_KINDS = [0x2800, 0x3000];
const [MAX_HEAPS, MAX_RECORDS] = [32, 128];
const ORIENTATIONS: Partial<Record<number, number>> = { 90: 6, 180: 3, 270: 8 };

function recordsOf(read: ReadBytes, fileSize: number): Map<number, Candidate> {
  const uint = (at: number, length: number): number => uintAt(read(at, length), 0, length, "LE");
  const records = new Map<number, Candidate>();
  const heaps = [{ offset: HEADER_BYTES, length: fileSize - HEADER_BYTES }];
  for (const heap of heaps) {
    const end = heap.offset + heap.length - 4;
    // If the heap's last four bytes are not loaded yet, `read` returns no bytes and `uint` returns
    // 0. In that case, use the heap's length as the table's offset. That offset is past `end`, so
    // no records are read from this heap.
    const table = heap.offset + (uint(end, 4) || heap.length);
    const count = table < end ? uint(table, 2) : 0;
    if (count > MAX_RECORDS) continue;
    for (let at = table + 2; at < table + 2 + count * RECORD_BYTES; at += RECORD_BYTES) {
      const type = uint(at, 2);
      const record =
        type & IS_INLINE
          ? { offset: at + 2, length: 8 }
          : { offset: heap.offset + uint(at + 6, 4), length: uint(at + 2, 4) };
      if (HEAP_KINDS.includes(type & 0xf800) && heaps.length < MAX_HEAPS) heaps.push(record);
      else records.set(type & 0x3fff, record);
    }
  }
  return records;
}

export function readCrw(read: ReadBytes, fileSize: number): Contents {
  const records = recordsOf(read, fileSize);
  const bytesIn = (type: number): Buffer => {
    const { offset = 0, length = 0 } = records.get(type) ?? {};
    return read(offset, Math.min(length, 64));
  };
  const picture = bytesIn(RECORD.picture);
  const degrees = uintAt(picture, 12, 4, "LE") | 0;
  const colour = uintAt(bytesIn(RECORD.colourSpace), 0, 2, "LE") === 2 ? ADOBE_RGB : undefined;
  const [preview, sensor] = [records.get(RECORD.preview), records.get(RECORD.sensorData)];

  const [make, model = ""] = bytesIn(RECORD.makeAndModel).toString("latin1").split("\0");
  const exif: Entries = new Map().set(TAG.make, make).set(TAG.model, model);
  // These are seconds since 1970 on the camera's own clock.
  const seconds = uintAt(bytesIn(RECORD.time), 0, 4, "LE");
  const [time] = toExifTime(new Date(seconds * 1000).toISOString());
  if (seconds > 0) exif.set(TAG.exif, new Map([[TIME_TAG.original, time]]));
  return {
    candidates: preview ? [preview] : [],
    colour,
    size: sizeOf(uintAt(picture, 0, 4, "LE"), uintAt(picture, 4, 4, "LE")),
    orientation: ORIENTATIONS[(degrees + 360) % 360] ?? 1,
    // If no sensor record was found, use Infinity so that the file counts as truncated. The table
    // of records is at the end of the file, so it is the first thing that a truncated file loses.
    end: sensor ? sensor.offset + sensor.length : Number.POSITIVE_INFINITY,
    exif: writeTiff(exif),
  };
}
