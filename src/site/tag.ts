/** Writes one `<img>` anew. What it had already stays as it was typed, but for `src`. */
import { Parser } from "htmlparser2";
import { attributesHtml } from "../report/markup.ts";
import { type ManifestOutput, pictureParts } from "../report/picture.ts";
import type { ImageTag } from "./scan.ts";
import { sizingOf } from "./sizing.ts";

export interface Edit {
  start: number;
  end: number;
  text: string;
}

export function applyEdits(original: string, edits: Edit[]): string {
  const sorted = edits.toSorted((a, b) => a.start - b.start);
  const pieces = sorted.map(
    ({ start, text }, index) => original.slice(sorted[index - 1]?.end ?? 0, start) + text,
  );
  return pieces.join("") + original.slice(sorted.at(-1)?.end ?? 0);
}

/** Where each attribute is in a tag. Of two with one name, the first counts. */
function attributePlaces(html: string): Map<string, Omit<Edit, "text">> {
  const places = new Map<string, Omit<Edit, "text">>();
  const parser: Parser = new Parser({
    onattribute(name) {
      if (!places.has(name)) places.set(name, { start: parser.startIndex, end: parser.endIndex });
    },
  });
  parser.end(html);
  return places;
}

export function rewriteTag(tag: ImageTag, outputs: ManifestOutput[], isFirst: boolean): string {
  const { html, attributes } = tag;
  const { largest, srcset, sourcesHtml } = pictureParts(outputs);
  const isUrgent = isFirst || attributes.fetchpriority?.toLowerCase() === "high";
  const loading = attributes.loading?.toLowerCase() ?? (isUrgent ? undefined : "lazy");
  const { added, auto, sizes } = sizingOf(tag, largest, loading === "lazy");
  const style = auto.map((axis) => `${axis}:auto;`).join("");

  const wanted = { srcset, sizes, ...added, style: style || undefined, loading };
  const lacking = Object.entries(wanted).filter(([name]) => attributes[name] === undefined);
  const newTexts: Record<string, (old: string) => string> = {
    src: () => attributesHtml({ src: largest.url, ...Object.fromEntries(lacking) }).trimStart(),
    style: (old) => (style ? old.replace(/=\s*["']?|$/, (start) => (start || "=") + style) : old),
  };
  const edits = [...attributePlaces(html)]
    .filter(([name]) => Object.hasOwn(newTexts, name))
    .map(([name, { start, end }]) => ({
      start,
      end,
      text: newTexts[name](html.slice(start, end)),
    }));

  const [sources, img] = [sourcesHtml(attributes.sizes ?? sizes), applyEdits(html, edits)];
  return sources ? `<picture>${sources}${img}</picture>` : img;
}
