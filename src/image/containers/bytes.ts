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

export const uintLE = (value: number, length: number): Buffer => uintBE(value, length).reverse();

/** Brings a part to an even length. */
export const paddingOf = ({ length }: Buffer): Buffer => Buffer.alloc(length % 2);
