/**
 * Crawls a site breadth first, and fetches the pages of one depth in parallel. That way a page's depth,
 * and the pages that a limit cuts off, do not depend on which response came first. Each picture is
 * passed on as soon as it is found.
 */
import { asCompleted } from "../../basics/as-completed.ts";
import { reasonOf, ThumbsError, toFailure } from "../../basics/errors.ts";
import { pathFilter } from "../../plan/filter.ts";
import { type Input, type Source, unusableSource } from "../source.ts";
import { CrawlBounds } from "./bounds.ts";
import {
  Fetcher,
  headerOf,
  MAX_REDIRECTS,
  type Reply,
  type RequestTrust,
  receiveUpTo,
} from "./fetcher.ts";
import type { PageLinks } from "./html.ts";
import { publicForm, requestForm } from "./secrets.ts";
import { type DownloadOptions, nameForUrl, urlSource } from "./source.ts";

const MAX_PAGE_BYTES = 20_000_000;

export interface CrawlOptions extends DownloadOptions {
  include: string[];
  exclude: string[];
  allowHost?: string[];
  depth: number;
  maxPages: number;
  /**
   * Writes pages to the `--save-pages` folder. `save` throws instead of replacing a file that the
   * user has edited.
   */
  savedPages?: { save(path: string, html: Uint8Array): Promise<void> };
}

interface Link {
  url: URL;
  mayBePrivate: boolean;
}

interface Visit {
  sources: Source[];
  /** The link that the page's `<meta http-equiv="refresh">` forwards to. */
  refresh?: Link;
}

/** Thrown for a page that redirects outside the crawl, or to a page already seen. It is not reported. */
class NotFollowed extends ThumbsError {}

/** Identifies a URL without its scheme, because sites link to one page by both http: and https:. */
const keyOf = ({ host, pathname, search }: URL): string => host + pathname + search;

class Crawl {
  readonly notes: string[] = [];
  readonly fetcher: Fetcher;
  private readonly bounds: CrawlBounds;
  private readonly seenPages = new Set<string>();
  private readonly seenImages = new Set<string>();
  /**
   * Pages that could not be saved, as failed sources. They wait here until `visit` adds them to its
   * result.
   */
  private readonly unsaved: Source[] = [];
  private nextLevel: Link[] = [];

  constructor(
    start: URL,
    private readonly options: CrawlOptions,
    private readonly signal: AbortSignal,
  ) {
    this.fetcher = new Fetcher(options, signal);
    this.bounds = new CrawlBounds(start, options.allowHost ?? [], this.fetcher);
  }

  /** Fetches the first page and returns its pictures. Throws if that fails, as nothing else can be crawled. */
  async begin(): Promise<Source[]> {
    const url = requestForm(this.bounds.start);
    this.seenPages.add(keyOf(url));
    try {
      const objection = await this.bounds.objection(url, true);
      if (objection) throw new Error(objection);
      // Load the HTML parser while the first page downloads, to save start-up time.
      setTimeout(() => import("./html.ts"), 5);
      let { sources, refresh } = await this.visit({ url, mayBePrivate: true });
      // If the first page forwards to another with a <meta> refresh, that page is visited now, so
      // that it also counts as depth 0.
      for (let hops = 0; refresh && hops < MAX_REDIRECTS; hops++) {
        this.nextLevel = this.nextLevel.filter((link) => link !== refresh);
        const next = await this.visitOrFail(refresh);
        [sources, refresh] = [sources.concat(next.sources), next.refresh];
      }
      return sources;
    } catch (error) {
      if (this.signal.aborted) return [];
      throw new ThumbsError("BAD_INPUT", `cannot crawl ${publicForm(url)}: ${reasonOf(error)}`);
    }
  }

  async *sources(first: Source[]): AsyncGenerator<Source> {
    const { depth: maxDepth, maxPages, hostConnections } = this.options;
    yield* first;
    let room = maxPages - 1;
    for (let depth = 1; this.nextLevel.length > 0 && !this.signal.aborted; depth++) {
      const found = this.nextLevel.sort((a, b) => (a.url.href < b.url.href ? -1 : 1));
      const level = found.slice(0, depth > maxDepth ? 0 : room);
      this.nextLevel = [];
      room -= level.length;
      for await (const { sources } of asCompleted(
        level,
        () => hostConnections + this.fetcher.hosts.throttledCount,
        (link) => this.visitOrFail(link),
        new AbortController(),
      )) {
        yield* sources;
      }
      if (level.length < found.length) {
        const limit = depth > maxDepth ? `--depth ${maxDepth}` : `--max-pages ${maxPages}`;
        this.notes.push(
          `stopped at ${limit}, with ${found.length - level.length + this.nextLevel.length} more found and not visited`,
        );
        break;
      }
    }
    this.notes.push(...this.bounds.notes());
  }

