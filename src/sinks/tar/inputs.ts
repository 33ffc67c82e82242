/**
 * Decides whether a stored shard came from this run's input. The input of a listed file is the
 * folder that the list's paths start from. A URL starts from no folder, so its input is the list.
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

/** The hashes by which a shard's journal note identifies its input. */
export interface InputMarks {
  /** Hash of the absolute paths of the input folders, or of the list. */
  input: string;
  /** The marks of the input folders, or of the list. A pipe has none, unless it has an `--input-id`. */
  marks?: string;
  /** For a list: the marks of the folder that its paths start from. */
  base?: string;
}

/** How this run's input relates to the input of one stored shard. */
export interface InputRelation {
  /** Equal for all the shards of one earlier input. */
  key: string;
  /** The relation that holds for the row with this path or URL. */
  of(source: string): Kinship;
  /** The folder is the same or may be, so a list of URLs may only have been renamed. */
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
    // Folders that are named one by one may share their parent with any other input.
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

  /** The marks for a new note. A run without `--input-id` keeps the id of the note that it renews. */
  toRecord(earlier?: InputMarks): InputMarks {
    const text = (marks?: Marks, recorded?: string): string | undefined => {
      const kept = marks && kinshipOf(marks, recorded) !== "other" ? idIn(recorded) : undefined;
      return marks && marksText({ ...marks, id: marks.id ?? kept });
    };
    const { input, marks, base } = this;
    return { input, marks: text(marks, earlier?.marks), base: text(base, earlier?.base) };
  }

  /** `isFirstFormat` says that the note is of the first release, which recorded only `input`. */
  relationTo({ input, marks, base }: InputMarks, isFirstFormat: boolean): InputRelation {
    const byPath = this.marks && input === this.input ? "same place" : "other";
    const byMarks = this.marks && marks ? kinshipOf(this.marks, marks) : byPath;
    const byBase = this.base && base ? kinshipOf(this.base, base) : undefined;
    // One list can be used with several folders, so the same list proves nothing about a file.
    const byList = byMarks === "other" ? "other" : "same place";
    const ofListedFiles = byBase === "other" ? byList : byBase;
    // An absolute path cannot show that a project was copied, so an unchanged source has to.
    const ofFiles = ofListedFiles ?? (isFirstFormat ? "same place" : byMarks);
    return {
      key: `${marks ?? input} ${base}`,
      of: (source) => (byMarks === ofFiles || SCHEME.test(source) ? byMarks : ofFiles),
      mayBeRenamed: ofFiles !== "other",
    };
  }
}
