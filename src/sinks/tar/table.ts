/**
 * The .jsonl table beside a shard, which has a line of JSON for each row. The same line is also
 * stored inside the tar, as the sample's .json file.
 */
import type { ErrorCode } from "../../basics/errors.ts";
import { type Columns, setColumn } from "../../sources/list/row.ts";
import { withoutSecrets } from "../../sources/web/secrets.ts";

/**
 * The result of a row. Where the img2dataset tool has a matching field, the same name is used here.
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

/**
 * Every field that any kind of `RowOutcome` can have, all optional. It lets code copy the fields
 * without checking `status` first.
 */
type AnyOutcome = Partial<Record<KeysOfUnion<RowOutcome>, unknown>>;
type KeysOfUnion<Union> = Union extends unknown ? keyof Union : never;

/**
 * Returns a row's line of JSON: our own fields in a fixed order, and then the other columns of the
 * input table. The fields are written out as one object literal, because that is several times
 * faster than a list of entries, and even a rerun calls this for every row.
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
  // If an input column has the same name as one of our fields, prefix the column's name with
  // `input_`.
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
      // This release may strip secrets from URLs that an earlier release stored in full. Strip them
      // from the stored URL too, so that the line still matches the id that its source has now.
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
