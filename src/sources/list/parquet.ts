/** Reads the rows of one Parquet file, a limited number at a time. */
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
import { PARSERS, takeOverConversion } from "./parquet-values.ts";
import {
  type ColumnNames,
  type Columns,
  captionColumnOf,
  checkColumns,
  findColumn,
  type ListRow,
  toRow,
  urlColumnOf,
} from "./row.ts";

/**
 * How many rows are decoded at a time. A Parquet row group can hold millions of rows, which is too
 * many to decode at once.
 */
const ROWS_AT_ONCE = 10_000;
/**
 * How many bytes are read in order to parse the header of a Parquet page. A header can be long,
 * because it includes the smallest and largest values in the page.
 */
const MAX_HEADER_BYTES = 1 << 18;

export async function parquetRows(
  path: string,
  wanted: ColumnNames,
): Promise<AsyncIterable<ListRow>> {
  const records = await openParquet(path, wanted);
  return (async function* () {
    let number = 0;
    for await (const record of records) {
      const row = toRow(++number, record, wanted);
      if (row) yield row;
    }
  })();
}

/**
 * Checks that the file has the wanted columns, and returns its records. The columns in `shared` are
 * added to every record.
 */
export async function openParquet(
  path: string,
  wanted: ColumnNames,
  shared: Columns = {},
): Promise<AsyncIterable<Columns>> {
  if (path === "-" || !statSync(path).isFile())
    throw new Error("Parquet is read from its end, so give it as a file and not through a pipe");
  const file = await asyncBufferFromFile(path);
  const metadata = await parquetMetadataAsync(file).catch((error) => {
    throw new Error(`it is cut short, zipped or damaged: ${reasonOf(error)}`);
  });
  const columns = parquetSchema(metadata).children.map(({ element }) => element);
  const names = columns.map(({ name }) => name);
  checkColumns([...names, ...Object.keys(shared)], wanted);
  // Impala and older writers store text as plain bytes, so the URL and caption columns are marked
  // as UTF-8 here.
  const texts = [urlColumnOf(wanted), captionColumnOf(wanted)].map((one) => findColumn(names, one));
  for (const column of columns)
    if (texts.includes(column.name) && column.type === "BYTE_ARRAY")
      column.converted_type ??= "UTF8";
  return recordsOf(file, metadata, shared);
}

async function* recordsOf(
  file: AsyncBuffer,
  metadata: FileMetaData,
  shared: Columns,
): AsyncGenerator<Columns> {
  const convert = takeOverConversion(parquetSchema(metadata));
  const options = { file, metadata, compressors, parsers: PARSERS, utf8: false };
  let groupEnd = 0;
  for (const [index, group] of metadata.row_groups.entries()) {
    const groupStart = groupEnd;
    groupEnd += Number(group.num_rows);
    const pageLocationsByGroup = [];
    if (group.num_rows > ROWS_AT_ONCE)
      pageLocationsByGroup[index] = await pagesByColumn(file, metadata, group);
    for (let rowStart = groupStart; rowStart < groupEnd; rowStart += ROWS_AT_ONCE) {
      const rowEnd = Math.min(groupEnd, rowStart + ROWS_AT_ONCE);
      const range = { ...options, pageLocationsByGroup, rowStart, rowEnd };
      for (const record of await parquetReadObjects(range))
        yield { ...shared, ...(convert(record) as Columns) };
    }
  }
}

/**
 * Builds an index of where each column's pages are, by reading the page headers. Most files do not
 * include such an index, and without one hyparquet reads a whole column at once. Nested columns are
 * not indexed, because their page headers give a number of values instead of a number of rows.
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
