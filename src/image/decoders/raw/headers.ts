/** Reads the RAW formats that have a simple header of offsets: RAF, MRW and X3F. */
import {
  firstDirectory,
  orientationOf,
  type ReadBytes,
  readerFrom,
} from "../../containers/tiff.ts";
import { metadataOfTiff } from "../../metadata/exif.ts";
import { type Contents, sizeOf, uintAt } from "./contents.ts";

const MAX_RECORDS = 64;
const RAF_CROPPED_SIZE = 0x111;

/**
 * Reads Fujifilm's RAF, whose header locates the preview, a table of records and the sensor data.
 */
export function readRaf(read: ReadBytes): Contents {
  const header = read(84, 24);
  const [preview, records, sensor] = [0, 8, 16].map((at) => ({
    offset: uintAt(header, at, 4, "BE"),
    length: uintAt(header, at + 4, 4, "BE"),
  }));
  // The table starts with a count of four bytes. Each record then has a tag, a length and a value.
  const table = read(records.offset, Math.min(records.length, 4096));
  const uint16 = (at: number): number => uintAt(table, at, 2, "BE");
  let at = 4;
  while (at < table.length && uint16(at) !== RAF_CROPPED_SIZE) at += 4 + uint16(at + 2);
  const [height, width] = [uint16(at + 4), uint16(at + 6)];
  // Even compressed sensor data takes more than one bit for each pixel, so expect at least that
  // much data, whatever length the header states.
  const leastBytes = Math.max(sensor.length, (width * height) >>> 3);
  return {
    candidates: [preview],
    size: sizeOf(width, height),
    end: header.length < 24 ? Number.POSITIVE_INFINITY : sensor.offset + leastBytes,
  };
}

/**
 * Reads Minolta's MRW, in which named blocks come before the sensor data. Returns no preview
 * candidates, because an MRW's preview is a JPEG that lacks its first byte. LibRaw can repair that
 * preview and return it later.
 */
export function readMrw(read: ReadBytes): Contents {
  const uint = (at: number, length: number): number => uintAt(read(at, length), 0, length, "BE");
  const blocks = new Map<string, number>();
  const sensorOffset = 8 + uint(4, 4);
  for (let at = 8, left = MAX_RECORDS; at < sensorOffset && left > 0; left--) {
    blocks.set(read(at + 1, 3).toString("latin1"), at + 8);
    at += 8 + (uint(at + 4, 4) || sensorOffset);
  }
  const [sizes = sensorOffset, tiff = sensorOffset] = [blocks.get("PRD"), blocks.get("TTW")];
  const first = firstDirectory(readerFrom(read, tiff));
  // The PRD block holds, in order: a version, the sensor's height and width, the photo's height and
  // width, and the bits per pixel.
  const sensorBits = uint(sizes + 8, 2) * uint(sizes + 10, 2) * uint(sizes + 16, 1);
  return {
    candidates: [],
    size: sizeOf(uint(sizes + 14, 2), uint(sizes + 12, 2)),
    orientation: orientationOf(first),
    end: sensorOffset + Math.floor(sensorBits / 8),
    ...metadataOfTiff(first),
  };
}

const X3F_PICTURE_HEADER_BYTES = 28;

/**
 * Reads Sigma's X3F. Its last four bytes point to a list of sections, some of which are pictures.
 */
export function readX3f(read: ReadBytes, fileSize: number): Contents {
  const uint = (at: number): number => uintAt(read(at, 4), 0, 4, "LE");
  const list = uint(fileSize - 4);
  if (read(list, 4).toString("latin1") !== "SECd")
    return { candidates: [], end: Number.POSITIVE_INFINITY };
  const candidates = Array.from({ length: Math.min(uint(list + 8), MAX_RECORDS) }, (_, index) => {
    const at = list + 12 + 12 * index;
    return read(at + 8, 3).toString("latin1") === "IMA"
      ? {
          offset: uint(at) + X3F_PICTURE_HEADER_BYTES,
          length: uint(at + 4) - X3F_PICTURE_HEADER_BYTES,
        }
      : [];
  });
  return { candidates: candidates.flat(), end: fileSize };
}
