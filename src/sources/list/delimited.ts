/**
 * Reads CSV and TSV tables, and detects their header and delimiter. A malformed row is reported as
 * a problem, and the other rows are still read.
 */

import { isUtf8 } from "node:buffer";
import { CsvError, type Options, parse } from "csv-parse/sync";
import { attempt } from "../../basics/files.ts";
import { type ByteBlocks, endOfLine, linesIn, peek } from "./bytes.ts";
import {
  type ColumnNames,
  type Columns,
  checkColumns,
  findColumn,
  type ListRow,
  setColumn,
  toGarbledRow,
  toRow,
  urlColumnOf,
} from "./row.ts";

const DELIMITERS = ["\t", ",", ";", "|"];
/**
 * How many lines at the start of the file are searched for the header. A title or comments may come
 * before the header.
 */
const MAX_LINES_TO_HEADER = 50;
/** A quote that is still open after this many bytes is treated as a mistake in its row. */
const MAX_QUOTED_BYTES = 1_000_000;

interface HeaderLine {
  cells: string[];
  dialect: Options;
  /**
   * `number` is the header's row number, counted from 1. `end` is the byte offset at which the row
   * after the header starts.
   */
  number: number;
  end: number;
}

/**
 * The character that escapes a quote inside a quoted cell. Standard CSV doubles the quote, while
 * Spark and MySQL put a backslash before it.
 */
type Escape = '"' | "\\";

/** A row's bytes and its cells. `cells` is missing if the row has a quote that is never closed. */
interface Parsed {
  bytes: Buffer;
  cells?: string[];
}

export async function delimitedRows(
  blocks: ByteBlocks,
  wanted: ColumnNames,
): Promise<AsyncIterable<ListRow>> {
  const isHeader = ({ cells }: HeaderLine): boolean =>
    findColumn(cells, urlColumnOf(wanted)) !== undefined;
  const [head, all] = await peek(blocks, (read) => {
    const headers = possibleHeaders(read);
    return headers.some((one) => isHeader(one) || one.number === MAX_LINES_TO_HEADER);
  });
  const headers = possibleHeaders(head);
  const header = headers.find(isHeader) ?? headers[0];
  checkColumns(header?.cells.filter(Boolean) ?? [], wanted);
  // Excel reads a first line such as "sep=;" as a setting and does not show it. That line is not
  // counted here either, so that row numbers match Excel's.
  const hiddenLines = /^\ufeff?sep=.\r?\n/.test(head.toString("utf8", 0, 16)) ? 1 : 0;
  return rowsOf(all, { ...header, number: header.number - hiddenLines }, wanted);
}

/**
 * Returns the candidates for the header: each of the first lines, split by each possible delimiter.
 * The candidates with the most cells come first.
 */
function possibleHeaders(head: Buffer): HeaderLine[] {
  const headers: HeaderLine[] = [];
  let [number, end] = [0, 0];
  for (const line of linesIn(head)) {
    if (++number > MAX_LINES_TO_HEADER) break;
    end += line.length;
    const text = line.toString().replace("\ufeff", "");
    for (const delimiter of DELIMITERS) {
      // If the header has a space after its delimiter, the spaces around the cells of every row are
      // trimmed too.
      const trim = text.includes(`${delimiter} `) && delimiter !== "\t";
      const dialect = { delimiter, trim };
      const cells = looseCells(text, dialect)?.map((cell) => cell.trim()) ?? [];
      headers.push({ cells, dialect, number, end });
    }
  }
  const width = ({ cells }: HeaderLine): number => cells.filter(Boolean).length;
  return headers.sort((a, b) => width(b) - width(a) || b.cells.length - a.cells.length);
}

async function* rowsOf(
  blocks: ByteBlocks,
  header: HeaderLine,
  wanted: ColumnNames,
): AsyncGenerator<ListRow> {
  const names = distinctNames(header.cells);
  let { number } = header;
  for await (const records of recordsOf(blocks, header)) {
    for (const { bytes, cells } of records) {
      number++;
      if (!cells) yield { number, problem: "has a quote that is not closed" };
      else if (cells.slice(names.length).some((cell) => cell.trim())) {
        const counts = `${cells.length} cells, and the header ${names.length}`;
        yield {
          number,
          problem: `has ${counts}; put quotes round a cell that holds the delimiter`,
        };
      } else if (!header.cells.every((name, index) => name === (cells[index] ?? "").trim())) {
        // The condition above skips a repeated header, which appears where several files were
        // joined.
        const record: Columns = {};
        for (const [index, name] of names.entries())
          if (header.cells[index] || cells[index]) setColumn(record, name, cells[index] ?? "");
        const row = (isUtf8(bytes) ? toRow : toGarbledRow)(number, record, wanted);
        if (row) yield row;
      }
    }
  }
}

