import { isUtf8 } from "node:buffer";

/** EXIF and IPTC seldom state their encoding. Programs write UTF-8, and older ones Windows-1252. */
export function decodeText(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  // Unless it streams, Node 20 decodes this as Latin-1, which lacks the dashes and curly quotes.
  return new TextDecoder("windows-1252").decode(bytes, { stream: true });
}
