/** Functions that recognise a file's format from its first bytes. */

/**
 * Returns a test for whether a file starts with one of the signatures. Each character stands for
 * one byte.
 */
export const startsWith =
  (...signatures: string[]) =>
  (head: Buffer): boolean =>
    signatures.some((signature) => head.toString("latin1", 0, signature.length) === signature);

/**
 * Returns the brands (the four-letter format codes) in the ftyp box of an MP4, HEIF or AVIF file,
 * as one string. Returns an empty string for any other file.
 */
export const brandsOf = (head: Buffer): string =>
  head.toString("latin1", 4, 8) === "ftyp"
    ? head.toString("latin1", 8, Math.min(64, head.readUInt32BE(0)))
    : "";

export const isHtml = (bytes: Buffer): boolean =>
  /<(!doctype html|html|head|body)[\s>]/i.test(bytes.toString("latin1", 0, 1024).split("<svg")[0]);

/** TGA has no signature, so this checks that its header's fields are possible. */
export function isTga(bytes: Buffer): boolean {
  const [, colourMap, type] = bytes;
  const depthFits = [8, 15, 16, 24, 32].includes(bytes[16]);
  return bytes.length > 18 && colourMap <= 1 && [1, 2, 3, 9, 10, 11].includes(type) && depthFits;
}
