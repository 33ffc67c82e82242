import { isHtml, startsWith } from "../signatures.ts";

/**
 * The number of bytes to search for the `<svg>` element, which can follow a long licence comment.
 */
const SVG_HEAD_BYTES = 65536;

/** Matches a file whose first character, after any byte order mark and blank space, is not `<`. */
const NOT_XML = /^[\s\0\xef\xbb\xbf\xfe\xff]*[^<\s\0\xef\xbb\xbf\xfe\xff]/;

export const isGzip = startsWith("\x1f\x8b");

/**
 * Returns an XML file's text encoding, from its byte order mark, its first character or its
 * declaration.
 */
export function encodingOf(bytes: Buffer): string {
  if (startsWith("\xff\xfe", "<\0")(bytes)) return "utf-16le";
  if (startsWith("\xfe\xff", "\0<")(bytes)) return "utf-16be";
  const declared = /^\s*<\?xml[^>]*encoding\s*=\s*["']([\w.:-]+)/.exec(
    bytes.toString("latin1", 0, 200),
  )?.[1];
  // Ignore a declared encoding of UTF-16. The declaration was just read with one byte for each
  // character, so the file cannot really be UTF-16.
  return !declared || /^utf-?16/i.test(declared) ? "utf-8" : declared;
}

export function isSvg(bytes: Buffer): boolean {
  if (isGzip(bytes)) return true;
  // This rules out most other files without decoding 64 kB of them.
  if (NOT_XML.test(bytes.toString("latin1", 0, 16))) return false;
  const encoding = encodingOf(bytes);
  const decoder = new TextDecoder(encoding.startsWith("utf-16") ? encoding : "utf-8");
  const text = decoder.decode(bytes.subarray(0, SVG_HEAD_BYTES)).trimStart();
  return text.startsWith("<") && /<(\w+:|!DOCTYPE )?svg[\s>]/.test(text) && !isHtml(bytes);
}
