/**
 * Joins the parts into one buffer. Undefined parts are skipped, and strings are encoded as Latin-1.
 */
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

export const uintLE = (value: number, length: number): Buffer => uintBE(value, length).reverse();

/** Returns the zero byte, if any, that must follow a buffer to make its length even. */
export const paddingOf = ({ length }: Buffer): Buffer => Buffer.alloc(length % 2);
