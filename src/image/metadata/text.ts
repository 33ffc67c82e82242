import { isUtf8 } from "node:buffer";

/**
 * Decodes text as UTF-8 if it is valid UTF-8, and otherwise as Windows-1252, which older programs
 * write. The encoding has to be guessed, because EXIF and IPTC seldom state it.
 */
export function decodeText(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  // Without `stream: true`, Node 20 decodes Windows-1252 as Latin-1, which lacks the dashes and
  // curly quotes.
  return new TextDecoder("windows-1252").decode(bytes, { stream: true });
}
