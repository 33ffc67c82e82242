/** Adds attributes to an HTML tag in such a way that a later run can restore the tag byte for byte. */
import { decodeBuffer } from "encoding-sniffer";
import { Parser } from "htmlparser2";
import { type Attributes, attributesHtml } from "../report/markup.ts";

/**
 * The name of the attribute that thumbs puts on every tag that it changes. Its value lists the
 * other attributes that thumbs added, with their values, as in `sizes=600px`. If an attribute no
 * longer has the listed value, the author has edited it, and a later run leaves that attribute in
 * place.
 */
export const MARK = "data-thumbs-added";
/**
 * The attribute that records the tag's `src` at the time when thumbs added a `srcset`. The script
 * that thumbs adds to the site uses it to notice when `src` changes.
 */
export const SRC_MARK = "data-thumbs-src";
/**
 * When thumbs replaces one of the author's attributes, it keeps the original attribute in the tag,
 * with this prefix before its name.
 */
export const KEPT = "data-thumbs-own-";
/**
 * The attributes that are not listed in the value of `MARK`, because their values are too long to
 * repeat. If a tag has `MARK`, these attributes always count as added by thumbs.
 */
const UNLISTED = ["srcset", "imagesrcset", SRC_MARK];

/** A tag as its author wrote it, without anything that an earlier run added. */
export interface AuthorsTag {
  html: string;
  attributes: Record<string, string | undefined>;
}

interface AttributePlace {
  name: string;
  value: string;
  start: number;
  end: number;
}

/**
 * Lists a tag's attributes from last to first, so that a caller can edit each in turn without
 * shifting the offsets of the rest.
 */
function attributesIn(html: string): AttributePlace[] {
  const all: AttributePlace[] = [];
  const parser: Parser = new Parser({
    onattribute: (name, value) =>
      all.push({ name, value, start: parser.startIndex, end: parser.endIndex }),
  });
  parser.end(html);
  return all.reverse();
}

/** Decodes a piece of a file that was read with one character for each byte. */
export const decoded = (text: string, encoding: string): string =>
  encoding === "UTF-16" || !/[\x80-\xff]/.test(text)
    ? text
    : decodeBuffer(Buffer.from(text, "latin1"), { userEncoding: encoding });

/** Parses a tag, and undoes whatever an earlier run did to it. */
export function readTag(html: string, encoding: string): AuthorsTag {
  // If a name occurs twice, the first value wins, as it does in a browser.
  const attributes = Object.fromEntries(
    attributesIn(decoded(html, encoding)).map(({ name, value }) => [name, value]),
  );
  if (!(MARK in attributes)) return { html, attributes };

  const isAdded = (name: string): boolean =>
    [MARK, ...UNLISTED].includes(name) ||
    `;${attributes[MARK]};`.includes(`;${name}=${attributes[name]};`);
  let restored = html;
  for (const { name, start, end } of attributesIn(html)) {
    const plainName = name.replace(KEPT, "");
    const isEdited = plainName in attributes && !isAdded(plainName);
    const before = restored.slice(0, start);
    if (isAdded(name) || (name !== plainName && isEdited))
      restored = before.replace(/\s$/, "") + restored.slice(end);
    else if (name !== plainName) restored = before + restored.slice(start + KEPT.length);
  }
  return readTag(restored, encoding);
}

/**
 * Replaces non-ASCII characters with numeric character references, which are valid whatever the
 * page's encoding is.
 */
export const toAscii = (html: string): string =>
  html.replace(/[^\0-~]/gu, (one) => `&#${one.codePointAt(0)};`);

/** Returns the tag with the wanted attributes, which are put after its `src` or `href`. */
export function withAttributes({ html, attributes }: AuthorsTag, wanted: Attributes): string {
  const added = Object.entries(wanted).filter(
    ([name, value]) => value && value !== attributes[name],
  );
  const mark = added.filter(([name]) => !UNLISTED.includes(name)).map((pair) => pair.join("="));
  const text = toAscii(attributesHtml({ ...Object.fromEntries(added), [MARK]: mark.join(";") }));
  const places = attributesIn(html);
  const link = places.findLast(({ name }) => name === "src" || name === "href");
  let result = html;
  for (const place of places) {
    if (place === link) result = result.slice(0, place.end) + text + result.slice(place.end);
    if (added.some(([name]) => name === place.name))
      result = result.slice(0, place.start) + KEPT + result.slice(place.start);
  }
  return result;
}

/** Wraps an `<img>` in a `<picture>` with these `<source>` tags, if there are any. */
export const withSources = (img: string, sources: string): string =>
  sources ? `<picture ${MARK}>${toAscii(sources)}${img}</picture>` : img;
