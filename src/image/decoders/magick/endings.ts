/** Detects files whose end is cut off or zeroed, which ImageMagick would draw without an error. */
import { findBox } from "../../containers/boxes.ts";
import { truncated, withoutZeroTail } from "../damage.ts";
import { checkPsd } from "./psd.ts";

/**
 * The fewest zeros at the end of a file that count as lost data. A shorter run may be mere padding,
 * in a file that lacks only its end marker.
 */
const MIN_LOST_BYTES = 16;

const endsWith =
  (marker: string) =>
  (bytes: Buffer): void => {
    const data = withoutZeroTail(bytes);
    if (
      bytes.length - data.length >= MIN_LOST_BYTES &&
      data.toString("hex", data.length - 2) !== marker
    )
      throw truncated();
  };

const checkCodestream = endsWith("ffd9");
const checkRunLengths = endsWith("0001");

export const CHECKS: Partial<Record<string, (bytes: Buffer) => void>> = {
  psd: checkPsd,
  j2k: checkCodestream,
  jp2(bytes) {
    const codestream = findBox(bytes, "jp2c");
    if (codestream) checkCodestream(codestream);
  },
  bmp(bytes) {
    // Check only run-length encoded files, which have 1 or 2 in the compression field at byte 30.
    // Byte 14 is the header's length, and a header of under 40 bytes has no compression field.
    if (bytes[14] >= 40 && (bytes[30] === 1 || bytes[30] === 2)) checkRunLengths(bytes);
  },
};
