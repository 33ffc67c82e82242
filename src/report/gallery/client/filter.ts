/** The filter box. A picture is found by the words of its path, its caption and its date. */
import type { GalleryPicture, Trouble } from "../data.ts";
import { dayOf, dayText, shortDayText, takenTexts } from "./picture.ts";

/** Removes the differences that a search ignores: letter case, Latin accents and full-width forms. */
const plain = (text: string): string =>
  text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase();

/** Splits a query into words. "9th May" and "9th of May" both give "9" and "may". */
const wordsOf = (query: string): string[] =>
  plain(query)
    .replace(/(?<=(?:^|[\s,])\d\d?)(st|nd|rd|th)( of)?(?=$|[\s,])/g, "")
    .split(/[\s,]+/)
    .filter(Boolean);

const escaped = (word: string): string => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/**
 * Returns the pattern that finds one word of a query in a path or a caption. Most words match as a
 * substring. A number must not be part of a longer number or of an extension, so "3" finds neither
 * "13" nor ".cr3". Leading zeros in the text are ignored in two cases: when the number is the whole
 * query, and when the text has the query's previous word just before the number. So "roll 3" finds
 * "roll 03".
 */
function textPattern(word: string, index: number, words: string[]): RegExp {
  if (!/^\d+$/.test(word)) return new RegExp(escaped(word));
  const padding = words.length === 1 ? "0*" : `(${escaped(words[index - 1] ?? "\0")}[\\W_]*0*)?`;
  return new RegExp(`(?<!\\d)${padding}${word}(?!\\d)(?<!\\.[a-z]+\\d)`);
}

/** Returns a function that keeps the items whose text matches every pattern. */
function searcher<Item>(
  items: Item[],
  textOf: (item: Item) => string,
): (patterns: RegExp[]) => Item[] {
  let texts: string[] | undefined;
  return (patterns) => {
    if (patterns.length === 0) return items;
    const known = texts ?? items.map((item) => plain(textOf(item)));
    texts = known;
    return items.filter((_, index) => patterns.every((pattern) => pattern.test(known[index])));
  };
}

const isDayNumber = (word: string): boolean => /^\d\d?$/.test(word);

/**
 * Returns a function that tests whether `word` matches a date. That function takes the date both as
 * `2024-05-09` and as text in the user's language. A number must not be part of a longer number, or
 * "9" would find the 19th. If `word` is the only word of the query (`isAlone`), it cannot match as
 * a prefix, or "sun" would find every Sunday.
 */
function dayMatcher(word: string, isAlone: boolean): (day: string, text: string) => boolean {
  if (/^\d{4}-/.test(word)) {
    // Pad single digits, so that "2024-5-1" finds only 1 May. A query that already has a leading
    // zero, such as "2024-05-1", may be half typed, so it also matches as a prefix.
    const padded = word.replace(/-(\d)\b/g, "-0$1");
    return (day) => day.startsWith(padded) || (word.includes("-0") && day.startsWith(word));
  }
  const before = /^\p{N}/u.test(word) ? "(?<!\\p{N})" : "(?<!\\p{Ll})";
  const after = /\p{N}$/u.test(word) ? "(?!\\p{N})" : isAlone ? "(?!\\p{Ll})" : "";
  const pattern = new RegExp(before + escaped(word) + after, "u");
  return (_, text) => pattern.test(text);
}

/**
 * Returns a function that finds the pictures that match a query. A picture matches if every word of
 * the query occurs in its path or caption. It also matches if some of the words describe when it
 * was taken, and the remaining words occur in its path or caption.
 */
export function pictureSearcher(pictures: GalleryPicture[]): (query: string) => GalleryPicture[] {
  const byText = searcher(
    pictures,
    ({ source, caption = "", isVideo }) => `${source} ${caption} ${isVideo ? "video" : ""}`,
  );
  let days: [day: string, text: string][] | undefined;
  let tileTexts: string[] | undefined;

  function byDay(words: string[], patterns: RegExp[]): GalleryPicture[] {
    days ??= [...new Set(pictures.map(dayOf))].map((day) => [
      day,
      plain(`${dayText(day)} ${shortDayText(day)}`),
    ]);
    let wanted = days;
    const dateWords: string[] = [];
    for (const word of words) {
      const matches = dayMatcher(word, words.length === 1);
      if (!isDayNumber(word) && !days.some((day) => matches(...day))) continue;
      dateWords.push(word);
      wanted = wanted.filter((day) => matches(...day));
    }
    // Numbers with no month or year are more likely part of a file name, so they are not treated as
    // a date.
    if (dateWords.every(isDayNumber)) return [];
    const wantedDays = new Map(wanted);
    return byText(patterns.filter((_, index) => !dateWords.includes(words[index]))).filter(
      (picture) => wantedDays.has(dayOf(picture)),
    );
  }

  /**
   * Finds pictures by a time or short date that is typed as it appears under a tile, such as "5/9,
   * 20:10".
   */
  function byTileText(words: string[]): GalleryPicture[] {
    if (!words.some((word) => /^\D*\d\d?[-:./]\d/.test(word))) return [];
    const known =
      tileTexts ??
      pictures.map((one) => ` ${wordsOf(takenTexts(one, "date and time").join()).join(" ")} `);
    tileTexts = known;
    return pictures.filter((_, index) => words.every((word) => known[index].includes(` ${word} `)));
  }

  return (query) => {
    const words = wordsOf(query);
    if (words.length === 0) return pictures;
    const patterns = words.map(textPattern);
    const found = new Set([...byText(patterns), ...byDay(words, patterns), ...byTileText(words)]);
    return pictures.filter((picture) => found.has(picture));
  };
}

/** Returns the filter for the files that failed or were skipped, which looks only at their paths. */
export function troubleSearcher(troubles: Trouble[]): (query: string) => Trouble[] {
  const byText = searcher(troubles, ({ source }) => source);
  return (query) => byText(wordsOf(query).map(textPattern));
}
