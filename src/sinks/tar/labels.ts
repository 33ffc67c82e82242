/**
 * Works out what a WebDataset sample holds besides its picture: its key (the base name of its files
 * in the tar), caption, class and other columns.
 */
import { BLANK_SEAL, SCHEME } from "../../basics/paths.ts";
import type { Source } from "../../sources/source.ts";
import type { TarMember } from "./archive.ts";
import { keyOf, type RowLabels, type RowOutcome, toLine } from "./table.ts";

export const CLASSES_FILE = "classes.json";

interface Labelled {
  source: Source;
  row: number;
  caption?: string;
}

const classOf = ({ name }: Source): string | undefined => /^([^/]+)\//.exec(name)?.[1].normalize();

export class Labels {
  private readonly classes: Map<string | undefined, number>;

  /**
   * `folder` lists all the sources, if the input is a folder. Each top-level subfolder becomes a
   * class (a category label for training). The classes are numbered in the order of their names.
   */
  constructor(
    folder: Source[],
    private readonly captionColumn = "caption",
  ) {
    const names = [...new Set(folder.flatMap((source) => classOf(source) ?? []))].sort();
    this.classes = new Map(names.map((name, index) => [name, index]));
  }

  get classesText(): string | undefined {
    const file = { generator: BLANK_SEAL, classes: [...this.classes.keys()] };
    return this.classes.size > 0 ? `${JSON.stringify(file, null, 2)}\n` : undefined;
  }

  of({ source, row, caption }: Labelled): RowLabels {
    const cls = this.classes.size > 0 ? this.classes.get(classOf(source)) : undefined;
    return {
      key: keyOf(row),
      source: source.id,
      url: SCHEME.test(source.id) ? source.id : undefined,
      caption: caption ?? source.columns?.[this.captionColumn],
      class: cls === undefined ? undefined : classOf(source),
      cls,
    };
  }

  line(row: Labelled, outcome: RowOutcome): string {
    const { [this.captionColumn]: _caption, ...others } = row.source.columns ?? {};
    return toLine(this.of(row), outcome, others);
  }
}

/**
 * Returns a sample's .txt, .cls and .json files for the tar. WebDataset loaders stop at a sample
 * that lacks one of the expected files. So if any sample in the shard has a caption, every sample
 * gets a .txt, even an empty one.
 */
export function labelMembers(
  { key, caption, cls }: RowLabels,
  line: string,
  hasCaptions: boolean,
): TarMember[] {
  const text = typeof caption === "string" ? caption : (JSON.stringify(caption ?? undefined) ?? "");
  const members: TarMember[] = hasCaptions ? [[`${key}.txt`, text]] : [];
  if (cls !== undefined) members.push([`${key}.cls`, String(cls)]);
  return [...members, [`${key}.json`, line]];
}
