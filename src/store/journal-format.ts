/** The journal on disk: lines of `<CRC-32 in hex> <JSON>`, a header and then one for each output. */
import { crc32 } from "node:zlib";
import { ThumbsError } from "../basics/errors.ts";
import type { Content, Stamp } from "../basics/stamp.ts";
import type { Details, Placeholder, RenderedFile } from "../image/job.ts";
import type { Dimensions } from "../plan/geometry.ts";

const VERSION = 1;
const CHECKSUM_LENGTH = 8;

/** One output that thumbs made, and what it was made from. */
export interface Entry {
  /** Relative to the output folder. */
  path: string;
  source: string;
  /** The recipes known to give these bytes. */
  keys: string[];
  decoder?: string;
  input: Stamp & Content & Dimensions;
  output: Omit<RenderedFile, "temporary">;
  /** When it was recorded. Of two entries for one path, the later stands. */
  at: number;
  /** Hashes of what thumbs wrote here before, any of which an interrupted run may have left. */
  earlier?: string[];
  placeholder?: Placeholder;
  details?: Details;
}

export function toLine(value: Entry | { journal: number }): string {
  const json = JSON.stringify(value);
  return `${crc32(json).toString(16).padStart(CHECKSUM_LENGTH, "0")} ${json}\n`;
}

export const HEADER = toLine({ journal: VERSION });

/** Calls `take` with each entry, or with nothing for a damaged line. Gives the bytes consumed. */
export function readLines(bytes: Buffer, take: (entry?: Entry) => void): number {
  const consumed = bytes.lastIndexOf("\n") + 1;
  for (const line of bytes.toString("utf8", 0, consumed).split("\n").slice(0, -1)) {
    // A checkout may have turned the line ends to CRLF.
    const json = line.slice(CHECKSUM_LENGTH + 1).trimEnd();
    const isWhole =
      json !== "" && crc32(json) === Number.parseInt(line.slice(0, CHECKSUM_LENGTH), 16);
    const value = isWhole ? JSON.parse(json) : undefined;
    if (value?.journal > VERSION) {
      const message = `the output folder's journal has format ${value.journal}, from a newer thumbs; upgrade, or use another folder`;
      throw new ThumbsError("NEWER_JOURNAL", message);
    }
    if (!value?.journal) take(value);
  }
  return consumed;
}
