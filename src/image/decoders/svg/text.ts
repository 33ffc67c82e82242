/** An SVG as plain text, in which nothing is compressed or hidden behind an entity. */
import { gunzipSync } from "node:zlib";
import { systemCode, ThumbsError } from "../../../basics/errors.ts";
import { corrupt, truncated, unsupported } from "../damage.ts";
import { encodingOf, isGzip, isSvg } from "./sniff.ts";

const MAX_GROWTH_MB = 64;
const MAX_ENTITY_DEPTH = 8;

export const tooLarge = (what: string): ThumbsError =>
  new ThumbsError("TOO_LARGE", `${what}, the limit for this SVG`);

/** What a drawing and those within it may still grow by, through compression and entities. */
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

/** Where the root element starts. Before it, `<` is followed by `?` or `!`, or is quoted. */
function rootOffset(text: string): number {
  const token = /<!--[\s\S]*?(?:-->|$)|<\?[\s\S]*?(?:\?>|$)|"[^"]*"|'[^']*'|(<[^!?])/g;
  for (const match of text.matchAll(token)) if (match[1]) return match.index;
  return 0;
}

/** Gives the root element. Illustrator, for one, declares entities of its own. */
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
  // An entity is expanded once, and each use of it is then counted in full.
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
