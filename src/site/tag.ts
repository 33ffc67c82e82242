/** Adds attributes to a tag, and takes them off again. What its author typed is never changed. */
import { decodeBuffer } from "encoding-sniffer";
import { Parser } from "htmlparser2";
import type { Dimensions } from "../plan/geometry.ts";
import { type Attributes, attributesHtml } from "../report/markup.ts";

/** Says that the srcset is ours, and lists what else we added. A value since edited is the author's. */
export const MARK = "data-thumbs-added";

/** As its author wrote it. */
export interface Tag {
  html: string;
  attributes: Record<string, string | undefined>;
  /** Where its `src` or `href` ends in `html`. */
  insertAt: number;
}

function attributesIn(html: string): { name: string; value: string; start: number; end: number }[] {
  const all: ReturnType<typeof attributesIn> = [];
  const parser: Parser = new Parser({
    onattribute: (name, value) =>
      all.push({ name, value, start: parser.startIndex, end: parser.endIndex }),
  });
  parser.end(html);
  // Of two with one name, the first counts.
  return all.reverse();
}

export function readTag(html: string, encoding: string): Tag {
  const places = attributesIn(html);
  const decode = (): string =>
    decodeBuffer(Buffer.from(html, "latin1"), { userEncoding: encoding });
  const values =
    encoding === "UTF-16" || !/[\x80-\xff]/.test(html) ? places : attributesIn(decode());
  const attributes = Object.fromEntries(values.map(({ name, value }) => [name, value]));
  const insertAt = places.findLast(({ name }) => name === "src" || name === "href")?.end ?? 0;
  if (!(MARK in attributes)) return { html, attributes, insertAt };

  const isOurs = (name: string): boolean =>
    [MARK, "srcset", "imagesrcset"].includes(name) ||
    `;${attributes[MARK]};`.includes(`;${name}=${attributes[name]};`);
  const own = places
    .filter(({ name }) => isOurs(name))
    .reduce(
      (rest, { start, end }) => rest.slice(0, start).replace(/\s$/, "") + rest.slice(end),
      html,
    );
  return readTag(own, encoding);
}

/** The page may be in any encoding. */
const toAscii = (html: string): string =>
  html.replace(/[^\0-~]/gu, (one) => `&#${one.codePointAt(0)};`);

/** The first of `wanted` is the srcset. */
export function withAttributes({ html, attributes, insertAt }: Tag, wanted: Attributes): string {
  const added = Object.entries(wanted).filter(([name, value]) => value && !(name in attributes));
  const mark = added.slice(1).map((pair) => pair.join("="));
  const text = attributesHtml({ ...Object.fromEntries(added), [MARK]: mark.join(";") });
  return html.slice(0, insertAt) + toAscii(text) + html.slice(insertAt);
}

const pixels = (value = ""): number | undefined =>
  Number(/^\s*([\d.]+)(px)?\s*$/i.exec(value)?.[1]) || undefined;

export const givenSize = ({ attributes }: Tag): Partial<Dimensions> => ({
  width: pixels(attributes.width),
  height: pixels(attributes.height),
});

export const withSources = (img: string, sources: string): string =>
  sources ? `<picture ${MARK}>${toAscii(sources)}${img}</picture>` : img;
