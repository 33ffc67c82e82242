import { dirname, relative } from "node:path";
import { commonFolder, SCHEME, toPosix } from "../basics/paths.ts";
import { type Absence, type Listing, type Source, unusableSource } from "./source.ts";

/**
 * Merges the listings of several inputs. If two different files have the same id, the later file is
 * reported as failed with `NAME_COLLISION`.
 */
export function combine(listings: Listing[]): Listing {
  if (listings.length === 1) return listings[0];
  const byId = new Map<string, Source>();
  const clashes: Source[] = [];
  for (const source of listings.flatMap(({ sources }) => sources)) {
    const first = byId.get(source.id);
    if (!first) byId.set(source.id, source);
    else if (source.location && source.location !== first.location) {
      // The message leaves out the parent folders that the two paths share. Users may publish the
      // results, which should not reveal where the files are on their machine.
      const paths = [source.location, first.location ?? first.id];
      const top = commonFolder(paths.map(dirname));
      const [id, other] = paths.map((one) =>
        SCHEME.test(one) ? one : toPosix(relative(top, one)),
      );
      const message = `${other} has the same name; name one folder that holds both`;
      clashes.push(unusableSource(id, { code: "NAME_COLLISION", message }));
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
