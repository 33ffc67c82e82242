/** The bounds of a crawl: the hosts it may use, and what their robots.txt allows. */
import { createRequire } from "node:module";
import { text } from "node:stream/consumers";
import type { default as robotsParser } from "robots-parser";
import { ThumbsError } from "../../basics/errors.ts";
import { type Fetcher, HttpError, ROBOT_NAME } from "./fetcher.ts";
import { isAllowedHost } from "./guard.ts";

// The package's types describe a default export that it does not have.
const parseRobots: typeof robotsParser.default = createRequire(import.meta.url)("robots-parser");
type Robots = ReturnType<typeof parseRobots>;

/** RFC 9309 asks for at least 500 KiB. */
const MAX_ROBOTS_BYTES = 2_000_000;
const MAX_HOSTS_NAMED = 20;

export class Site {
  private readonly robots = new Map<string, Promise<Robots>>();
  private readonly hostsLeftOut = new Set<string>();
  private readonly forbidden = new Set<string>();

  constructor(
    readonly start: URL,
    private readonly allowedHosts: string[],
    private readonly fetcher: Fetcher,
  ) {}

  /** Why a URL is out of bounds, if it is. Throws if its robots.txt cannot be had. */
  async objection(url: URL, mayBePrivate: boolean): Promise<string | undefined> {
    const foreign = this.hostObjection(url);
    if (foreign) return foreign;
    const rules = this.robots.get(url.origin) ?? this.fetchRobots(url, mayBePrivate);
    this.robots.set(url.origin, rules);
    if (!(await rules).isDisallowed(url.href, ROBOT_NAME)) return undefined;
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

  private hostObjection(url: URL): string | undefined {
    if (isAllowedHost(url, this.start, this.allowedHosts)) return undefined;
    this.hostsLeftOut.add(url.host);
    return `${url.host} is another host (see --allow-host)`;
  }

  private async fetchRobots(page: URL, mayBePrivate: boolean): Promise<Robots> {
    const url = new URL("/robots.txt", page);
    const checkRedirect = (next: URL): void => {
      if (this.hostObjection(next)) throw new HttpError(404);
    };
    const content = await this.fetcher
      .get(url, { named: this.start, mayBePrivate, checkRedirect }, (reply) =>
        text(reply.body(MAX_ROBOTS_BYTES)),
      )
      .catch((error) => {
        // RFC 9309: a file that is not there allows all, and one that cannot be reached allows nothing.
        const isAbsent = error instanceof HttpError && error.status < 500 && error.status !== 429;
        if (isAbsent || error.code === "TOO_MANY_REDIRECTS") return "";
        throw error instanceof ThumbsError
          ? new ThumbsError(error.code, `robots.txt: ${error.message}`)
          : error;
      });
    const robots = parseRobots(url.href, content);
    const delay = robots.getCrawlDelay(ROBOT_NAME);
    if (delay && delay > 0) this.fetcher.paceOf(url).limitTo(1 / delay);
    return robots;
  }
}
