import type { Dimensions } from "../../../plan/geometry.ts";
import type { Colour } from "../../colour/step.ts";
import type { Picture } from "../picture.ts";

/** A byte range of a RAW file that may hold a preview picture. */
export interface Candidate {
  offset: number;
  length: number;
  /** The preview's colour space, if the file states one for this preview alone. */
  colour?: Colour;
  isJpegXl?: boolean;
}

/**
 * What a RAW file's header says about the photo. If the header lacks the orientation, the colour
 * space or the metadata, the caller takes them from an embedded preview.
 */
export interface Contents extends Pick<Picture, "exif" | "xmp" | "iptc"> {
  candidates: Candidate[];
  /** The photo's size, before its orientation is applied. */
  size?: Dimensions;
  orientation?: number;
  /** The colour space of the previews. */
  colour?: Colour;
  /** The offset at which the file's data should end. A file that is shorter is truncated. */
  end: number;
  /** The file turned out to be an ordinary TIFF from a camera or a scanner, with no sensor data. */
  isPlainTiff?: boolean;
}

export const sizeOf = (width = 0, height = 0): Dimensions | undefined =>
  [width, height].every((side) => side >= 1 && side < 1 << 20)
    ? { width: Math.round(width), height: Math.round(height) }
    : undefined;

/** Reads an unsigned integer, or returns 0 if the buffer is too short. */
export const uintAt = (bytes: Buffer, at: number, length: number, order: "BE" | "LE"): number =>
  at + length <= bytes.length ? bytes[`readUInt${order}`](at, length) : 0;