  private trust(mayBePrivate: boolean, isPage: boolean, first: URL): RequestTrust {
    const own = new Set([keyOf(first)]);
    const checkRedirect = async (url: URL, stillMayBePrivate: boolean): Promise<void> => {
      const objection = await this.bounds.objection(url, stillMayBePrivate);
      if (objection)
        throw new (isPage ? NotFollowed : ThumbsError)("BLOCKED", `it redirects, and ${objection}`);
      if (!isPage || own.has(keyOf(url))) return;
      if (!isNew(this.seenPages, url))
        throw new NotFollowed("BLOCKED", "it redirects to a page already seen");
      own.add(keyOf(url));
    };
    return { named: this.bounds.start, mayBePrivate, checkRedirect };
  }

  private visitOrFail(link: Link): Promise<Visit> {
    return this.visit(link).catch((error) => ({
      sources: error instanceof NotFollowed ? [] : [failed(link.url, error)],
    }));
  }

  private async visit({ url, mayBePrivate }: Link): Promise<Visit> {
    const read = async (reply: Reply): Promise<PageLinks & { isPrivate: boolean }> => ({
      ...(await this.read(reply)),
      isPrivate: mayBePrivate && reply.isPrivate,
    });
    const { images, links, refresh, isPrivate } = await this.fetcher.get(
      url,
      this.trust(mayBePrivate, true, url),
      read,
    );

    const sources = this.unsaved.splice(0);
    const admitted = async (urls: URL[], isFirstSight: (url: URL) => boolean): Promise<URL[]> => {
      const kept: URL[] = [];
      for (const found of urls.map(requestForm).filter(isFirstSight)) {
        try {
          if (!(await this.bounds.objection(found, isPrivate))) kept.push(found);
        } catch (error) {
          sources.push(failed(found, error));
        }
      }
      return kept;
    };
    for (const image of await admitted(images, (one) => isNew(this.seenImages, publicForm(one)))) {
      sources.push(
        urlSource(image, this.fetcher, this.trust(isPrivate, false, image), this.options),
      );
    }
    let forward: Link | undefined;
    for (const found of await admitted(links, (one) => isNew(this.seenPages, one))) {
      const link = { url: found, mayBePrivate: isPrivate };
      this.nextLevel.push(link);
      if (refresh && keyOf(found) === keyOf(refresh)) forward = link;
    }
    return { sources, refresh: forward };
  }

  private async read(reply: Reply): Promise<PageLinks> {
    const { url } = reply;
    const { maxBytes } = this.options;
    const contentType = headerOf(reply, "content-type")?.toLowerCase() ?? "text/html";
    if (!contentType.includes("html"))
      return { images: contentType.startsWith("image/") ? [url] : [], links: [] };
    const pieces: Buffer[] = [];
    await receiveUpTo(reply, Math.min(MAX_PAGE_BYTES, maxBytes), (piece) => pieces.push(piece));
    const bytes = Buffer.concat(pieces);
    await this.save(publicForm(url), bytes);
    const { scanPage } = await import("./html.ts");
    return scanPage({ url, bytes, contentType }, reply.checkTime);
  }

  /**
   * Saves a page if `--save-pages` is set. A page that cannot be saved is reported as failed, but
   * its pictures and links are still used.
   */
  private async save(url: URL, html: Buffer): Promise<void> {
    const { savedPages } = this.options;
    if (!savedPages) return;
    const isHtmlName = (file: string): boolean => /\.html?$/i.test(file);
    const name = nameForUrl(url, isHtmlName);
    await savedPages.save(isHtmlName(name) ? name : `${name}.html`, html).catch((error) => {
      const { code, message } = toFailure(error, "WRITE_FAILED");
      this.unsaved.push(failed(url, new ThumbsError(code, `cannot save the page: ${message}`)));
    });
  }
}

/** Adds the URL to `seen`, and returns whether it was missing. */
function isNew(seen: Set<string>, url: URL): boolean {
  const before = seen.size;
  return seen.add(keyOf(url)).size > before;
}

function failed(url: URL, error: unknown): Source {
  const shown = publicForm(url);
  return unusableSource(shown.href, toFailure(error, "NETWORK"), nameForUrl(shown));
}

export async function crawlInput(
  start: string,
  options: CrawlOptions,
  signal: AbortSignal,
): Promise<Input> {
  const crawl = new Crawl(new URL(start), options, signal);
  const first = await crawl.begin();
  const isWanted = pathFilter(options);
  async function* wanted(): AsyncGenerator<Source> {
    for await (const source of crawl.sources(first))
      if (source.problem || isWanted(source.name)) yield source;
  }
  return { sources: wanted(), lookahead: () => crawl.fetcher.lookahead(), notes: crawl.notes };
}
