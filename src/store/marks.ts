/**
 * Recognises an input folder in a later run by its marks, which are short hashes of its inode, its
 * paths and its `--input-id`. They are hashed because the journal may be published, and must not
 * reveal any path outside the output folder.
 */
import { isAbsolute, relative, resolve } from "node:path";
import { canonicalPath, tryStat } from "../basics/files.ts";
import { shortHash } from "../basics/hash.ts";
import { SCHEME, toPosix } from "../basics/paths.ts";

/**
 * The lowest inode number that is used to identify a folder. Smaller numbers are ignored, because
 * the top folders of different memory cards or disks all have the same small inode number.
 */
const MIN_OWN_INODE = 16;

export const markOf = (text: string): string => shortHash(text).slice(0, 10);

export interface Marks {
  /**
   * A hash of the folder's inode and birth time, which identifies the folder even after a move. It
   * is empty if the disk gives no usable values.
   */
  inode: string;
  /**
   * Hashes of the folder's absolute path and of its path relative to the output. Each path is
   * included both with links followed and as the user typed it.
   */
  places: string[];
  /**
   * A hash of the relative path that the user typed. It is set only if the output is a bucket,
   * because the folder then has no path relative to the output.
   */
  name?: string;
  /** The `--input-id`. */
  id?: string;
}

/** What the user said about an input: its path before links are followed, and its `--input-id`. */
export interface InputNaming {
  typed?: string;
  inputId?: string;
}

/**
 * Returns the marks of the input folder at `place`. Both `place` and `output` must be a real path
 * or a URL.
 */
export function marksOf(place: string, output: string, naming: InputNaming = {}): Marks {
  const { typed = place, inputId } = naming;
  const id = inputId && `id:${markOf(inputId.normalize())}`;
  if (SCHEME.test(place)) return { inode: markOf(place), places: [], id };
  const { ino = 0, birthtimeMs = 0 } = tryStat(place) ?? {};
  // The inode is used only together with a birth time. Otherwise a new folder that reuses a deleted
  // folder's inode number would be mistaken for it.
  const inode = birthtimeMs > 0 && ino >= MIN_OWN_INODE ? markOf(`${ino} ${birthtimeMs}`) : "";
  // The typed path is also resolved against the shell's PWD, because only PWD shows that the
  // working folder was entered through a link.
  const asTyped = [resolve(typed), resolve(process.env.PWD ?? "", typed)];
  const paths = [...new Set([place, ...asTyped.filter((path) => canonicalPath(path) === place)])];
  const places = paths.map(markOf);
  if (SCHEME.test(output)) {
    const name = isAbsolute(typed) ? undefined : markOf(`typed ${toPosix(relative(".", typed))}`);
    return { inode, places, name, id };
  }
  for (const path of paths) places.push(markOf(`from output ${toPosix(relative(output, path))}`));
  return { inode, places, id };
}

/**
 * Returns marks as the space-separated text that the journal stores. The inode's mark comes first,
 * even if it is empty.
 */
export const marksText = ({ inode, places, name, id }: Marks): string =>
  [inode, ...places, ...[name, id].filter(Boolean)].join(" ");

/** Returns the mark of the `--input-id` in stored marks, if they have one. */
export const idIn = (recorded = ""): string | undefined => /id:\w+/.exec(recorded)?.[0];

/**
 * How a folder relates to a folder that an earlier run recorded. "same place" means that only a
 * path matches, which does not prove that the folder is the same. It may be a new checkout of the
 * project, or another memory card at the same mount point.
 */
export type Kinship = "same" | "same place" | "other";

/**
 * Compares a folder's marks with those that an earlier run recorded. If both runs have an
 * `--input-id`, that alone decides.
 */
export function kinshipOf({ inode, places, name, id }: Marks, recorded = ""): Kinship {
  if (id && idIn(recorded)) return id === idIn(recorded) ? "same" : "other";
  const [itsInode, ...itsOthers] = recorded.split(" ");
  if (inode !== "" && inode === itsInode) return "same";
  return itsOthers.some((mark) => mark === name || places.includes(mark)) ? "same place" : "other";
}
