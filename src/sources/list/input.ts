/**
 * Turns the rows of a list or a table into sources. Each source is yielded as soon as its row has
 * been read.
 */
import { isAbsolute, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { attempt } from "../../basics/files.ts";
import { toPosix } from "../../basics/paths.ts";
import { isBucketUrl } from "../../basics/s3-url.ts";
import { pathFilter } from "../../plan/filter.ts";
import { kindByName } from "../../plan/input-formats.ts";
import type { Kinds } from "../kinds.ts";
import { fileSources, isPassedOver } from "../local/file.ts";
import type { ObjectRows } from "../s3/rows.ts";
import type { ObjectOptions } from "../s3/source.ts";
import { type Input, type Source, unusableSource } from "../source.ts";
import type { Fetcher } from "../web/fetcher.ts";
import { withoutSecrets } from "../web/secrets.ts";
import type { DownloadOptions } from "../web/source.ts";
import { type ListOptions, readList } from "./read.ts";
import { type Columns, isUrl, type ListRow, SAVE_AS_UTF8, setColumn } from "./row.ts";

export interface ListInputOptions extends ListOptions, DownloadOptions, ObjectOptions {
  include: string[];
  exclude: string[];
  kinds: Kinds;
  /**
   * Whether to read a listed file's folder, to find its sidecar and other files of the same name.
   */
  needsNeighbours: boolean;
  /**
   * If true, a path or URL that is listed several times yields a source each time. No memory is
   * then needed to remember which ones have been seen.
   */
  keepsRepeats: boolean;
  /**
   * If true, a file that is listed by its absolute path gets that path as its id. Otherwise the id
   * is its path relative to the input folder.
   */
  keepsAbsolutePaths: boolean;
  /**
   * Whether to remember the files that a filter leaves out, so that no output can overwrite one of
   * those files.
   */
  protectsLeftOut: boolean;
}

/** A cell that is longer than this cannot be a path or a URL. */
const MAX_LOCATION_LENGTH = 65536;

export async function listInput(
  list: string | Iterable<string> | AsyncIterable<string>,
  root: string,
  options: ListInputOptions,
  signal: AbortSignal,
): Promise<Input> {
  const rows =
    typeof list === "string" ? await readList(list, root, options, signal) : numbered(list);
  const fileSource = fileSources(root, options);
  const isWanted = options.include.length + options.exclude.length > 0 && pathFilter(options);
  const leftOut: Source[] = [];
  const notes: string[] = [];
  let fetcher: Fetcher | undefined;
  let objects: ObjectRows | undefined;
  let web: Awaited<ReturnType<typeof loadWeb>> | undefined;

  async function toSource(location: string): Promise<Source> {
    // `//host/a.jpg?token=…` is a URL without a scheme. It is not treated as a path, because
    // results would then show its query, which may hold a secret.
    if (!isUrl(location) && !/^\/\/[^/?]+\/.*\?/.test(location)) {
      const asWritten = options.keepsAbsolutePaths &&
        isAbsolute(location) && { id: toPosix(resolve(location)) };
      return Object.assign(fileSource(location), asWritten);
    }
    if (isBucketUrl(location)) {
      objects ??= await (await import("../s3/rows.ts")).objectRows(location, options, signal);
      return objects.sourceFor(location);
    }
    const url = URL.parse(location);
    const path = url?.protocol === "file:" && attempt(() => fileURLToPath(url));
    if (path) return toSource(path);
    if (url?.protocol !== "http:" && url?.protocol !== "https:") {
      const id = withoutSecrets(location);
      return unusableSource(id, {
        code: "BAD_NAME",
        message: "expected a path or an http(s) or s3 URL",
      });
    }
    web ??= await loadWeb();
    fetcher ??= new web.Fetcher(options, signal);
    return web.urlSource(url, fetcher, { named: url, mayBePrivate: true }, options);
  }

  /**
   * Whether to skip a listed file because the run does not accept its kind. A list from `find`
   * often has such files. In a table, only videos can be skipped in this way, and every other file
   * is tried.
   */
  const isOtherFile = ({ name }: Source, path: string, columns?: Columns): boolean =>
    (!columns || kindByName(name) === "video") && isPassedOver(name, path, options.kinds);

  function leaveOut(source: Source): void {
    if (options.protectsLeftOut && source.location) leftOut.push(source);
  }

  async function* sources(): AsyncGenerator<Source> {
    const firstRows = options.keepsRepeats ? undefined : new Map<string, number>();
    for await (const row of rows) {
      const { number } = row;
      const columns = cleaned(row.columns);
      const inRow = (source: Source): Source =>
        Object.assign(source, columns && { columns, rowNumber: number });
      if (row.unreadable?.length)
        notes[0] ??= `some cells are not UTF-8, such as "${row.unreadable[0]}" in row ${number}, so they were left empty; to keep them, ${SAVE_AS_UTF8}`;
      const refused = (code: "BAD_ROW" | "DUPLICATE", why: string): Source =>
        inRow(unusableSource(`row ${number}`, { code, message: `row ${number} ${why}` }));
      if (row.problem !== undefined || !mayBeLocation(row.location)) {
        if (row.location && !isUrl(row.location)) leaveOut(fileSource(row.location));
        yield refused(
          "BAD_ROW",
          row.problem ??
            "has a tab, a line break or far too much text where a URL or a path should be",
        );
        continue;
      }
      const source = await toSource(row.location);
      if (isWanted && !isWanted(source.name)) {
        leaveOut(inRow(source));
        continue;
      }
      const first = firstRows?.get(source.id);
      if (first !== undefined) {
        // A plain list drops a repeat silently. A table reports the repeated row, because its other
        // cells may differ from those of the first row.
        if (columns) yield refused("DUPLICATE", `repeats ${source.id} from row ${first}`);
        continue;
      }
      firstRows?.set(source.id, number);
      if (source.location && isOtherFile(source, source.location, columns)) leaveOut(inRow(source));
      else yield inRow(source);
    }
  }

  const lookahead = (): number => (fetcher?.lookahead() ?? 0) + (objects?.lookahead ?? 0);
  const input = { lookahead, leftOut, notes, isList: true };
  if (!Array.isArray(list)) return { ...input, sources: sources() };
  const all: Source[] = [];
  for await (const source of sources()) all.push(source);
  return { ...input, sources: all };
}

/**
 * Whether a cell can be a path or a URL. It cannot if it is too long, or if it is a URL with a tab
 * or a line break inside. The URL parser would drop such a character, and so join two cells into
 * one URL.
 */
const mayBeLocation = (text: string): boolean =>
  text.length <= MAX_LOCATION_LENGTH && !(isUrl(text) && /[\t\r\n]/.test(text.trim()));

/**
 * Removes passwords and signatures from any URLs in a row's other cells, since the cells appear in
 * results.
 */
function cleaned<Value>(value: Value): Value {
  if (typeof value === "string") return withoutSecrets(value) as Value;
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(cleaned) as Value;
  const copy: Columns = {};
  for (const name in value) setColumn(copy, name, cleaned(value[name]));
  return copy as Value;
}

const loadWeb = async () => ({
  ...(await import("../web/fetcher.ts")),
  ...(await import("../web/source.ts")),
});

async function* numbered(lines: Iterable<string> | AsyncIterable<string>): AsyncGenerator<ListRow> {
  let number = 0;
  for await (const location of lines) yield { number: ++number, location };
}
