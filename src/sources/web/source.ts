/** Turns an http(s) URL into a source, which downloads its picture when the picture is needed. */
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { unescape as percentDecode } from "node:querystring";
import { ThumbsError } from "../../basics/errors.ts";
import { shortHash } from "../../basics/hash.ts";
import { remove } from "../../basics/move.ts";
import { splitName } from "../../basics/paths.ts";
import { isPictureName } from "../../plan/input-formats.ts";
import { safePart, uniqueName } from "../../plan/naming.ts";
import type { Acquired, Source } from "../source.ts";
import { saveDownload } from "./download.ts";
import { HttpError } from "./failures.ts";
import {
  type Fetcher,
  type FetchOptions,
  headerOf,
  type Reply,
  type RequestTrust,
} from "./fetcher.ts";
import { optOutIn } from "./opt-out.ts";
import { publicForm } from "./secrets.ts";

export interface DownloadOptions extends FetchOptions {
  dryRun: boolean;
  revalidate: boolean;
  /** Whether to skip a picture whose `X-Robots-Tag` header asks not to be used in data sets. */
  honoursOptOut: boolean;
}

/**
 * Turns a URL into a relative file path, made of its host and path. If the file path loses part of
 * the URL, such as its query, a hash of the URL is added to keep the name unique. The hash is also
 * added if `isPlain` returns false, which means that the file name lacks an expected extension.
 */
export function nameForUrl(url: URL, isPlain: (file: string) => boolean = isPictureName): string {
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

export function urlSource(
  given: URL,
  fetcher: Fetcher,
  trust: RequestTrust,
  options: DownloadOptions,
): Source {
  const { dryRun, revalidate, honoursOptOut, maxBytes, header = [] } = options;
  const shown = publicForm(given);
  /**
   * Returns a hash of the URL that a redirect led to, or undefined if `url` is the source's own
   * URL. Only the hash is stored, since the URL may hold secrets.
   */
  const targetOf = (url: URL): string | undefined => {
    const { href } = url === given ? shown : publicForm(url);
    return href === shown.href ? undefined : shortHash(href);
  };
  return {
    id: shown.href,
    // The name is computed only on demand. A run that writes tar shards never asks for it, and
    // computing it would take a large part of such a rerun's time.
    get name() {
      return nameForUrl(shown);
    },
    access:
      given.href === shown.href && header.length === 0
        ? undefined
        : shortHash(`${given} ${header}`),
    async acquire(known, scratch) {
      if (known && !revalidate) return "unchanged";
      const path = join(scratch, randomUUID());
      const release = (): void => remove(path);
      if (dryRun) return { path, stamp: { bytes: 0, mtime: -1 }, release };

      const { etag, lastModified, target } = known?.validators ?? {};
      // An ETag or Last-Modified date is valid only for the URL that sent it, and a redirect may
      // lead elsewhere this time. So the conditional headers are sent only to that same URL.
      const conditionsFor = (url: URL): Record<string, string> =>
        (etag || lastModified) && targetOf(url) === target
          ? {
              ...(etag && { "if-none-match": etag }),
              ...(lastModified && { "if-modified-since": lastModified }),
            }
          : {};
      const read = async (reply: Reply): Promise<Acquired | "unchanged"> => {
        const optOut = honoursOptOut && optOutIn(reply.headers["x-robots-tag"]);
        if (optOut)
          throw new ThumbsError(
            "OPTED_OUT",
            `its X-Robots-Tag says ${optOut}; pass --take-opted-out to use it anyway`,
          );
        if (reply.status === 304) {
          if (Object.keys(conditionsFor(reply.url)).length === 0) throw new HttpError(304);
          return "unchanged";
        }
        const { bytes, mayBeCut } = await saveDownload(reply, maxBytes, path);
        const validators = {
          etag: headerOf(reply, "etag"),
          lastModified: headerOf(reply, "last-modified"),
          target: targetOf(reply.url),
        };
        return { path, stamp: { bytes, mtime: -1, validators }, isPaced: true, mayBeCut, release };
      };
      return fetcher.get(given, trust, read, conditionsFor).catch((error) => {
        release();
        throw error;
      });
    },
  };
}
