/**
 * Decides whether a stored tar shard was made from the same input as this run. When the sources
 * come from a list, what counts as the input depends on the row. For a local file, it is the folder
 * that the list's paths are relative to. For a URL, which is not relative to any folder, it is the
 * list itself.
 */
import { join } from "node:path";
import { shortHash } from "../../basics/hash.ts";
import { SCHEME } from "../../basics/paths.ts";
import type { Inputs } from "../../sources/choose.ts";
import {
  idIn,
  type Kinship,
  kinshipOf,
  type Marks,
  markOf,
  marksOf,
  marksText,
} from "../../store/marks.ts";

/**
 * The hashes that identify the input of a shard. They are stored in the journal, which records what
 * earlier runs made.
 */
export interface InputMarks {
  /** Hash of the absolute paths of the input folders, or of the list. */
  input: string;
  /**
   * Hashes by which the input folders, or the list file, can be recognised in a later run. They are
   * hashes of the inode, the paths and the `--input-id`. This field is missing for a list that is
   * read from a pipe, unless `--input-id` was given.
   */
  marks?: string;
  /**
   * Set only for a list. It holds the same kind of hashes as `marks`, for the folder that the
   * list's paths are relative to.
   */
  base?: string;
}

/** How this run's input relates to the input of one stored shard. */
export interface InputRelation {
  /** Identifies the earlier input. All the shards that came from one input have the same key. */
  key: string;
  /** Says whether the row with this path or URL belongs to the same input in both runs. */
  of(source: string): Kinship;
  /**
   * True if the paths of both runs may be relative to the same folder. A list that looks like a
   * different input may then just be the earlier list under a new name.
   */
  mayBeRenamed: boolean;
}

export class InputIdentity {
  private readonly input: string;
  private readonly marks?: Marks;
  private readonly base?: Marks;

  constructor(inputs: Inputs, isList: boolean, output: string, inputId?: string) {
    const { identity, roots, typed, folders = [] } = inputs;
    const marksAt = (root: string, folder = ""): Marks => {
      const asTyped = typed?.get(root);
      const naming = { typed: asTyped && join(asTyped, folder), inputId };
      return marksOf(folder ? join(root, folder) : root, output, naming);
    };
    this.input = shortHash(JSON.stringify(identity));
    this.base = isList && roots.length > 0 ? marksAt(roots[0]) : undefined;
    // If the user named several folders, identify the input by those folders and not by their
    // parent, since other inputs can have the same parent.
    const named = folders.toSorted((a, b) =>
      join(a.root, a.folder) < join(b.root, b.folder) ? -1 : 1,
    );
    const each =
      named.length > 0
        ? named.map(({ root, folder }) => marksAt(root, folder))
        : [identity].flat().map((one) => marksAt(one));
    const { id } = marksAt(output);
    if (each.length === 0 && !id) return;
    const inodes = each.map(({ inode }) => inode);
    this.marks = {
      inode: each.length === 0 || inodes.includes("") ? "" : markOf(inodes.join()),
      places: each.flatMap(({ places, name }) => (name ? [...places, name] : places)),
      id,
    };
  }

  /**
   * Returns the hashes to store with a shard. `earlier` holds the hashes that were stored before.
   * If this run has no `--input-id`, the id from `earlier` is carried over, unless `earlier`
   * describes a different input.
   */
  toRecord(earlier?: InputMarks): InputMarks {
    const text = (marks?: Marks, recorded?: string): string | undefined => {
      const kept = marks && kinshipOf(marks, recorded) !== "other" ? idIn(recorded) : undefined;
      return marks && marksText({ ...marks, id: marks.id ?? kept });
    };
    const { input, marks, base } = this;
    return { input, marks: text(marks, earlier?.marks), base: text(base, earlier?.base) };
  }

  /**
   * Compares this run's input with that of a stored shard. `isFirstFormat` means that the shard was
   * recorded in the oldest format, which has `input` but no `marks` or `base`.
   */
  relationTo({ input, marks, base }: InputMarks, isFirstFormat: boolean): InputRelation {
    const byPath = this.marks && input === this.input ? "same place" : "other";
    const byMarks = this.marks && marks ? kinshipOf(this.marks, marks) : byPath;
    const byBase = this.base && base ? kinshipOf(this.base, base) : undefined;
    // One list can be used with several base folders, so the same list does not prove that a listed
    // file is the same file. A matching list therefore counts only as "same place", the answer that
    // means "possibly the same input".
    const byList = byMarks === "other" ? "other" : "same place";
    const ofListedFiles = byBase === "other" ? byList : byBase;
    // A record in the oldest format has too little information to recognise a project that was
    // copied to another path. So for such a record, answer "same place" (possibly the same input)
    // for any folder. The caller has to confirm that answer by finding a source that has not
    // changed.
    const ofFiles = ofListedFiles ?? (isFirstFormat ? "same place" : byMarks);
    return {
      key: `${marks ?? input} ${base}`,
      of: (source) => (byMarks === ofFiles || SCHEME.test(source) ? byMarks : ofFiles),
      mayBeRenamed: ofFiles !== "other",
    };
  }
}
