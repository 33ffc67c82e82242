/** Metadata as it is stored: a TIFF, an XMP packet and IPTC's datasets. */
export interface Blocks {
  exif?: Buffer;
  xmp?: Buffer;
  iptc?: Buffer;
}

/** Joins the parts that are there. Strings are in Latin-1. */
export const bytesOf = (...parts: (Buffer | string | undefined)[]): Buffer =>
  Buffer.concat(
    parts.flatMap((part) =>
      typeof part === "string" ? Buffer.from(part, "latin1") : (part ?? []),
    ),
  );

export function uintBE(value: number, length: number): Buffer {
  const bytes = Buffer.alloc(length);
  bytes.writeUIntBE(value, 0, length);
  return bytes;
}
