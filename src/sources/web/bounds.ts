/** The bounds of a crawl: the hosts it may use, and what their robots.txt allows. */
import { createRequire } from "node:module";
import type { default as robotsParser } from "robots-parser";
import { ThumbsError } from "../../basics/errors.ts";
import { HttpError } from "./failures.ts";
import { type Fetcher, type Reply, ROBOT_NAME } from "./fetcher.ts";
import { isAllowedHost } from "./guard.ts";

// robots-parser is loaded with `require`, because its types describe a default export that it does
// not have.
const parseRobots: typeof robotsParser.default = createRequire(import.meta.url)("robots-parser");
type Robots = ReturnType<typeof parseRobots>;

/** How much of a robots.txt is read. RFC 9309 asks crawlers to read at least 500 KiB. */
const MAX_ROBOTS_LENGTH = 2_000_000;
const MAX_HOSTS_NAMED = 20;

/**
 * Reads robots.txt, up to `MAX_ROBOTS_LENGTH` characters. If the limit falls in the middle of a
 * line, that line is dropped, since a shortened rule would match different URLs.
 */
function readRobots({ receive }: Reply): Promise<string> {
  const decoder = new TextDecoder();
  let text = "";
  return new Promise((resolve, reject) =>
    receive((piece) => {
      text += decoder.decode(piece, { stream: true });
      if (text.length > MAX_ROBOTS_LENGTH)
        resolve(text.slice(0, MAX_ROBOTS_LENGTH).replace(/[\r\n][^\r\n]*$/, ""));
    }).then(() => resolve(text), reject),
  );
}

/**
 * Normalises the percent-encoding of a URL or of robots.txt's rules, so that robots-parser can
 * compare the two. Without this, the parser would treat `%7E` and `~` as different, although RFC
 * 9309 says they are equal. It would also escape brackets and `|` in the rules, but not in the
 * URLs.
 */
const oneSpelling = (text: string): string =>
  text.replace(/%[\da-f]{2}|[[\]|^{}`\\]/gi, (found) => {
    if (found.length === 1) return encodeURIComponent(found);
    const character = String.fromCharCode(Number.parseInt(found.slice(1), 16));
    return /[\w.~'-]/.test(character) ? character : found;
  });

export class CrawlBounds {
  private readonly robots = new Map<string, Promise<Robots>>();
  private readonly hostsLeftOut = new Set<string>();
  private readonly forbidden = new Set<string>();

  constructor(
    readonly start: URL,
    private readonly allowedHosts: string[],
    private readonly fetcher: Fetcher,
  ) {}

  /** Returns the reason why a URL may not be crawled, if any. Throws if its robots.txt cannot be fetched. */
  async objection(url: URL, mayBePrivate: boolean): Promise<string | undefined> {
    if (!isAllowedHost(url, this.start, this.allowedHosts)) {
      this.hostsLeftOut.add(url.host);
      return `${url.host} is another host (see --allow-host)`;
    }
    const rules = this.robots.get(url.origin) ?? this.fetchRobots(url, mayBePrivate);
    this.robots.set(url.origin, rules);
    const href = url.origin + oneSpelling(url.pathname + url.search);
    if (!(await rules).isDisallowed(href, ROBOT_NAME)) return undefined;
    this.forbidden.add(url.href);
    return "robots.txt forbids it";
  }

  notes(): string[] {
    const hosts = [...this.hostsLeftOut].sort();
    const more =
      hosts.length > MAX_HOSTS_NAMED ? ` and ${hosts.length - MAX_HOSTS_NAMED} more` : "";
    return [
      hosts.length > 0 &&
        `left out other hosts (see --allow-host): ${hosts.slice(0, MAX_HOSTS_NAMED).join(", ")}${more}`,
      this.forbidden.size > 0 && `robots.txt forbade ${this.forbidden.size} of the URLs found`,
    ].filter((note) => note !== false);
  }

  private async fetchRobots(page: URL, mayBePrivate: boolean): Promise<Robots> {
    const url = new URL("/robots.txt", page);
    const content = await this.fetcher
      .get(url, { named: this.start, mayBePrivate }, readRobots)
      .catch((error) => {
        // By RFC 9309, a missing robots.txt allows everything, and an unreachable one allows nothing.
        const isAbsent = error instanceof HttpError && !error.transient;
        if (isAbsent || error.code === "TOO_MANY_REDIRECTS") return "";
        throw error instanceof ThumbsError
          ? new ThumbsError(error.code, `robots.txt: ${error.message}`)
          : error;
      });
    const robots = parseRobots(url.href, oneSpelling(content));
    const delay = robots.getCrawlDelay(ROBOT_NAME);
    if (delay && delay > 0) this.fetcher.hosts.limitRate(url, 1 / delay);
    return robots;
  }
}
