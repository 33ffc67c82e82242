/** The errors for a file that cannot be drawn, and helpers that detect damage. */
import { reasonOf, ThumbsError } from "../../basics/errors.ts";
import type { Picture } from "./picture.ts";

/**
 * The formats for which `diagnose` never reports a truncated file. Such files have already been
 * checked for truncation before decoding, and their decoders' messages cannot tell missing data
 * from bad data.
 */
const KNOWN_WHOLE = ["png", "webp", "gif", "avif", "svg"];
const ENDS_EARLY =
  /premature end|truncat|unexpected ?end|end.?of.?(file|stream)|insufficient|not enough data|read error|bad seek|inconsistent with stream length/i;
const LACKS_FEATURE = /not (configured|supported|implemented)|unsupported (?!image format)/i;

/**
 * A run of this many zero bytes is taken as a sign of damage. A failed copy or a bad sector leaves
 * a run at least this long.
 */
const ZERO_RUN = Buffer.alloc(256);

export const hasZeroRun = (bytes: Buffer): boolean => bytes.includes(ZERO_RUN);

export function withoutZeroTail(bytes: Buffer): Buffer {
  let end = bytes.length;
  while (bytes[end - 1] === 0) end--;
  return bytes.subarray(0, end);
}

export const endsEarly = (error: unknown): boolean => ENDS_EARLY.test(reasonOf(error));

export const truncated = (): ThumbsError =>
  new ThumbsError(
    "TRUNCATED",
    "the file is truncated: its pixel data ends early; copy or download it again",
  );

export const corrupt = (format: string, part = "pixel data"): ThumbsError =>
  new ThumbsError(
    "CORRUPT",
    `its ${format} ${part} is damaged; restore the file from another copy`,
  );

export const unsupported = (feature: string): ThumbsError =>
  new ThumbsError(
    "UNSUPPORTED",
    `it uses ${feature}, which thumbs cannot draw; export it as a PNG or JPEG from a program that can`,
  );

/**
 * Wraps a picture so that `check` runs just before the picture is decoded. Use this for a costly
 * check that should run only after the picture has passed the size limits.
 */
export const checkedFirst = (picture: Picture, check: () => void | Promise<void>): Picture => ({
  ...picture,
  async decode(requests) {
    await check();
    return picture.decode(requests);
  },
});

/** Turns an error from sharp or ImageMagick into one with a code and a one-line reason. */
export function diagnose(error: unknown, format: string): ThumbsError {
  if (!KNOWN_WHOLE.includes(format) && endsEarly(error)) return truncated();
  const [line] = reasonOf(error)
    .replace(/^Input \w+ (has corrupt header:|contains)/, "")
    .trim()
    .split("\n");
  const reason = line.replace(/ `.*/, "") || "damaged header";
  return new ThumbsError(
    LACKS_FEATURE.test(reason) ? "UNSUPPORTED" : "CORRUPT",
    `cannot decode it: ${reason}; if another program opens the file, save a new copy from there`,
  );
}
