import { randomUUID } from "node:crypto";
import { rmSync, statSync } from "node:fs";
import { open } from "node:fs/promises";
import { join } from "node:path";
import { unescape as percentDecode } from "node:querystring";
import { scratchError } from "../../basics/errors.ts";
import { splitName } from "../../basics/paths.ts";
import type { Validators } from "../../basics/stamp.ts";
import { isImageName } from "../../image/decoders/table.ts";
import { uniqueName } from "../../plan/naming.ts";
import type { Acquired, Source } from "../source.ts";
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
    async acquire(known, scratch) {
      const path = join(scratch, randomUUID());
      const release = (): void => rmSync(path, { force: true });
      if (fetcher.settings.dryRun) return { path, stamp: { bytes: 0, mtime: -1 }, release };
      const { etag, lastModified } = known?.validators ?? {};
      const conditions = {
        ...(etag && { "if-none-match": etag }),
        ...(lastModified && { "if-modified-since": lastModified }),
      };
      const read = async (reply: Reply): Promise<Acquired | "unchanged"> => {
        if (reply.status === 304 && !etag && !lastModified) throw new HttpError(304);
        if (reply.status === 304) return "unchanged";
        const validators = await save(reply, path);
        const stamp = { bytes: statSync(path).size, mtime: -1, validators };
        return { path, stamp, isPaced: true, release };
      };
      return fetcher.get(url, trust, read, conditions).catch((error) => {
        release();
        throw error;
      });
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
