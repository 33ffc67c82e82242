/**
 * Reads a folder of Parquet files as one table, as Spark, Hive, Arrow and Hugging Face write it.
 */
import { existsSync, readdirSync, statSync } from "node:fs";
import { extname, join } from "node:path";
import { unescape as percentDecode } from "node:querystring";
import { reasonOf } from "../../basics/errors.ts";
import { openParquet } from "./parquet.ts";
import { type ColumnNames, type Columns, type ListRow, toRow } from "./row.ts";

const PART_EXTENSIONS = [".parquet", ".parq", ".pq"];
/** Hive puts this in a folder's name when the partition's value is null. */
const NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__";

/**
 * Returns the rows of all the files in name order. Every file's columns are checked first, so that
 * a missing column cannot stop a run halfway.
 */
export async function folderRows(
  folder: string,
  wanted: ColumnNames,
): Promise<AsyncIterable<ListRow>> {
  if (existsSync(join(folder, "_delta_log")))
    throw new Error("it is a Delta table, whose files hold deleted rows too; export it as Parquet");
  const parts = partsIn(folder).sort();
  if (parts.length === 0) throw new Error("it is a folder with no .parquet files");
  const open = (part: string) => openParquet(join(folder, part), wanted, partitionsOf(part));
  const inPart = (part: string, error: unknown): never => {
    throw new Error(`${part}: ${reasonOf(error)}`);
  };
  for (const part of parts) await open(part).catch((error) => inPart(part, error));

  return (async function* () {
    let number = 0;
    for (const part of parts) {
      try {
        for await (const record of await open(part)) {
          const row = toRow(++number, record, wanted);
          if (row) yield row;
        }
      } catch (error) {
        inPart(part, error);
      }
    }
  })();
}

/**
 * Lists the Parquet files under a folder. It follows links, because Hugging Face's cache consists
 * of them.
 */
function partsIn(root: string, prefix = ""): string[] {
  return readdirSync(join(root, prefix)).flatMap((name) => {
    // Skip bookkeeping files, which start with a dot or an underscore: _SUCCESS, _metadata,
    // _temporary/ and .part-0.crc.
    if (/^(\.|_[^=]*$)/.test(name)) return [];
    const part = prefix + name;
    const stats = statSync(join(root, part), { throwIfNoEntry: false });
    if (stats?.isDirectory()) return partsIn(root, `${part}/`);
    return PART_EXTENSIONS.includes(extname(name).toLowerCase()) ? part : [];
  });
}

/**
 * Returns the columns that a file's path implies. A folder named `lang=en` means that `lang` is
 * "en".
 */
function partitionsOf(part: string): Columns {
  const entries = [...part.matchAll(/([^/=]+)=([^/]*)\//g)].map(([, name, value]) => [
    percentDecode(name),
    value === NULL_PARTITION ? null : percentDecode(value),
  ]);
  return Object.fromEntries(entries);
}
