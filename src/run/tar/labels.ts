/** What a sample carries besides its picture: its key, caption, class and columns. */
import { BLANK_SEAL } from "../../basics/paths.ts";
import type { Settings } from "../../options/settings.ts";
import { captionColumnOf, isUrl } from "../../sources/list/row.ts";
import type { Source } from "../../sources/source.ts";
import { keyOf, type RowLabels, type RowOutcome, toLine } from "../../store/tar/table.ts";

export const CLASSES_FILE = "classes.json";

const classOf = ({ name }: Source): string | undefined => /^([^/]+)\//.exec(name)?.[1].normalize();

export class Labels {
  private readonly classes: Map<string | undefined, number>;

  /** A folder's classes are its subfolders, numbered in the order of their names. */
  constructor(
    private readonly settings: Settings,
    folder: Source[],
  ) {
    const names = [...new Set(folder.flatMap((source) => classOf(source) ?? []))].sort();
    this.classes = new Map(names.map((name, index) => [name, index]));
  }

  get classesText(): string | undefined {
    const file = { generator: BLANK_SEAL, classes: [...this.classes.keys()] };
    return this.classes.size > 0 ? `${JSON.stringify(file, null, 2)}\n` : undefined;
  }

  of(source: Source, row: number): RowLabels {
    const cls = this.classes.size > 0 ? this.classes.get(classOf(source)) : undefined;
    return {
      key: keyOf(row),
      source: source.id,
      url: isUrl(source.id) ? source.id : undefined,
      caption: source.columns?.[captionColumnOf(this.settings)],
      class: cls === undefined ? undefined : classOf(source),
      cls,
    };
  }

  line(source: Source, row: number, outcome: RowOutcome): string {
    const caption = captionColumnOf(this.settings);
    const others = Object.entries(source.columns ?? {}).filter(([name]) => name !== caption);
    return toLine(this.of(source, row), outcome, others);
  }
}
