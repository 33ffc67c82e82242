/** Paths and URLs from a list or a table, each handed on as it arrives. */
import { statSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { splitName, toPosix } from "../../basics/paths.ts";
import type { Settings } from "../../options/settings.ts";
import { pathFilter } from "../../plan/filter.ts";
import { isPictureName, kindByName } from "../../plan/input-formats.ts";
import { fileSources } from "../local/file.ts";
import { type Batch, type Source, unusableSource } from "../source.ts";
import type { Fetcher } from "../web/fetcher.ts";
import { withoutSecrets } from "../web/secrets.ts";
import { readList } from "./read.ts";
import { isUrl, type Row } from "./row.ts";

type List = NonNullable<Settings["fromList"]>;

/** Longer than any path or URL: the cell holds something else. */
const MAX_LOCATION_LENGTH = 65536;

export async function listBatch(
  list: List,
  root: string,
  settings: Settings,
  signal: AbortSignal,
): Promise<Batch> {
  const rows =
    typeof list === "string" ? await readList(list, root, settings, signal) : numbered(list);
  // Shards need no output names, so there a folder is listed only to find sidecars.
  const fileSource = fileSources(root, {
    siblings: !settings.tar || settings.presets[0].metadata !== "none",
  });
  const isWanted = pathFilter(settings);
  const notes: string[] = [];
  let fetcher: Fetcher | undefined;
  let web: Awaited<ReturnType<typeof loadWeb>> | undefined;

  async function toSource(location: string): Promise<Source> {
    if (!isUrl(location)) {
      // A shard's bytes must not depend on the working folder.
      const asWritten = settings.tar && isAbsolute(location) && { id: toPosix(resolve(location)) };
      return Object.assign(fileSource(location), asWritten);
    }
    const url = URL.parse(location);
    if (url?.protocol === "file:" && url.host === "" && !/%2f/i.test(url.pathname))
      return toSource(fileURLToPath(url));
    if (url?.protocol !== "http:" && url?.protocol !== "https:") {
      const id = withoutSecrets(location);
      return unusableSource(id, { code: "BAD_NAME", message: "expected a path or an http(s) URL" });
    }
    web ??= await loadWeb();
    fetcher ??= new web.Fetcher(settings, signal);
    return web.urlSource(url, fetcher, { named: url, mayBePrivate: true });
  }

  async function* sources(): AsyncGenerator<Source> {
    // In shards every row is a sample, so nothing is remembered and the list can have any length.
    const firstRows = settings.tar ? undefined : new Map<string, number>();
    let passedOver = 0;
    for await (const row of rows) {
      const { number } = row;
      const columns = cleaned(row.columns);
      const inRow = (source: Source): Source => Object.assign(source, columns && { columns });
      const refused = (code: "BAD_ROW" | "DUPLICATE", why: string): Source =>
        inRow(unusableSource(`row ${number}`, { code, message: `row ${number} ${why}` }));
      if (row.problem !== undefined || !mayBeLocation(row.location)) {
        yield refused("BAD_ROW", row.problem ?? "holds more than a URL or a path");
        continue;
      }
      const source = await toSource(row.location);
      if (!isWanted(source.name)) continue;
      const first = firstRows?.get(source.id);
      if (first !== undefined) {
        // Its caption may differ, and must not vanish without a word.
        if (columns) yield refused("DUPLICATE", `repeats ${source.id} from row ${first}`);
        continue;
      }
      firstRows?.set(source.id, number);
      if (isPassedOver(source, row, settings))
        notes[0] = `passed over ${++passedOver} of the list's entries: folders, or files of other kinds`;
      else yield inRow(source);
    }
  }

  const lookahead = (): number => fetcher?.lookahead() ?? 0;
  if (!Array.isArray(list)) return { sources: sources(), lookahead, notes };
  const all: Source[] = [];
  for await (const source of sources()) all.push(source);
  return { sources: all, lookahead, notes };
}

/** A URL parser drops tabs and line breaks, and would join what they separate. */
const mayBeLocation = (text: string): boolean =>
  text.length <= MAX_LOCATION_LENGTH && !(isUrl(text) && /[\t\r\n]/.test(text.trim()));

/** Another column may hold a signed URL too. */
function cleaned<Value>(value: Value): Value {
  if (typeof value === "string") return withoutSecrets(value) as Value;
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(cleaned) as Value;
  const entries = Object.entries(value).map(([name, one]) => [name, cleaned(one)]);
  return Object.fromEntries(entries);
}

const loadWeb = async () => ({
  ...(await import("../web/fetcher.ts")),
  ...(await import("../web/source.ts")),
});

async function* numbered(lines: Iterable<string> | AsyncIterable<string>): AsyncGenerator<Row> {
  let number = 0;
  for await (const location of lines) yield { number: ++number, location };
}

/** `find` lists other things too. Content decides for a table's row, and where there is no extension. */
function isPassedOver({ name, realPath }: Source, { columns }: Row, { video }: Settings): boolean {
  if (!realPath) return false;
  if (kindByName(name) === "video" && !video) return true;
  if (columns) return false;
  const isKnown = isPictureName(name) || kindByName(name) === "video";
  const isOtherKind = !isKnown && /^[a-z]/i.test(splitName(name).extension);
  return isOtherKind || statSync(realPath, { throwIfNoEntry: false })?.isDirectory() === true;
}