function distinctNames(cells: string[]): string[] {
  const seen = new Set<string>();
  return cells.map((cell, index) => {
    const name = cell && !seen.has(cell) ? cell : `${cell || "column"}_${index + 1}`;
    seen.add(name);
    return name;
  });
}

/**
 * Yields the rows of each block. Blocks are parsed one by one, because csv-parse's stream cannot
 * carry on at the next line after an unclosed quote.
 */
async function* recordsOf(blocks: ByteBlocks, header: HeaderLine): AsyncGenerator<Parsed[]> {
  let rest: Buffer | undefined;
  const style: { escape: Escape } = { escape: '"' };
  for await (const block of blocks) {
    const bytes = rest ? Buffer.concat([rest, block]) : block.subarray(header.end);
    const records = parseBlock(bytes, header, style, false);
    rest = bytes.subarray(records.reduce((sum, record) => sum + record.bytes.length, 0));
    yield records;
  }
  if (rest) yield parseBlock(rest, header, style, true);
}

/**
 * Parses a block of whole lines. If the last row has an unclosed quote, that row is left out, since
 * the next block may close the quote. If a row parses only with the other escape character,
 * `style.escape` switches to that character for the rows that follow.
 */
function parseBlock(
  block: Buffer,
  { dialect, cells: names }: HeaderLine,
  style: { escape: Escape },
  isLast: boolean,
): Parsed[] {
  const records: Parsed[] = [];
  let done = 0;
  const take = (end: number, cells?: string[]): void => {
    const bytes = block.subarray(done, end);
    done = end;
    // TSV often has no quoting at all, so a quote may be plain text. If a "quoted" cell spans
    // several lines and each line has the right number of cells, treat each line as its own row.
    const maySpanRows = dialect.delimiter === "\t" && cells?.some((cell) => /\n.*\t/.test(cell));
    const lines = maySpanRows ? [...linesIn(bytes)] : [];
    const split = lines.map((line) => ({ bytes: line, cells: tabCells(line.toString()) }));
    if (maySpanRows && split.every((one) => one.cells.length === names.length))
      records.push(...split);
    else records.push({ bytes, cells });
  };
  /** Parses rows until one fails, and returns csv-parse's error code for that row. */
  const takeRows = (escapeWith: Escape): string | undefined => {
    const start = done;
    try {
      parse(block.subarray(start), {
        ...dialect,
        escape: escapeWith,
        record_delimiter: ["\r\n", "\n", "\r"],
        relax_column_count: true,
        on_record: (cells, { bytes }) => {
          const row = escapeWith === "\\" ? block.toString("utf8", done, start + bytes) : "";
          style.escape = escapeWith;
          take(start + bytes, /\\[^"\\]/.test(row) ? backslashCells(row, dialect) : cells);
          return null;
        },
      });
      return undefined;
    } catch (error) {
      if (error instanceof CsvError) return error.code;
      throw error;
    }
  };
  while (done < block.length) {
    const mayClose = (code?: string): boolean =>
      code === "CSV_QUOTE_NOT_CLOSED" && !isLast && block.length - done < MAX_QUOTED_BYTES;
    const code = takeRows(style.escape);
    if (!code || mayClose(code)) break;
    const stuckAt = done;
    const otherCode = takeRows(style.escape === '"' ? "\\" : '"');
    if (!otherCode || mayClose(otherCode)) break;
    if (done > stuckAt) continue;
    const end = endOfLine(block, done);
    const line = block.toString("utf8", done, end);
    take(end, dialect.delimiter === "\t" ? tabCells(line) : looseCells(line, dialect));
  }
  return records;
}

/**
 * Parses a row in which quotes are escaped with a backslash, but other backslashes are ordinary
 * text. PHP writes such rows. This function keeps those other backslashes, which csv-parse would
 * drop.
 */
function backslashCells(row: string, dialect: Options): string[] | undefined {
  const doubled = (quoted: string): string =>
    quoted.replace(/\\["\\]/g, (pair) => (pair === '\\"' ? '""' : "\\"));
  return looseCells(row.replace(/"[^"\\]*(?:\\.[^"\\]*)*"/gs, doubled), dialect);
}

const tabCells = (line: string): string[] => line.replace(/[\r\n]+$/, "").split("\t");

/** Splits one line into cells, and allows a quote inside an unquoted cell, as in `a 5" nail`. */
function looseCells(line: string, dialect: Options): string[] | undefined {
  return attempt(() => parse(line, { ...dialect, relax_quotes: true })[0] ?? []);
}
