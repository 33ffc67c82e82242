/** How an input is known again. The journal holds no path from outside it, only these hashes. */
import { relative } from "node:path";
import { tryStat } from "../basics/files.ts";
import { shortHash } from "../basics/hash.ts";
import { SCHEME, toPosix } from "../basics/paths.ts";

/** The top folder of a card or a disk has the same small inode on every one. */
const MIN_OWN_INODE = 16;

export const markOf = (text: string): string => shortHash(text).slice(0, 10);

export interface Marks {
  /** Of the folder or file itself, wherever it is moved. Empty where the disk cannot tell. */
  inode: string;
  /** Of where it lies: absolutely, and as seen from the output. */
  places: string[];
}

export function marksOf(place: string, output: string): Marks {
  if (SCHEME.test(place)) return { inode: markOf(place), places: [] };
  const { ino = 0, birthtimeMs = 0 } = tryStat(place) ?? {};
  // Without a birth time, a new folder could pass for a deleted one whose inode it took.
  const inode = birthtimeMs > 0 && ino >= MIN_OWN_INODE ? markOf(`${ino} ${birthtimeMs}`) : "";
  const way = SCHEME.test(output)
    ? []
    : [markOf(`from output ${toPosix(relative(output, place))}`)];
  return { inode, places: [markOf(place), ...way] };
}

export const marksText = ({ inode, places }: Marks): string => [inode, ...places].join(" ");

/** A folder at the same place may be a new checkout, or another camera card. */
export type Kinship = "same" | "same place" | "other";

export function kinshipOf({ inode, places }: Marks, recorded = ""): Kinship {
  const [itsInode, ...itsPlaces] = recorded.split(" ");
  if (inode !== "" && inode === itsInode) return "same";
  return places.some((place) => itsPlaces.includes(place)) ? "same place" : "other";
}
