import type { Listing, Source } from "./source.ts";
import { unusableSource } from "./source.ts";

/** Several inputs as one. Of two different files that have one name, the later fails. */
export function combine(listings: Listing[]): Listing {
  if (listings.length === 1) return listings[0];
  const byId = new Map<string, Source>();
  const clashes: Source[] = [];
  for (const source of listings.flatMap(({ sources }) => sources)) {
    const first = byId.get(source.id);
    if (!first) byId.set(source.id, source);
    else if (source.realPath && source.realPath !== first.realPath) {
      const message = `${first.realPath ?? first.id} has the same name; give their folders as the inputs`;
      clashes.push(unusableSource(source.realPath, { code: "NAME_COLLISION", message }));
    }
  }
  const total = (kind: "clips" | "others"): number =>
    listings.reduce((sum, { passedOver }) => sum + (passedOver?.[kind] ?? 0), 0);
  const folders = listings.filter(({ isGone }) => isGone);
  return {
    sources: [...byId.values(), ...clashes],
    passedOver: { clips: total("clips"), others: total("others") },
    lookahead: listings.find(({ lookahead }) => lookahead)?.lookahead,
    isGone:
      folders.length > 0
        ? (source, root) => folders.some(({ isGone }) => isGone?.(source, root))
        : undefined,
    get notes() {
      return listings.flatMap(({ notes = [] }) => notes);
    },
  };
}
