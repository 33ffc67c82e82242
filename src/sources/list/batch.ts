/** Paths and URLs from a list, each handed on as it arrives. */
import { createReadStream, openSync, statSync } from "node:fs";
import { addAbortSignal, type Readable } from "node:stream";
import { fileURLToPath } from "node:url";
import { reasonOf, ThumbsError } from "../../basics/errors.ts";
import { splitName } from "../../basics/paths.ts";
import { isImageName } from "../../image/decoders/table.ts";
import type { Settings } from "../../options/settings.ts";
import { pathFilter } from "../../plan/filter.ts";
import { fileSources } from "../local/file.ts";
import { type Batch, type Source, unusableSource } from "../source.ts";
import type { Fetcher } from "../web/fetcher.ts";

type List = NonNullable<Settings["fromList"]>;

/** Longer than any path or URL: the file is something else. */
const LONGEST_LINE = 65536;

export async function listBatch(
  list: List,
  root: string,
  settings: Settings,
  signal: AbortSignal,
): Promise<Batch> {
  const lines = typeof list === "string" ? linesOf(open(list, signal), settings.null) : list;
  const fileSource = fileSources(root);
  const isWanted = pathFilter(settings);
  const notes: string[] = [];
  let fetcher: Fetcher | undefined;

  async function toSource(line: string): Promise<Source> {
    if (!/^[a-z][a-z\d+.-]+:\/\//i.test(line)) return fileSource(line);
    const url = URL.parse(line);
    if (url?.protocol === "file:" && url.host === "") return fileSource(fileURLToPath(url));
    if (url?.protocol !== "http:" && url?.protocol !== "https:") {
      const id = line.replace(/\/\/.*@/, "//");
      return unusableSource(id, { code: "BAD_NAME", message: "expected a path or an http(s) URL" });
    }
    const [web, { urlSource }] = await Promise.all([
      import("../web/fetcher.ts"),
      import("../web/source.ts"),
    ]);
    fetcher ??= new web.Fetcher(settings, signal);
    return urlSource(url, fetcher, { named: url, mayBePrivate: true });
  }

  async function* sources(): AsyncGenerator<Source> {
    const seen = new Set<string>();
    let passedOver = 0;
    for await (const line of lines) {
      const source = await toSource(line);
      if (seen.has(source.id) || !isWanted(source.name)) continue;
      seen.add(source.id);
      if (isOtherFile(source))
        notes[0] = `passed over ${++passedOver} of the list's entries: folders, or files of other kinds`;
      else yield source;
    }
  }

  const lookahead = (): number => (fetcher ? settings.connections : 0);
  if (!Array.isArray(list)) return { sources: sources(), lookahead, notes };
  const all: Source[] = [];
  for await (const source of sources()) all.push(source);
  return { sources: all, lookahead, notes };
}

/** `find` lists these too. A file with no extension is left for its content to decide. */
function isOtherFile({ name, realPath }: Source): boolean {
  if (!realPath) return false;
  const isOtherKind = /^[a-z]/i.test(splitName(name).extension) && !isImageName(name);
  return isOtherKind || statSync(realPath, { throwIfNoEntry: false })?.isDirectory() === true;
}

const badList = (reason: string): ThumbsError =>
  new ThumbsError("BAD_INPUT", `cannot read the list: ${reason}`);

function open(file: string, signal: AbortSignal): Readable {
  try {
    if (file !== "-" && statSync(file).isDirectory()) throw new Error("it is a folder");
    return addAbortSignal(
      signal,
      file === "-" ? process.stdin : createReadStream("", { fd: openSync(file, "r") }),
    );
  } catch (error) {
    throw badList(`${file}: ${reasonOf(error)}`);
  }
}

async function* linesOf(stream: Readable, isNulSeparated: boolean): AsyncGenerator<string> {
  // Windows' "Copy as path" adds quotes. A NUL-separated list is exact.
  const tidy = (line: string): string =>
    isNulSeparated ? line : line.trim().replace(/^"(.*)"$/, "$1");
  const decoder = new TextDecoder();
  let rest = "";
  for await (const piece of stream) {
    const text = rest + decoder.decode(piece, { stream: true });
    if (!isNulSeparated && text.includes("\0")) {
      throw badList(
        "it holds NUL bytes; use -0 if they separate the names, or save it as UTF-8 if it is UTF-16",
      );
    }
    const lines = text.split(isNulSeparated ? "\0" : /[\r\n]/);
    rest = lines.pop() ?? "";
    if (rest.length > LONGEST_LINE) throw badList(`a line is over ${LONGEST_LINE} characters long`);
    yield* lines.map(tidy).filter(Boolean);
  }
  yield* [tidy(rest)].filter(Boolean);
}
