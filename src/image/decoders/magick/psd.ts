/**
 * Reads two things in a Photoshop file that ImageMagick gets wrong: whether the flattened picture
 * is whole, and whether it has alpha.
 */
import { corrupt, hasZeroRun, truncated } from "../damage.ts";

const HEADER_BYTES = 26;
const RUN_LENGTHS = 1;
/**
 * The tags of the blocks that hold the layers of a file with 16 or 32 bits a channel. Such a file
 * does not keep its layers in the usual section.
 */
const DEEP_LAYERS = ["8BIMLr16", "8BIMLr32"];

function sectionsOf(bytes: Buffer): { layers: Buffer; merged: Buffer; lengthBytes: number } {
  const lengthBytes = bytes[5] === 2 ? 8 : 4;
  let at = HEADER_BYTES;
  const next = (size: number): Buffer => {
    if (at + size > bytes.length) throw truncated();
    const start = at + size;
    at = start + (size === 8 ? Number(bytes.readBigUInt64BE(at)) : bytes.readUInt32BE(at));
    return bytes.subarray(start, at);
  };
  next(4); // the palette
  next(4); // the resources
  return { layers: next(lengthBytes), merged: bytes.subarray(at), lengthBytes };
}

export function checkPsd(bytes: Buffer): void {
  const { merged, lengthBytes } = sectionsOf(bytes);
  if (merged.length < 2) throw truncated();
  const rows = bytes.readUInt16BE(12) * bytes.readUInt32BE(14);
  const compression = merged.readUInt16BE();
  const rowBytes = Math.ceil((bytes.readUInt32BE(18) * bytes.readUInt16BE(22)) / 8);
  if (compression === 0 && merged.length < 2 + rows * rowBytes) throw truncated();
  if (compression !== RUN_LENGTHS) return;

  const countBytes = lengthBytes / 2;
  const start = 2 + rows * countBytes;
  let end = start;
  for (let at = 2; at < start && end <= merged.length; at += countBytes)
    end += merged.readUIntBE(at, countBytes);
  if (end > merged.length) throw truncated();
  if (hasZeroRun(merged.subarray(2, end))) throw corrupt("PSD");
}

/**
 * Whether the first channel after the colour channels is alpha, rather than a saved selection.
 * Photoshop shows that it is alpha by writing a negative layer count.
 */
export function psdHasAlpha(bytes: Buffer): boolean {
  const { layers, lengthBytes } = sectionsOf(bytes);
  const isNegative = (at: number): boolean => layers[at + lengthBytes] >= 0x80;
  if (layers.subarray(0, lengthBytes).some(Boolean)) return isNegative(0);
  return DEEP_LAYERS.some(
    (key) => layers.includes(key) && isNegative(layers.indexOf(key) + key.length),
  );
}
