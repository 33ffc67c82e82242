/**
 * Walks one site a level at a time, the pages of each level at once. So a page's depth, and what a
 * limit cuts off, never depend on which response came first. Pictures are handed on as found.
 */
import { mkdir, rename, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { asCompleted } from "../../basics/as-completed.ts";
import { reasonOf, ThumbsError, toFailure, writeError } from "../../basics/errors.ts";
import type { Settings } from "../../options/settings.ts";
import { pathFilter } from "../../plan/filter.ts";
import { type Batch, type Source, unusableSource } from "../source.ts";
import { Fetcher, publicForm, type Reply, type Trust } from "./fetcher.ts";
import { type Found, scanPage } from "./html.ts";
import { Site } from "./site.ts";
import { nameForUrl, urlSource } from "./source.ts";

const MAX_PAGE_BYTES = 20_000_000;

interface Link {
  url: URL;
  mayBePrivate: boolean;
}

/** A page that redirects out of bounds, or to one already seen. That is no failure. */
class NotFollowed extends ThumbsError {}

/** Pages mix http: and https: for the same thing. */
const keyOf = ({ host, pathname, search }: URL): string => host + pathname + search;

class Crawl {
  readonly notes: string[] = [];
  private readonly fetcher: Fetcher;
  private readonly site: Site;
  private readonly seenPages = new Set<string>();
  private readonly seenImages = new Set<string>();
  private nextLevel: Link[] = [];

  constructor(
    start: URL,
    private readonly settings: Settings,
    private readonly signal: AbortSignal,
  ) {
    this.fetcher = new Fetcher(settings, signal);
    this.site = new Site(start, settings.allowHost ?? [], this.fetcher);
  }

  /** Throws if the first page cannot be had, since then there is no run. */
  async begin(): Promise<Source[]> {
    const url = publicForm(this.site.start);
    this.seenPages.add(keyOf(url));
    try {
      const objection = await this.site.objection(url, true);
      if (objection) throw new Error(objection);
      return await this.visit({ url, mayBePrivate: true });
    } catch (error) {
      if (this.signal.aborted) return [];
      throw new ThumbsError("BAD_INPUT", `cannot crawl ${url.href}: ${reasonOf(error)}`);
    }
  }

  async *sources(first: Source[]): AsyncGenerator<Source> {
    const { depth: mostDepth, maxPages, connections } = this.settings;
    const visit = (link: Link): Promise<Source[]> =>
      this.visit(link).catch((error) =>
        error instanceof NotFollowed ? [] : [failed(link.url, error)],
      );
    yield* first;
    let room = maxPages - 1;
    for (let depth = 1; this.nextLevel.length > 0 && !this.signal.aborted; depth++) {
      const found = this.nextLevel.sort((a, b) => (a.url.href < b.url.href ? -1 : 1));
      const level = found.slice(0, depth > mostDepth ? 0 : room);
      this.nextLevel = [];
      room -= level.length;
      for await (const sources of asCompleted(
        level,
        () => connections,
        visit,
        new AbortController(),
      )) {
        yield* sources;
      }
      if (level.length < found.length) {
        const limit = depth > mostDepth ? `--depth ${mostDepth}` : `--max-pages ${maxPages}`;
        this.notes.push(
          `stopped at ${limit}, with ${found.length - level.length + this.nextLevel.length} more found and not visited`,
        );
        break;
      }
    }
    this.notes.push(...this.site.notes());
  }

  private trust(mayBePrivate: boolean, isPage: boolean, first: URL): Trust {
    const own = new Set([keyOf(first)]);
    const checkRedirect = async (url: URL, stillMayBePrivate: boolean): Promise<void> => {
      const objection = await this.site.objection(url, stillMayBePrivate);
      if (objection)
        throw new (isPage ? NotFollowed : ThumbsError)("BLOCKED", `it redirects, and ${objection}`);
      if (!isPage || own.has(keyOf(url))) return;
      if (!isNew(this.seenPages, url))
        throw new NotFollowed("BLOCKED", "it redirects to a page already seen");
      own.add(keyOf(url));
    };
    return { named: this.site.start, mayBePrivate, checkRedirect };
  }

  private async visit({ url, mayBePrivate }: Link): Promise<Source[]> {
    const read = async (reply: Reply): Promise<Found & { isPrivate: boolean }> => ({
      ...(await this.read(reply)),
      isPrivate: mayBePrivate && reply.isPrivate,
    });
    const { images, links, isPrivate } = await this.fetcher.get(
      url,
      this.trust(mayBePrivate, true, url),
      read,
    );

    const sources: Source[] = [];
    const admitted = async (urls: URL[], seen: Set<string>): Promise<URL[]> => {
      const kept: URL[] = [];
      for (const found of urls.map(publicForm).filter((one) => isNew(seen, one))) {
        try {
          if (!(await this.site.objection(found, isPrivate))) kept.push(found);
        } catch (error) {
          sources.push(failed(found, error));
        }
      }
      return kept;
    };
    for (const image of await admitted(images, this.seenImages)) {
      sources.push(urlSource(image, this.fetcher, this.trust(isPrivate, false, image)));
    }
    for (const link of await admitted(links, this.seenPages))
      this.nextLevel.push({ url: link, mayBePrivate: isPrivate });
    return sources;
  }

  private async read({ url, headers, body }: Reply): Promise<Found> {
    const type = headers["content-type"]?.toLowerCase() ?? "text/html";
    if (!type.includes("html"))
      return { images: type.startsWith("image/") ? [url] : [], links: [] };
    const html = await buffer(body(MAX_PAGE_BYTES));
    const { savePages, dryRun } = this.settings;
    if (savePages && !dryRun) await savePage(savePages, url, html);
    return scanPage(html.toString(), url);
  }
}

function isNew(seen: Set<string>, url: URL): boolean {
  const before = seen.size;
  return seen.add(keyOf(url)).size > before;
}

const failed = (url: URL, error: unknown): Source =>
  unusableSource(url.href, toFailure(error, "NETWORK"), nameForUrl(url));

async function savePage(folder: string, url: URL, html: Buffer): Promise<void> {
  const isHtmlName = (file: string): boolean => /\.html?$/i.test(file);
  const name = nameForUrl(url, isHtmlName);
  const path = join(folder, isHtmlName(name) ? name : `${name}.html`);
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(`${path}.part`, html);
    await rename(`${path}.part`, path);
  } catch (error) {
    throw writeError(error, `the page to ${path}`);
  }
}

export async function crawlBatch(
  start: string,
  settings: Settings,
  signal: AbortSignal,
): Promise<Batch> {
  const crawl = new Crawl(new URL(start), settings, signal);
  const first = await crawl.begin();
  const isWanted = pathFilter(settings);
  async function* wanted(): AsyncGenerator<Source> {
    for await (const source of crawl.sources(first))
      if (source.problem || isWanted(source.name)) yield source;
  }
  return { sources: wanted(), lookahead: () => settings.connections, notes: crawl.notes };
}
