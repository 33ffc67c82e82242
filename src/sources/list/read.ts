/** Finds out whether a list is plain text, CSV, JSON Lines or Parquet, and reads its rows. */
import { isUtf8 } from "node:buffer";
import { existsSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { reasonOf } from "../../basics/errors.ts";
import { isPictureName } from "../../plan/input-formats.ts";
import { type ByteBlocks, badList, linesIn, openList, peek, wholeLines } from "./bytes.ts";
import {
  type ColumnNames,
  findColumn,
  isUrl,
  type ListRow,
  SAVE_AS_UTF8,
  urlColumnOf,
} from "./row.ts";

export interface ListOptions extends ColumnNames {
  /**
   * Whether entries are separated by NUL bytes, as `find -print0` writes them, instead of line
   * breaks.
   */
  null?: boolean;
}

type ListRows = AsyncIterable<ListRow> | ListRow[];

const PARQUET_SIGNATURE = /^PAR1[^\w\s.-]/;
/**
 * File formats that are not supported, but that people often pass as a list. Each entry has a
 * pattern that matches the file's first line, and the error message to show.
 */
const REFUSED: [start: RegExp, reason: string][] = [
  [/^PK\p{Cc}{2}/u, "it is a workbook or a zip file; save it as CSV"],
  [/^\s*\[\s*(\{\s*("|$)|$)/, "it is a JSON array; save it as JSON Lines, with one object a line"],
  [
    /\0/,
    "it holds NUL bytes; use -0 if they separate the names, or save it as UTF-8 if it is UTF-16",
  ],
];
/**
 * Matches a line that seems to have several cells: it has a tab, or a URL followed by a comma and
 * words. A comma alone is not enough, since it can be part of a URL.
 */
const SEVERAL_CELLS = /\t|^(?=.*[\s"])https?:\/\/[^\s"]+\.[a-z]\w{1,4}"?[,;]/i;

/**
 * Opens a list and returns its rows. It resolves only after a table's columns have been checked, so
 * a missing column stops the run at once.
 */
export async function readList(
  file: string,
  root: string,
  options: ListOptions,
  signal: AbortSignal,
): Promise<ListRows> {
  // The URL is not shown, as it may hold a token.
  if (isUrl(file)) throw badList("it is a URL; download it, or pipe it into --from-list -");
  const explain = (error: unknown): [] => {
    if (signal.aborted) return [];
    throw badList(`${file === "-" ? "standard input" : file}: ${reasonOf(error)}`);
  };
  const rows = await rowsByKind(file, root, options, signal).catch(explain);
  return (async function* () {
    try {
      yield* rows;
    } catch (error) {
      explain(error);
    }
  })();
}

async function rowsByKind(
  file: string,
  root: string,
  options: ListOptions,
  signal: AbortSignal,
): Promise<ListRows> {
  if (file !== "-" && statSync(file).isDirectory())
    return (await import("./parquet-folder.ts")).folderRows(file, options);
  const bytes = await openList(file, signal);
  if (options.null) return exactEntries(wholeLines(bytes, true));
  const [head, all] = await peek(bytes, (read) => /[\r\n\0]/.test(read.toString().trimStart()));
  const text = head.toString().trimStart();
  const first = text.split(/[\r\n]/, 1)[0].trim();
  if (PARQUET_SIGNATURE.test(text))
    return (await import("./parquet.ts")).parquetRows(file, options);
  for (const [start, reason] of REFUSED) if (start.test(first)) throw new Error(reason);

  const blocks = wholeLines(all, false);
  if (first === "") return plainEntries(blocks);
  if (/^\{\s*"/.test(first) || /\.(jsonl?|ndjson)(\.gz)?$/i.test(file))
    return (await import("./json-lines.ts")).jsonRows(blocks, options);
  if (isTable(unquoted(first), file, root, options))
    return (await import("./delimited.ts")).delimitedRows(blocks, options);
  return plainEntries(blocks);
}

function isTable(first: string, file: string, root: string, options: ListOptions): boolean {
  if (options.urlColumn || options.captionColumn || SEVERAL_CELLS.test(first)) return true;
  if (findColumn([first], urlColumnOf(options))) return true;
  const isNamedSo = /\.[ct]sv(\.gz)?$/i.test(file);
  const hasDelimiter = /[,;|]/.test(first);
  const isEntry = isUrl(first) || isPictureName(first) || existsSync(resolve(root, first));
  return isEntry ? isNamedSo && hasDelimiter : isNamedSo || hasDelimiter;
}

/** Removes the quotes that Windows' "Copy as path" puts around a path. */
const unquoted = (line: string): string => line.replace(/^"([^"]*)"$/, "$1");

async function* plainEntries(blocks: ByteBlocks): AsyncGenerator<ListRow> {
  let number = 0;
  for await (const block of blocks) {
    for (const line of linesIn(block)) {
      number++;
      const location = unquoted(line.toString().trim());
      if (SEVERAL_CELLS.test(location))
        yield { number, problem: "has several cells; a table needs a first line that names them" };
      else if (!isUtf8(line)) yield { number, problem: `is not UTF-8; ${SAVE_AS_UTF8}` };
      else if (location) yield { number, location };
    }
  }
}

async function* exactEntries(blocks: ByteBlocks): AsyncGenerator<ListRow> {
  let number = 0;
  for await (const block of blocks) {
    for (const location of block.toString().split("\0"))
      if (location) yield { number: ++number, location };
  }
}
