/** What `thumbs html` says it did. */
import prettyBytes from "pretty-bytes";
import type { Output, Summary } from "./results.ts";

export interface SiteFigures {
  pages: number;
  pagesChanged: number;
  /** `<img>` tags that now offer our files. */
  tagsRewritten: number;
  /** The others by their reason, each with one example. */
  tagsLeft: Record<string, { count: number; page: string; src: string }>;
  /** Of the rewritten tags' pictures: the originals, and the most that a browser now fetches. */
  bytesBefore: number;
  bytesAfter: number;
  /** The originals that say where they were taken. */
  withLocation: string[];
}

export interface SiteSummary extends Summary {
  site: SiteFigures;
}

/** How the `<img>` tags fared. One with neither a reason nor a picture had no result in this run. */
export function tagFigures(
  tags: { page: string; reference: string; source?: string; reason?: string }[],
  pictures: Map<string | undefined, { bytes: number; candidates: Output[] }>,
): Omit<SiteFigures, "pages" | "pagesChanged" | "withLocation"> {
  const tagsLeft: SiteFigures["tagsLeft"] = {};
  const figures = { tagsRewritten: 0, tagsLeft, bytesBefore: 0, bytesAfter: 0 };
  const weighed = new Set();
  for (const { page, reference, source, reason } of tags) {
    const picture = pictures.get(source);
    if (reason || !picture) {
      const why = reason ?? "its picture failed, or is not included";
      tagsLeft[why] ??= { count: 0, page, src: reference.slice(0, 80) };
      tagsLeft[why].count++;
      continue;
    }
    figures.tagsRewritten++;
    if (weighed.has(picture)) continue;
    weighed.add(picture);
    figures.bytesBefore += picture.bytes;
    figures.bytesAfter += Math.max(...picture.candidates.map(({ bytes }) => bytes));
  }
  return figures;
}

export function notesOf(figures: SiteFigures, dryRun: boolean): string[] {
  const { pages, pagesChanged, tagsRewritten, bytesBefore, bytesAfter, withLocation } = figures;
  const left = Object.entries(figures.tagsLeft);
  const tags = left.reduce((sum, [, { count }]) => sum + count, tagsRewritten);
  const weights = `, from ${prettyBytes(bytesBefore)} to ${prettyBytes(bytesAfter)} of pictures`;
  const located = withLocation.slice(0, 5).join(", ");
  const more = withLocation.length > 5 ? ` and ${withLocation.length - 5} more` : "";
  return [
    `${tagsRewritten} of ${tags} tags ${dryRun ? "to rewrite" : "rewritten"}` +
      `${tagsRewritten > 0 && !dryRun ? weights : ""}; ` +
      `${pagesChanged} of ${pages} pages ${dryRun ? "to change" : "changed"}`,
    ...left.map(([why, { count, page, src }]) => `${count} left: ${why} (${src} on ${page})`),
    ...(located ? [`published originals that hold a location: ${located}${more}`] : []),
  ];
}
