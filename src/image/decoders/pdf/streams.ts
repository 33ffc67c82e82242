/** PDFium reads each stream of a PDF in one piece. This file recognises those reads. */
import type { ReadBytes } from "../../containers/tiff.ts";

/** Where a stream's data lies in the file, and the text of the dictionary before it. */
export interface PdfStream {
  offset: number;
  length: number;
  dictionary: string;
}

/**
 * How many bytes before a stream are searched for its dictionary. This is enough for a dictionary
 * that holds a palette of 256 colours, written with escape sequences.
 */
const MAX_DICTIONARY_BYTES = 8192;

export const textBefore = (read: ReadBytes, offset: number, length: number): string =>
  read(Math.max(0, offset - length), Math.min(offset, length)).toString("latin1");

/** Returns the stream whose data starts at `offset`, if there is one. */
export function streamAt(read: ReadBytes, offset: number, length: number): PdfStream | undefined {
  if (!/(?<!end)stream *(\r\n|\n|\r)$/.test(textBefore(read, offset, 16))) return undefined;
  const before = textBefore(read, offset, MAX_DICTIONARY_BYTES);
  return { offset, length, dictionary: before.slice(before.lastIndexOf("obj") + 1) };
}

/** Returns the name of the outermost compression or encoding, such as `FlateDecode`. */
export const filterOf = ({ dictionary }: PdfStream): string | undefined =>
  /\/Filter[\s[]*\/(\w+)/.exec(dictionary)?.[1];

/** Returns a whole number from the dictionary, or 0 if it is absent or refers to another object. */
export const entryOf = ({ dictionary }: PdfStream, key: string): number =>
  Number(new RegExp(`/${key}\\s+(\\d+)\\b(?!\\s+\\d+\\s+R)`).exec(dictionary)?.[1] ?? 0);

/** An object stream holds other objects, compressed together. */
export const isObjectStream = ({ dictionary }: PdfStream): boolean =>
  dictionary.includes("/ObjStm");
