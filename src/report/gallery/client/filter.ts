import type { Picture, Trouble } from "../data.ts";
import { dayOf, dayText, shortDayText } from "./picture.ts";

/** Ignores letter case, Latin accents and the width of characters. */
const plain = (text: string): string =>
  text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase();

const wordsOf = (query: string): string[] =>
  plain(query)
    .split(/[\s,]+/)
    .filter(Boolean);

/** Gives a function that keeps the items which have every word of a query. */
function searcher<Item>(
  items: Item[],
  textOf: (item: Item) => string,
): (words: string[]) => Item[] {
  let texts: string[] | undefined;
  return (words) => {
    if (words.length === 0) return items;
    const known = texts ?? items.map((item) => plain(textOf(item)));
    texts = known;
    return items.filter((_, index) => words.every((word) => known[index].includes(word)));
  };
}

const isDayNumber = (word: string): boolean => /^\d\d?$/.test(word);

/**
 * Whether a word is in a day's text. A number must be whole there, or 9 would find the 19th and a
 * frame number such as 202 every picture. So must a word that is alone, or `sun` would find Sundays.
 */
function dayMatcher(word: string, isAlone: boolean): (day: string, text: string) => boolean {
  if (/^\d{4}-/.test(word)) return (day) => day.startsWith(word);
  const before = /^\p{N}/u.test(word) ? "(?<!\\p{N})" : "(?<!\\p{Ll})";
  const after = /\p{N}$/u.test(word) ? "(?!\\p{N})" : isAlone ? "(?!\\p{Ll})" : "";
  const pattern = new RegExp(before + word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&") + after, "u");
  return (_, text) => pattern.test(text);
}

/** A picture matches by its path and caption; or the words that make a date may match its day. */
export function pictureSearcher(pictures: Picture[]): (query: string) => Picture[] {
  const byText = searcher(pictures, ({ source, caption = "" }) => `${source} ${caption}`);
  let days: [day: string, text: string][] | undefined;
  return (query) => {
    const words = wordsOf(query);
    if (words.length === 0) return pictures;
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
    // Numbers alone are more likely part of a name.
    if (dateWords.every(isDayNumber)) return byText(words);
    const [named, wantedDays] = [new Set(byText(words)), new Map(wanted)];
    return byText(words.filter((word) => !dateWords.includes(word))).filter(
      (picture) => named.has(picture) || wantedDays.has(dayOf(picture)),
    );
  };
}

export function troubleSearcher(troubles: Trouble[]): (query: string) => Trouble[] {
  const byText = searcher(troubles, ({ source }) => source);
  return (query) => byText(wordsOf(query));
}
