import type { Picture, Trouble } from "../data.ts";

/** Ignores letter case, Latin accents and the width of characters. */
const plain = (text: string): string =>
  text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase();

/** Gives a function that keeps the items which have every word of a query. */
function searcher<Item>(items: Item[], textOf: (item: Item) => string): (query: string) => Item[] {
  let texts: string[] | undefined;
  return (query) => {
    const words = plain(query).split(/\s+/).filter(Boolean);
    if (words.length === 0) return items;
    const known = texts ?? items.map((item) => plain(textOf(item)));
    texts = known;
    return items.filter((_, index) => words.every((word) => known[index].includes(word)));
  };
}

export const pictureSearcher = (pictures: Picture[]): ((query: string) => Picture[]) => {
  const byText = searcher(pictures, ({ source, caption = "" }) => `${source} ${caption}`);
  // A date is matched only from its start, or a frame number such as 202 would find every picture.
  return (query) => {
    const [date] = /(?<!\S)\d{4}-[\d-]*(?!\S)/.exec(query) ?? [];
    if (!date) return byText(query);
    const named = new Set(byText(query));
    return byText(query.replace(date, "")).filter(
      (picture) => named.has(picture) || picture.taken?.startsWith(date),
    );
  };
};

export const troubleSearcher = (troubles: Trouble[]): ((query: string) => Trouble[]) =>
  searcher(troubles, ({ source }) => source);
