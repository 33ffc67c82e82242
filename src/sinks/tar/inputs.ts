/**
 * Decides whether a stored tar shard was made from this run's input. For a local file in a list,
 * the input is the folder that the list's paths are relative to. A URL is not relative to any
 * folder, so its input is the list itself.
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
   * Hashes of the inode, paths and `--input-id` of the input folders, or of the list file. A list
   * from a pipe has none, unless it has an `--input-id`.
   */
  marks?: string;
  /** For a list: the same hashes for the folder that its relative paths start from. */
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
   * Returns the hashes to store with a shard. If this run has no `--input-id`, the id in `earlier`
   * is kept, unless `earlier` describes a different input.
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
    // One list can be used with several folders, so using the same list does not prove that a
    // listed file is the same. It gives only "same place", which means that the input may be the
    // same.
    const byList = byMarks === "other" ? "other" : "same place";
    const ofListedFiles = byBase === "other" ? byList : byBase;
    // The oldest format cannot show that a project was copied elsewhere, so any folder may be the
    // same input. The answer is then "same place", which has to be confirmed by finding an
    // unchanged source.
    const ofFiles = ofListedFiles ?? (isFirstFormat ? "same place" : byMarks);
    return {
      key: `${marks ?? input} ${base}`,
      of: (source) => (byMarks === ofFiles || SCHEME.test(source) ? byMarks : ofFiles),
      mayBeRenamed: ofFiles !== "other",
    };
  }
}
