import { isUtf8 } from "node:buffer";
import { statSync } from "node:fs";
import { open } from "node:fs/promises";
import {
  type AsyncBuffer,
  cachedAsyncBuffer,
  type FileMetaData,
  parquetMetadataAsync,
  parquetReadObjects,
  parquetSchema,
} from "hyparquet";
import { compressors } from "hyparquet-compressors";
import { reasonOf } from "../../basics/errors.ts";
import { type ColumnNames, type Columns, checkColumns, type Row, toRow } from "./row.ts";

/** A row group can hold millions of rows, so it is decoded a part at a time. */
const ROWS_AT_ONCE = 10_000;

export async function parquetRows(path: string, wanted: ColumnNames): Promise<AsyncIterable<Row>> {
  if (path === "-" || !statSync(path).isFile())
    throw new Error("Parquet is read from its end, so give it as a file and not through a pipe");
  const file = fileBuffer(path);
  const metadata = await parquetMetadataAsync(file).catch((error) => {
    throw new Error(`it is cut short, zipped or damaged: ${reasonOf(error)}`);
  });
  const names = parquetSchema(metadata).children.map(({ element }) => element.name);
  checkColumns(names, wanted);
  return rowsOf(file, metadata, wanted);
}

/** hyparquet's own holds each range twice while it joins the pieces, and a range is a whole column. */
function fileBuffer(path: string): AsyncBuffer {
  const byteLength = statSync(path).size;
  return {
    byteLength,
    async slice(start, end = byteLength) {
      const bytes = new Uint8Array(Math.min(end, byteLength) - start);
      const handle = await open(path);
      await handle.read(bytes, 0, bytes.length, start).finally(() => handle.close());
      return bytes.buffer;
    },
  };
}

async function* rowsOf(
  whole: AsyncBuffer,
  metadata: FileMetaData,
  wanted: ColumnNames,
): AsyncGenerator<Row> {
  let number = 0;
  for (const group of metadata.row_groups) {
    const file = cachedAsyncBuffer(whole, { minSize: 0 });
    const groupEnd = number + Number(group.num_rows);
    for (let rowStart = number; rowStart < groupEnd; rowStart += ROWS_AT_ONCE) {
      const rowEnd = Math.min(groupEnd, rowStart + ROWS_AT_ONCE);
      const options = { file, metadata, compressors, rowStart, rowEnd, utf8: false };
      for (const record of await parquetReadObjects(options)) {
        const row = toRow(++number, toJson(record) as Columns, wanted);
        if (row) yield row;
      }
    }
  }
}

/** Loses nothing: an integer that a double would round becomes text, and binary data base64. */
function toJson(value: unknown): unknown {
  if (typeof value === "bigint")
    return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (value instanceof Uint8Array)
    return Buffer.from(value).toString(isUtf8(value) ? "utf8" : "base64");
  if (value instanceof Date) return value.toJSON();
  if (typeof value !== "object" || value === null) return value ?? null;
  if (Symbol.iterator in value) return Array.from(value as Iterable<unknown>, toJson);
  return Object.fromEntries(Object.entries(value).map(([name, one]) => [name, toJson(one)]));
}
