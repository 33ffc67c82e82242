import { isUtf8 } from "node:buffer";
import { type Blocks, linesIn, peek } from "./bytes.ts";
import {
  type ColumnNames,
  type Columns,
  checkColumns,
  type Row,
  toGarbledRow,
  toRow,
} from "./row.ts";

/** There is no header, so the columns are those of the first rows. */
const ROWS_FOR_COLUMNS = 100;
/** A string, a number, or what Python writes for a missing number. */
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|-?(?:\d[\d.eE+-]*|Infinity)|NaN/g;

export async function jsonRows(blocks: Blocks, wanted: ColumnNames): Promise<AsyncIterable<Row>> {
  const recordsIn = (head: Buffer): Columns[] =>
    [...linesIn(head)]
      .map((line) => parseRecord(line.toString().trim()))
      .filter((one) => one !== undefined);
  const check = (records: Columns[]): void =>
    checkColumns([...new Set(records.flatMap((record) => Object.keys(record)))], wanted);
  const [head, all] = await peek(blocks, (read) => {
    const records = recordsIn(read);
    try {
      check(records);
      return true;
    } catch {
      return records.length >= ROWS_FOR_COLUMNS;
    }
  });
  const records = recordsIn(head);
  if (records.length === 0) throw new Error("expected JSON Lines, with one object a line");
  check(records);
  return rowsOf(all, wanted);
}

async function* rowsOf(blocks: Blocks, wanted: ColumnNames): AsyncGenerator<Row> {
  let number = 0;
  for await (const block of blocks) {
    for (const line of linesIn(block)) {
      number++;
      const text = line.toString().trim();
      if (text === "") continue;
      const record = parseRecord(text);
      const row = record
        ? (isUtf8(line) ? toRow : toGarbledRow)(number, record, wanted)
        : { number, problem: "is not a JSON object" };
      if (row) yield row;
    }
  }
}

function parseRecord(text: string): Columns | undefined {
  if (!text.startsWith("{")) return undefined;
  try {
    return JSON.parse(/\d{16}|NaN|Infinity/.test(text) ? text.replace(TOKEN, exactly) : text);
  } catch {
    return undefined;
  }
}

/** JSON.parse would round a 64-bit id, so it becomes text. */
function exactly(token: string): string {
  if (/^-?(NaN|Infinity)$/.test(token)) return "null";
  return /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token;
}
