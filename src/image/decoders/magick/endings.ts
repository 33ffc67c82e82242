/** Finds the cut or zeroed ends that ImageMagick would draw. */
import { findBox } from "../../containers/boxes.ts";
import { truncated, withoutZeroTail } from "../damage.ts";
import { checkPsd } from "./psd.ts";

/** Fewer can be the padding of a file that only lacks its end marker. */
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
    // The oldest header has no field for compression.
    if (bytes[14] >= 40 && (bytes[30] === 1 || bytes[30] === 2)) checkRunLengths(bytes);
  },
};
