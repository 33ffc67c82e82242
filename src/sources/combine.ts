import { type Absence, type Listing, type Source, unusableSource } from "./source.ts";

/** Several inputs as one. Of two different files that have one name, the later fails. */
export function combine(listings: Listing[]): Listing {
  if (listings.length === 1) return listings[0];
  const byId = new Map<string, Source>();
  const clashes: Source[] = [];
  for (const source of listings.flatMap(({ sources }) => sources)) {
    const first = byId.get(source.id);
    if (!first) byId.set(source.id, source);
    else if (source.location && source.location !== first.location) {
      const message = `${first.location ?? first.id} has the same name; give their folders as the inputs`;
      clashes.push(unusableSource(source.location, { code: "NAME_COLLISION", message }));
    }
  }
  const folders = listings.filter(({ absenceOf }) => absenceOf);
  const absenceOf = (source: string, root: string): Absence =>
    folders.map((one) => one.absenceOf?.(source, root)).find((one) => one !== "left out") ??
    "left out";
  return {
    sources: [...byId.values(), ...clashes],
    lookahead: listings.find(({ lookahead }) => lookahead)?.lookahead,
    absenceOf: folders.length > 0 ? absenceOf : undefined,
    get notes() {
      return listings.flatMap(({ notes = [] }) => notes);
    },
  };
}
