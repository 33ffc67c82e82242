/** The figures and notes in the summary of `thumbs html`. */
import prettyBytes from "pretty-bytes";
import type { Output, Summary } from "./results.ts";

/**
 * The tags or backgrounds that were not rewritten, counted by reason. `page` and `src` give one
 * example for each reason.
 */
export type LeftAlone = Record<string, { count: number; page: string; src: string }>;

/** What `thumbs html` did to a site. */
export interface SiteFigures {
  /** How many HTML files the site has. */
  pages: number;
  /** How many of them this run changed. */
  pagesChanged: number;
  /** How many `<img>` tags now offer a lighter file. */
  tagsRewritten: number;
  /** The `<img>` tags that were not rewritten. */
  tagsLeft: LeftAlone;
  /** How many CSS backgrounds now use a lighter file. */
  backgroundsRewritten: number;
  /** The backgrounds that name a raster picture of this site but were not rewritten. */
  backgroundsLeft: LeftAlone;
  /** The size of the originals of the rewritten tags and backgrounds. */
  bytesBefore: number;
  /**
   * The total size in bytes of the files that replace those originals. Where a browser can choose
   * among several files for one original, only the largest is counted.
   */
  bytesAfter: number;
  /** The originals whose metadata says where they were taken. */
  withLocation: string[];
}

/** The summary of a run of `thumbs html`. */
export interface SiteSummary extends Summary {
  site: SiteFigures;
}

/**
 * One use of a picture on a page, in an `<img>` or a CSS background. `source` is the picture's
 * path. If the tag or background was not rewritten, `reason` may say why.
 */
interface PictureMention {
  page: string;
  reference: string;
  source?: string;
  reason?: string;
}

interface Converted {
  bytes: number;
  candidates: Output[];
  background?: Output;
  reason?: string;
}

/**
 * Counts the tags and backgrounds that were and were not rewritten. Also adds up the bytes of the
 * rewritten pictures, before and after.
 */
export function useFigures(
  tags: PictureMention[],
  backgrounds: PictureMention[],
  pictures: Map<string | undefined, Converted>,
): Omit<SiteFigures, "pages" | "pagesChanged" | "withLocation"> {
  const heaviest = new Map<Converted, number>();
  function tally(
    mentions: PictureMention[],
    filesOf: (picture: Converted) => Output[],
  ): [number, LeftAlone] {
    const left: LeftAlone = {};
    let rewritten = 0;
    for (const { page, reference, source, reason } of mentions) {
      const picture = pictures.get(source);
      const weights = picture ? filesOf(picture).map(({ bytes }) => bytes) : [];
      if (picture && !reason && weights.length > 0) {
        rewritten++;
        heaviest.set(picture, Math.max(heaviest.get(picture) ?? 0, ...weights));
        continue;
      }
      const byDefault = picture
        ? "no lighter file could be made"
        : "its picture failed, or is not included";
      const why = reason ?? picture?.reason ?? byDefault;
      left[why] ??= { count: 0, page, src: reference.slice(0, 80) };
      left[why].count++;
    }
    return [rewritten, left];
  }
  const [tagsRewritten, tagsLeft] = tally(tags, ({ candidates }) => candidates);
  const [backgroundsRewritten, backgroundsLeft] = tally(backgrounds, (one) =>
    [one.background ?? []].flat(),
  );
  const bytesBefore = sum([...heaviest.keys()].map(({ bytes }) => bytes));
  const bytesAfter = sum([...heaviest.values()]);
  return {
    tagsRewritten,
    tagsLeft,
    backgroundsRewritten,
    backgroundsLeft,
    bytesBefore,
    bytesAfter,
  };
}

const sum = (numbers: number[]): number => numbers.reduce((a, b) => a + b, 0);

const share = (rewritten: number, left: LeftAlone): string =>
  `${rewritten} of ${rewritten + sum(Object.values(left).map(({ count }) => count))}`;

const leftNotes = (left: LeftAlone, noun: (count: number) => string): string[] =>
  Object.entries(left).map(
    ([why, { count, page, src }]) => `${count} ${noun(count)}left: ${why} (${src} on ${page})`,
  );

/** Puts the figures into lines for the terminal. */
export function notesOf(figures: SiteFigures, dryRun: boolean): string[] {
  const { pages, pagesChanged, bytesBefore, bytesAfter, withLocation } = figures;
  const tags = share(figures.tagsRewritten, figures.tagsLeft);
  const backgrounds = share(figures.backgroundsRewritten, figures.backgroundsLeft);
  const weights = `, from ${prettyBytes(bytesBefore)} to ${prettyBytes(bytesAfter)} of pictures`;
  const located = withLocation.slice(0, 5).join(", ");
  const more = withLocation.length > 5 ? ` and ${withLocation.length - 5} more` : "";
  return [
    `${tags} tags ${backgrounds === "0 of 0" ? "" : `and ${backgrounds} backgrounds `}` +
      `${dryRun ? "to rewrite" : "rewritten"}${bytesBefore > 0 && !dryRun ? weights : ""}; ` +
      `${pagesChanged} of ${pages} pages ${dryRun ? "to change" : "changed"}`,
    ...leftNotes(figures.tagsLeft, () => ""),
    ...leftNotes(figures.backgroundsLeft, (count) => (count > 1 ? "backgrounds " : "background ")),
    ...(located
      ? [`these originals are still published, and hold a location: ${located}${more}`]
      : []),
  ];
}
