import { isUtf8 } from "node:buffer";
import { statSync } from "node:fs";
import {
  type AsyncBuffer,
  asyncBufferFromFile,
  type FileMetaData,
  parquetMetadataAsync,
  parquetReadObjects,
  parquetSchema,
  type RowGroup,
} from "hyparquet";
import { parquetHeader } from "hyparquet/src/column.js";
import type { PageLocation } from "hyparquet/src/types.js";
import { compressors } from "hyparquet-compressors";
import { reasonOf } from "../../basics/errors.ts";
import { type ColumnNames, type Columns, checkColumns, type Row, toRow } from "./row.ts";

/** A row group can hold millions of rows, so it is decoded a part at a time. */
const ROWS_AT_ONCE = 10_000;
/** A page's header can hold its least and greatest values. */
const MAX_HEADER_BYTES = 1 << 18;

export async function parquetRows(path: string, wanted: ColumnNames): Promise<AsyncIterable<Row>> {
  if (path === "-" || !statSync(path).isFile())
    throw new Error("Parquet is read from its end, so give it as a file and not through a pipe");
  const file = await asyncBufferFromFile(path);
  const metadata = await parquetMetadataAsync(file).catch((error) => {
    throw new Error(`it is cut short, zipped or damaged: ${reasonOf(error)}`);
  });
  const names = parquetSchema(metadata).children.map(({ element }) => element.name);
  checkColumns(names, wanted);
  return rowsOf(file, metadata, wanted);
}

async function* rowsOf(
  file: AsyncBuffer,
  metadata: FileMetaData,
  wanted: ColumnNames,
): AsyncGenerator<Row> {
  let number = 0;
  for (const [index, group] of metadata.row_groups.entries()) {
    const groupEnd = number + Number(group.num_rows);
    const pageLocationsByGroup = [];
    if (group.num_rows > ROWS_AT_ONCE)
      pageLocationsByGroup[index] = await pagesByColumn(file, metadata, group);
    for (let rowStart = number; rowStart < groupEnd; rowStart += ROWS_AT_ONCE) {
      const part = { rowStart, rowEnd: Math.min(groupEnd, rowStart + ROWS_AT_ONCE) };
      const options = { file, metadata, compressors, utf8: false, pageLocationsByGroup, ...part };
      for (const record of await parquetReadObjects(options)) {
        const row = toRow(++number, toJson(record) as Columns, wanted);
        if (row) yield row;
      }
    }
  }
}

/**
 * Without an index of its pages a column is read whole, and most files have none. So one is made
 * from the pages' headers. A nested column gets none, since its headers count values and not rows.
 */
async function pagesByColumn(
  file: AsyncBuffer,
  metadata: FileMetaData,
  group: RowGroup,
): Promise<Record<string, PageLocation[]>> {
  const flat = parquetSchema(metadata)
    .children.filter(
      ({ element, children }) => children.length === 0 && element.repetition_type !== "REPEATED",
    )
    .map(({ element }) => element.name);
  const byColumn: Record<string, PageLocation[]> = Object.create(null);
  for (const { meta_data: column } of group.columns) {
    if (!column || !flat.includes(column.path_in_schema[0])) continue;
    const pages: PageLocation[] = [];
    let at = Number(column.dictionary_page_offset || column.data_page_offset);
    for (let row = 0; row < group.num_rows; ) {
      const bytes = await file.slice(at, Math.min(at + MAX_HEADER_BYTES, file.byteLength));
      const reader = { view: new DataView(bytes), offset: 0 };
      const header = parquetHeader(reader);
      if (!(header.compressed_page_size >= 0)) throw new Error("a page is damaged");
      const size = reader.offset + header.compressed_page_size;
      const rows = (header.data_page_header ?? header.data_page_header_v2)?.num_values;
      if (rows)
        pages.push({
          offset: BigInt(at),
          compressed_page_size: size,
          first_row_index: BigInt(row),
        });
      row += rows ?? 0;
      at += size;
    }
    byColumn[column.path_in_schema[0]] = pages;
  }
  return byColumn;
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
