import { isHtml, startsWith } from "../signatures.ts";

/** An SVG's root element can follow a long licence comment. */
const SVG_HEAD_BYTES = 16384;

export function isSvg(bytes: Buffer): boolean {
  if (startsWith("\x1f\x8b")(bytes)) return true;
  const text = bytes.toString("utf8", 0, SVG_HEAD_BYTES).trimStart();
  return text.startsWith("<") && /<(\w+:)?svg[\s>]/.test(text) && !isHtml(bytes);
}
