import { open } from "node:fs/promises";
import { unescape as percentDecode } from "node:querystring";
import { scratchError } from "../../model/errors.ts";
import { isImageName, splitName } from "../../model/formats.ts";
import { uniqueName } from "../../model/naming.ts";
import type { Source, Validators } from "../../model/types.ts";
import { type Fetcher, HttpError, publicForm, type Reply, type Trust } from "./fetcher.ts";

/** In characters. Even at four bytes each, a part leaves room for `_thumb` and a size. */
const LONGEST_PART = 50;
const LONGEST_ASCII_PART = 180;

function safePart(part: string): string {
  // What some file system refuses, or takes for more than a name.
  const safe = part.replace(
    /[\p{Cc}<>:"/\\|?*\ufffd]|^\.|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))/giu,
    "_",
  );
  return (
    [...safe].slice(0, /^[ -~]*$/.test(safe) ? LONGEST_ASCII_PART : LONGEST_PART).join("") || "_"
  );
}

/**
 * A relative path for a URL: its host and its path. Wherever that loses something, such as the
 * query, a hash of the URL keeps it apart from others.
 */
export function nameForUrl(url: URL, isPlain: (file: string) => boolean = isImageName): string {
  const parts = url.pathname
    .slice(1)
    .split("/")
    .map((part) => percentDecode(part));
  const given = parts.pop() ?? "";
  const dirs = [safePart(url.host), ...parts.map(safePart)];
  const isFaithful =
    url.search === "" && [...parts, given].every((part) => safePart(part) === part);
  if (isFaithful && isPlain(given)) return [...dirs, given].join("/");
  const { name, extension } = splitName(given);
  const [stem, suffix] =
    isPlain(given) && extension ? [name, `.${extension}`] : [given.replaceAll(".", "_"), ""];
  return [...dirs, uniqueName(safePart(stem || "index"), url.href) + suffix].join("/");
}

export function urlSource(given: URL, fetcher: Fetcher, trust: Trust): Source {
  const url = publicForm(given);
  return {
    id: url.href,
    name: nameForUrl(url),
    download(file, known) {
      const conditions = {
        ...(known?.etag && { "if-none-match": known.etag }),
        ...(known?.lastModified && { "if-modified-since": known.lastModified }),
      };
      const read = async (reply: Reply): Promise<Validators | undefined> => {
        if (reply.status !== 304) return save(reply, file);
        if (Object.keys(conditions).length === 0) throw new HttpError(304);
        return undefined;
      };
      return fetcher.get(url, trust, read, conditions);
    },
  };
}

async function save(reply: Reply, file: string): Promise<Validators> {
  const cannotWrite = (error: unknown): never => {
    throw scratchError(error);
  };
  const handle = await open(file, "w").catch(cannotWrite);
  try {
    for await (const piece of reply.body()) await handle.appendFile(piece).catch(cannotWrite);
  } finally {
    await handle.close();
  }
  return { etag: reply.headers.etag, lastModified: reply.headers["last-modified"] };
}
