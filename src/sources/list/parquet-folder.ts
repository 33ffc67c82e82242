/** A table in many Parquet files, as Spark, Hive, Arrow and Hugging Face write it. */
import { existsSync, readdirSync, statSync } from "node:fs";
import { extname, join } from "node:path";
import { unescape as percentDecode } from "node:querystring";
import { reasonOf } from "../../basics/errors.ts";
import { openParquet } from "./parquet.ts";
import { type ColumnNames, type Columns, type Row, toRow } from "./row.ts";

const PART_EXTENSIONS = [".parquet", ".parq", ".pq"];
/** Hive's spelling of null in a folder's name. */
const NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__";

/** Every part's columns are checked first, so that a wrong one does not stop a run halfway. */
export async function folderRows(folder: string, wanted: ColumnNames): Promise<AsyncIterable<Row>> {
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

/** Links are followed, since Hugging Face's cache is made of them. */
function partsIn(root: string, prefix = ""): string[] {
  return readdirSync(join(root, prefix)).flatMap((name) => {
    // Writers mark their own files so: _SUCCESS, _metadata, _temporary/ and .part-0.crc.
    if (/^(\.|_[^=]*$)/.test(name)) return [];
    const part = prefix + name;
    const stats = statSync(join(root, part), { throwIfNoEntry: false });
    if (stats?.isDirectory()) return partsIn(root, `${part}/`);
    return PART_EXTENSIONS.includes(extname(name).toLowerCase()) ? part : [];
  });
}

/** The folder `lang=en/` stands for a column that its files lack. */
function partitionsOf(part: string): Columns {
  const entries = [...part.matchAll(/([^/=]+)=([^/]*)\//g)].map(([, name, value]) => [
    percentDecode(name),
    value === NULL_PARTITION ? null : percentDecode(value),
  ]);
  return Object.fromEntries(entries);
}
