import type { Dimensions } from "../../../plan/geometry.ts";
import type { Colour } from "../../colour/step.ts";
import type { Picture } from "../picture.ts";

/** Bytes that may be a preview. */
export interface Candidate {
  offset: number;
  length: number;
  /** Where it has one of its own. */
  colour?: Colour;
  isJpegXl?: boolean;
}

/** What a RAW file's container says. What it leaves open is taken from its previews' own EXIF. */
export interface Contents extends Pick<Picture, "exif" | "xmp" | "iptc"> {
  candidates: Candidate[];
  /** Of the photo, before it is turned. */
  size?: Dimensions;
  orientation?: number;
  /** Of its previews. */
  colour?: Colour;
  /** A shorter file is truncated. */
  end: number;
  /** It is a TIFF picture from a camera or a scanner, with no sensor data. */
  isPlainTiff?: boolean;
}

export const sizeOf = (width = 0, height = 0): Dimensions | undefined =>
  [width, height].every((side) => side >= 1 && side < 1 << 20)
    ? { width: Math.round(width), height: Math.round(height) }
    : undefined;

/** Zero where the bytes end first. */
export const uintAt = (bytes: Buffer, at: number, length: number, order: "BE" | "LE"): number =>
  at + length <= bytes.length ? bytes[`readUInt${order}`](at, length) : 0;
