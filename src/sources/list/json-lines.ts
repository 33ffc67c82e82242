/** Reads a table in JSON Lines, which has one object on each line. */

import { isUtf8 } from "node:buffer";
import { attempt } from "../../basics/files.ts";
import { type ByteBlocks, linesIn, peek } from "./bytes.ts";
import {
  type ColumnNames,
  type Columns,
  checkColumns,
  type ListRow,
  toGarbledRow,
  toRow,
} from "./row.ts";

/**
 * How many rows at the start of the file are searched for the wanted columns. JSON Lines has no
 * header that names the columns.
 */
const ROWS_FOR_COLUMNS = 100;
/** Matches a JSON string or number, or the NaN and Infinity that Python's json module writes. */
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|-?(?:\d[\d.eE+-]*|Infinity)|NaN/g;

export async function jsonRows(
  blocks: ByteBlocks,
  wanted: ColumnNames,
): Promise<AsyncIterable<ListRow>> {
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

async function* rowsOf(blocks: ByteBlocks, wanted: ColumnNames): AsyncGenerator<ListRow> {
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
  return attempt(() =>
    JSON.parse(/\d{16}|NaN|Infinity/.test(text) ? text.replace(TOKEN, exactly) : text),
  );
}

/**
 * Rewrites one JSON token so that JSON.parse can read it safely. An integer that would be rounded,
 * such as a 64-bit id, becomes a string. NaN and Infinity become null.
 */
function exactly(token: string): string {
  if (/^-?(NaN|Infinity)$/.test(token)) return "null";
  return /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token;
}
