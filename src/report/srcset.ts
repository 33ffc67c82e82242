/** Decides which of a picture's files a `srcset` offers. This module also runs in a browser. */

/** What the choice depends on. */
interface SrcsetFile {
  format: string;
  width: number;
  bytes: number;
}

/**
 * Leaves out each file for which a wider one of the same format is no heavier. A screenshot often
 * gains bytes when it is shrunk, and a phone would then download more than a desktop does.
 */
export function worthOffering<T extends SrcsetFile>(files: T[]): T[] {
  const beats = (a: T, b: T): boolean =>
    a.format === b.format && a.width > b.width && a.bytes <= b.bytes;
  return files.filter((file) => !files.some((other) => beats(other, file)));
}
