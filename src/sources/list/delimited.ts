/** CSV and TSV. */
import { isUtf8 } from "node:buffer";
import { CsvError, type Options, parse } from "csv-parse/sync";
import { type Blocks, endOfLine, linesIn, peek } from "./bytes.ts";
import {
  type ColumnNames,
  type Columns,
  checkColumns,
  findColumn,
  type Row,
  setColumn,
  toGarbledRow,
  toRow,
  urlColumnOf,
} from "./row.ts";

const DELIMITERS = ["\t", ",", ";", "|"];
/** A title or comments may stand above the header. */
const MAX_LINES_TO_HEADER = 50;
/** A quote that is still open after this many bytes is taken for a stray one. */
const MAX_QUOTED_BYTES = 1_000_000;

interface Header {
  cells: string[];
  dialect: Options;
  /** Its line's number, and where that line ends. */
  number: number;
  end: number;
}

/** How a quote is written within quotes: doubled, or after a backslash as Spark and MySQL do. */
type Escape = '"' | "\\";

/** One row's bytes, and its cells unless a quote was left open. */
interface Parsed {
  bytes: Buffer;
  cells?: string[];
}

export async function delimitedRows(
  blocks: Blocks,
  wanted: ColumnNames,
): Promise<AsyncIterable<Row>> {
  const isHeader = ({ cells }: Header): boolean =>
    findColumn(cells, urlColumnOf(wanted)) !== undefined;
  const [head, all] = await peek(blocks, (read) => {
    const headers = possibleHeaders(read);
    return headers.some((one) => isHeader(one) || one.number === MAX_LINES_TO_HEADER);
  });
  const headers = possibleHeaders(head);
  const header = headers.find(isHeader) ?? headers[0];
  checkColumns(header?.cells.filter(Boolean) ?? [], wanted);
  // Excel obeys a first line such as "sep=;", and does not show it as a row.
  const hiddenLines = /^\ufeff?sep=.\r?\n/.test(head.toString("utf8", 0, 16)) ? 1 : 0;
  return rowsOf(all, { ...header, number: header.number - hiddenLines }, wanted);
}

/** Each of the first lines under each delimiter, those with the most cells first. */
function possibleHeaders(head: Buffer): Header[] {
  const headers: Header[] = [];
  let [number, end] = [0, 0];
  for (const line of linesIn(head)) {
    if (++number > MAX_LINES_TO_HEADER) break;
    end += line.length;
    const text = line.toString().replace("\ufeff", "");
    for (const delimiter of DELIMITERS) {
      // Spaces beside the header's delimiters show that those in the rows are padding too.
      const trim = text.includes(`${delimiter} `) && delimiter !== "\t";
      const dialect = { delimiter, trim };
      const cells = looseCells(text, dialect)?.map((cell) => cell.trim()) ?? [];
      headers.push({ cells, dialect, number, end });
    }
  }
  const width = ({ cells }: Header): number => cells.filter(Boolean).length;
  return headers.sort((a, b) => width(b) - width(a) || b.cells.length - a.cells.length);
}

async function* rowsOf(blocks: Blocks, header: Header, wanted: ColumnNames): AsyncGenerator<Row> {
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
        // The test above drops the header where it comes again, in files that were joined.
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

/** A stream parser cannot go back to the line after a stray quote, so each block is parsed alone. */
async function* recordsOf(blocks: Blocks, header: Header): AsyncGenerator<Parsed[]> {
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
 * Leaves out a last row whose quotes the next block may close. A row that only the other escape
 * can read changes `style`, for the later rows that both can read.
 */
function parseBlock(
  block: Buffer,
  { dialect, cells: names }: Header,
  style: { escape: Escape },
  isLast: boolean,
): Parsed[] {
  const records: Parsed[] = [];
  let done = 0;
  const take = (end: number, cells?: string[]): void => {
    const bytes = block.subarray(done, end);
    done = end;
    // TSV is often written with no quoting, and two stray quotes must not swallow the rows between.
    const maySpanRows = dialect.delimiter === "\t" && cells?.some((cell) => /\n.*\t/.test(cell));
    const lines = maySpanRows ? [...linesIn(bytes)] : [];
    const split = lines.map((line) => ({ bytes: line, cells: tabCells(line.toString()) }));
    if (maySpanRows && split.every((one) => one.cells.length === names.length))
      records.push(...split);
    else records.push({ bytes, cells });
  };
  /** Takes rows up to the first that it cannot read, and returns that one's error code. */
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

/** csv-parse would drop a backslash before any other character, where PHP means it as text. */
function backslashCells(row: string, dialect: Options): string[] | undefined {
  const doubled = (quoted: string): string =>
    quoted.replace(/\\["\\]/g, (pair) => (pair === '\\"' ? '""' : "\\"));
  return looseCells(row.replace(/"[^"\\]*(?:\\.[^"\\]*)*"/gs, doubled), dialect);
}

const tabCells = (line: string): string[] => line.replace(/[\r\n]+$/, "").split("\t");

/** The cells of one line, in which a quote may be plain text, as in `a 5" nail`. */
function looseCells(line: string, dialect: Options): string[] | undefined {
  try {
    return parse(line, { ...dialect, relax_quotes: true })[0] ?? [];
  } catch {
    return undefined;
  }
}
