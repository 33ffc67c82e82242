/**
 * The journal's file format. Each line is `<CRC-32 in hex> <JSON>`. The first line is a header with
 * the format's version, and each later one is an entry or a note.
 */
import { crc32 } from "node:zlib";
import { ThumbsError } from "../basics/errors.ts";
import type { Content, Stamp, Validators } from "../basics/stamp.ts";
import type { Details, Placeholder } from "../image/job.ts";
import type { Dimensions } from "../plan/geometry.ts";

const VERSION = 2;
const CHECKSUM_LENGTH = 8;

/**
 * The `owner` that is filled in when an entry of journal format 1 is read. An owner is the id of
 * the input that an output came from, and format 1 did not record it.
 */
export const FORMAT_1_OWNER = "1";

/** The size, times and hash of a file as thumbs wrote it. */
export interface Written {
  bytes: number;
  mtime: number;
  /**
   * The time of the file's last change. Unlike `mtime`, no program can set it. It is recorded only
   * if `mtime` was set by `--keep-times` or by copying the file, since another version of the file
   * could then have the same `mtime`.
   */
  ctime?: number;
  /** An object in a bucket is compared by its ETag instead of its `mtime`. */
  etag?: string;
  /** The file's SHA-256 in hex, or the first 16 digits of it. */
  hash: string;
}

/** A source's details as the journal holds them, and what is missing from them. */
export interface Described {
  details?: Details;
  /**
   * Set if the source's rating was looked for. Earlier releases did not read ratings, so without
   * this flag a missing rating does not mean that the photo is unrated.
   */
  isRatingKnown?: true;
  /**
   * Set if the source has a caption that was left out of `details`, because the run did not publish
   * it.
   */
  isCaptionWithheld?: true;
}

/** What an output was made from. All the outputs of one render share these values. */
export interface Provenance extends Described {
  /** The source's path from its input folder, or its URL. */
  source: string;
  /**
   * The source file's byte size, times and content hash when it was read, and its upright size in
   * pixels.
   */
  input: Stamp & Content & Dimensions;
  /** The name and version of the decoder that read the source. */
  decoder?: string;
  /** The hash of the source's XMP sidecar. */
  sidecar?: string;
  placeholder?: Placeholder;
}

/** One output that thumbs made, and what it was made from. */
export interface Entry extends Provenance {
  /** Relative to the output folder. */
  path: string;
  /** The id of the input that the source belongs to. */
  owner: string;
  /**
   * The hashes of the recipes that give this output's bytes. The list is emptied when the file is
   * renamed to another letter case, which marks this entry as obsolete.
   */
  keys: string[];
  /** `colour` is the output's mean colour, which a gallery shows while the picture loads. */
  output: Written & Dimensions & { colour?: string };
  /**
   * When the entry was recorded, in milliseconds since 1970. If two entries have the same path, the
   * later one wins.
   */
  at: number;
  /**
   * The hashes of the versions that thumbs wrote to this path before. After an interrupted run, the
   * file may still be one of those versions.
   */
  earlier?: string[];
  /**
   * Set if the output's name includes its content hash. Several identical source files may then
   * share this one output file.
   */
  mayBeShared?: true;
}

/** A stored fact about something other than one output. A note with no value deletes its key. */
export interface Note {
  /**
   * - `input`: the marks that identify an input folder, by owner id.
   * - `folder`: the same for one of several input folders.
   * - `suspect`: a source that was being rendered when a run died.
   * - `output`: which output folder an early release's state folder served.
   * - `shard`: what a tar shard was made from.
   * - `page`: the hash of a page that `--save-pages` wrote.
   * - `left out`: the rating and date of a photo that a filter skipped.
   */
  topic: "input" | "folder" | "suspect" | "output" | "shard" | "page" | "left out";
  key: string;
  value?: string;
  at: number;
}

export function toLine(value: Entry | Note | { journal: number }): string {
  const json = JSON.stringify(value);
  return `${crc32(json).toString(16).padStart(CHECKSUM_LENGTH, "0")} ${json}\n`;
}

export const HEADER = toLine({ journal: VERSION });

function fromFormat1({ validators, ...entry }: Entry & { validators?: Validators }): Entry {
  return { ...entry, owner: FORMAT_1_OWNER, input: { ...entry.input, validators } };
}

/**
 * Parses the whole lines in `bytes`, and returns how many bytes they took. It calls `take` with
 * each record, or with undefined for a damaged line.
 */
export function readLines(bytes: Buffer, take: (record?: Entry | Note) => void): number {
  // A power cut can leave a run of zero bytes in the file. They are treated as a line break.
  const consumed = Math.max(bytes.lastIndexOf("\n"), bytes.lastIndexOf(0)) + 1;
  const text = bytes.toString("utf8", 0, consumed);
  for (const line of text.split(text.includes("\0") ? /\0+|\n/ : "\n").slice(0, -1)) {
    // The line is trimmed because a Git checkout may have turned the line ends into CRLF.
    const json = line.slice(CHECKSUM_LENGTH + 1).trimEnd();
    const isValid =
      json !== "" && crc32(json) === Number.parseInt(line.slice(0, CHECKSUM_LENGTH), 16);
    const value = isValid ? JSON.parse(json) : undefined;
    if (value?.journal > VERSION) {
      const message = `the output folder's journal has format ${value.journal}, from a newer thumbs; upgrade, or use another folder`;
      throw new ThumbsError("NEWER_JOURNAL", message);
    }
    if (!value?.journal) take(value?.path && !value.owner ? fromFormat1(value) : value);
  }
  return consumed;
}
