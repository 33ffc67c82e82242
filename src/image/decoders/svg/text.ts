/** Turns an SVG file into plain text, by decompressing it and expanding its XML entities. */
import { gunzipSync } from "node:zlib";
import { systemCode, ThumbsError } from "../../../basics/errors.ts";
import { corrupt, truncated, unsupported } from "../damage.ts";
import { encodingOf, isGzip, isSvg } from "./sniff.ts";

const MAX_GROWTH_MB = 64;
const MAX_ENTITY_DEPTH = 8;

export const tooLarge = (what: string): ThumbsError =>
  new ThumbsError(
    "TOO_LARGE",
    `${what}, the limit for this SVG; simplify the drawing, or export it as a PNG`,
  );

/**
 * Counts the bytes that are added to an SVG's text as it is decompressed and expanded, and throws
 * once there are too many. A drawing and the drawings nested in it share one limit.
 */
export class Growth {
  left = MAX_GROWTH_MB << 20;

  add(bytes: number): void {
    this.left -= bytes;
    if (this.left < 0) throw tooLarge(`its text expands to over ${MAX_GROWTH_MB} MB`);
  }
}

function inflate(bytes: Buffer, growth: Growth): Buffer {
  let text: Buffer;
  try {
    text = gunzipSync(bytes, { maxOutputLength: growth.left + 1 });
  } catch (error) {
    if (systemCode(error) === "ERR_BUFFER_TOO_LARGE") growth.add(Number.POSITIVE_INFINITY);
    throw systemCode(error) === "Z_BUF_ERROR" ? truncated() : corrupt("SVG", "compressed text");
  }
  growth.add(text.length);
  if (isGzip(text) || !isSvg(text))
    throw new ThumbsError("NOT_AN_IMAGE", "not an image: it is a gzip file with no SVG in it");
  return text;
}

function decode(bytes: Buffer): string {
  const encoding = encodingOf(bytes);
  try {
    return new TextDecoder(encoding).decode(bytes);
  } catch {
    throw unsupported(`the text encoding ${encoding}`);
  }
}

const withCharacters = (text: string): string =>
  text.replace(/&#(x[\da-f]{1,5}|\d{1,6});/gi, (_, code) =>
    String.fromCodePoint(Number(`0${code}`)),
  );

/**
 * Returns the offset of the root element. That is the first `<` that is outside comments and
 * quotes, and is not followed by `?` or `!`.
 */
function rootOffset(text: string): number {
  const token = /<!--[\s\S]*?(?:-->|$)|<\?[\s\S]*?(?:\?>|$)|"[^"]*"|'[^']*'|(<[^!?])/g;
  for (const match of text.matchAll(token)) if (match[1]) return match.index;
  return 0;
}

/**
 * Returns the source from the root element on, with its entities expanded. Illustrator's files
 * declare entities of their own.
 */
export function plainText(bytes: Buffer, growth: Growth): string {
  const text = decode(isGzip(bytes) ? inflate(bytes, growth) : bytes);
  const root = rootOffset(text);
  const declarations = text
    .slice(0, root)
    .matchAll(/<!ENTITY\s+([\w.:-]+)\s+(?:"([^"]*)"|'([^']*)')/g);
  const entities = new Map(
    Array.from(declarations, ([, name, double, single]) => [
      name,
      withCharacters(double ?? single),
    ]),
  );
  // Each entity is expanded once and cached. Every reference to the entity still adds its length to
  // `growth`, which limits the size of the expanded text.
  const expanded = new Map<string, string>();
  const expand = (part: string, depth: number): string =>
    part.replace(/&([\w.:-]+);/g, (reference, name) => {
      const value = entities.get(name);
      if (value === undefined || depth > MAX_ENTITY_DEPTH) return reference;
      const whole = expanded.get(name) ?? expand(value, depth + 1);
      expanded.set(name, whole);
      growth.add(whole.length);
      return whole;
    });
  return entities.size > 0 ? expand(text.slice(root), 0) : text.slice(root);
}
