/** The pieces of a page or style sheet that `thumbs html` may replace. */

export interface Span {
  /** Where the piece starts in the file's text. */
  start: number;
  /** What the file holds there now. This includes whatever an earlier run added. */
  found: string;
  /** What the author wrote there. */
  html: string;
  /** The URL that relative URLs in the piece are resolved against. */
  base: string;
}

/** A span that names a file: an `<img>`, a `<link>`, or a URL in CSS. */
export interface FileReference extends Span {
  /** The path of the page or style sheet that holds the span. */
  page: string;
  /** The URL as the author wrote it. */
  reference: string;
  /** The path in the site that the URL leads to. It is undefined for another site's file. */
  source?: string;
  /** Why the span is left as its author wrote it. This text is shown in the run's summary. */
  reason?: string;
}

/** A span and its new text. */
export type SpanEdit = [span: Span, text: string];

/**
 * Applies the edits to `text`. Throws if a span's original text is no longer at its position, which
 * means the file changed after it was scanned.
 */
export function withEdits(text: string, edits: SpanEdit[]): string {
  let [result, end] = ["", 0];
  const inOrder = edits.toSorted(
    ([a], [b]) => a.start - b.start || a.found.length - b.found.length,
  );
  for (const [{ start, found }, replacement] of inOrder) {
    if (!text.startsWith(found, start))
      throw new Error("it changed while its pictures were being made; run thumbs html again");
    result += text.slice(end, start) + replacement;
    end = start + found.length;
  }
  return result + text.slice(end);
}
