/** Says what is wrong with a file that a decoder has refused. */
import { reasonOf, ThumbsError } from "../../basics/errors.ts";

/** These decoders use the same words for missing and for damaged data, so the structure is asked. */
const HAS_ITS_END: Partial<Record<string, (bytes: Buffer) => boolean>> = {
  png: (bytes) => bytes.includes("IEND"),
  webp: (bytes) => bytes.length >= 8 + bytes.readUInt32LE(4),
  svg: () => true,
};
const ENDS_EARLY =
  /premature end|truncat|unexpected ?end|end.?of.?(file|stream)|insufficient|not enough data|read error|bad seek/i;

export const truncated = (): ThumbsError =>
  new ThumbsError("TRUNCATED", "the file is truncated: its pixel data ends early");

/** `bytes` is the whole file, where that is at hand. */
export function diagnose(error: unknown, format: string, bytes: Buffer | undefined): ThumbsError {
  const text = reasonOf(error);
  const hasItsEnd = bytes && HAS_ITS_END[format]?.(bytes);
  if (!(hasItsEnd ?? !ENDS_EARLY.test(text))) return truncated();
  const [first] = text
    .replace(/^Input \w+ (has corrupt header:|contains)/, "")
    .trim()
    .split("\n");
  return new ThumbsError(
    "CORRUPT",
    `cannot decode it: ${first.replace(/ `.*/, "") || "damaged header"}`,
  );
}
