/**
 * The .jsonl table beside a shard, which has a line of JSON for each row. A sample's .json member
 * repeats its line.
 */
import type { ErrorCode } from "../../basics/errors.ts";
import { type Columns, setColumn } from "../../sources/list/row.ts";
import { withoutSecrets } from "../../sources/web/secrets.ts";

/**
 * The result of a row. The fields have the names that the img2dataset tool uses, where it has one.
 */
export type RowOutcome = { original_bytes?: number; sha256?: string } & (
  | {
      status: "done";
      width: number;
      height: number;
      bytes: number;
      original_width: number;
      original_height: number;
    }
  | { status: "failed" | "skipped"; error_code: ErrorCode; error_message: string; retry?: true }
);

export interface RowLabels {
  key: string;
  source: string;
  /** Repeats `source` if that is a URL. */
  url?: string;
  caption?: unknown;
  class?: string;
  cls?: number;
}

export type ShardLine = RowLabels & RowOutcome;

const KEY_DIGITS = 9;

/** The fields of every kind of outcome, for code that copies them without asking which it has. */
type AnyOutcome = Partial<Record<KeysOfUnion<RowOutcome>, unknown>>;
type KeysOfUnion<Union> = Union extends unknown ? keyof Union : never;

/**
 * Returns a row's line: our own fields in a fixed order, and then the table's other columns. A rerun
 * calls this for every row, and one object literal is several times quicker than a list of entries.
 */
export function toLine(labels: RowLabels, outcome: AnyOutcome, columns: Columns): string {
  const line = {
    key: labels.key,
    source: labels.source,
    url: labels.url,
    caption: labels.caption,
    class: labels.class,
    cls: labels.cls,
    status: outcome.status,
    error_code: outcome.error_code,
    error_message: outcome.error_message,
    retry: outcome.retry,
    width: outcome.width,
    height: outcome.height,
    bytes: outcome.bytes,
    original_width: outcome.original_width,
    original_height: outcome.original_height,
    original_bytes: outcome.original_bytes,
    sha256: outcome.sha256,
  };
  // A column that has the name of one of our fields gets `input_` before it.
  const unused = (name: string): string =>
    Object.hasOwn(columns, name) ? unused(`input_${name}`) : name;
  for (const name in columns)
    setColumn(line, Object.hasOwn(line, name) ? unused(name) : name, columns[name]);
  return JSON.stringify(line);
}

/** Returns the start of a row's line, which is the same whether the row succeeds or fails. */
export const startOfLine = ({ key, source }: RowLabels): string =>
  JSON.stringify({ key, source }).slice(0, -1);

export const keyOf = (row: number): string => String(row).padStart(KEY_DIGITS, "0");

/** The parsed table of a stored shard. */
export class ShardTable {
  readonly lines: ShardLine[];
  private readonly bySource = new Map<string, ShardLine>();
  private byLine?: Map<ShardLine, string>;

  constructor(readonly texts: string[]) {
    this.lines = texts.map((text) => JSON.parse(text));
    for (const line of this.lines) {
      // An earlier release may have stored a URL with a secret that is now removed. The URL is
      // cleaned again so that it matches.
      if (line.url?.includes("?")) line.source = withoutSecrets(line.source);
      if (this.bySource.get(line.source)?.status !== "done") this.bySource.set(line.source, line);
    }
  }

  get pictures(): ShardLine[] {
    return this.lines.filter((line) => line.status === "done");
  }

  /**
   * Returns a source's line. If the source is listed more than once, a line with a picture is
   * preferred.
   */
  lineOf(source: string): ShardLine | undefined {
    return this.bySource.get(source);
  }

  textOf(line: ShardLine): string | undefined {
    this.byLine ??= new Map(this.lines.map((one, at) => [one, this.texts[at]]));
    return this.byLine.get(line);
  }
}
