/** Makes HTTP requests within the run's limits on connections, rate, retries, redirects, time and size. */
import { unescape as percentDecode } from "node:querystring";
import { setImmediate } from "node:timers/promises";
import pRetry from "p-retry";
import { ThumbsError, timedOut } from "../../basics/errors.ts";
import { awakeTimeout } from "../../basics/timer.ts";
import { packageVersion } from "../../basics/version.ts";
import { Exchange } from "./exchange.ts";
import { HttpError, isTransient, networkError, TransientError } from "./failures.ts";
import { refusalOf } from "./guard.ts";
import { type HostOptions, Hosts } from "./hosts.ts";
import { LongPause, type Pace } from "./pace.ts";
import { requestForm } from "./secrets.ts";
import {
  type HttpRequest,
  type HttpResponse,
  Transport,
  type TransportOptions,
} from "./transport.ts";

export const ROBOT_NAME = "thumbs";
export const MAX_REDIRECTS = 10;
const REDIRECTS = [301, 302, 303, 307, 308];

export interface FetchOptions extends HostOptions, TransportOptions {
  header?: [name: string, value: string][];
  retries: number;
  maxBytes: number;
}

/** What a request may do. A URL that the user gave is trusted more than one found on a page. */
export interface RequestTrust {
  /** The URL that the user gave. `--header` and this URL's password are sent only to its origin. */
  named: URL;
  /** Whether the request may go to a private or loopback address. */
  mayBePrivate: boolean;
  /** Throws if a redirect to this URL is not to be followed. */
  checkRedirect?(url: URL, mayBePrivate: boolean): Promise<void> | void;
}

export interface Reply extends HttpResponse {
  /** The URL that answered, after any redirects. */
  url: URL;
  /** Throws if the response's time is up, or the run has been stopped. */
  checkTime(): void;
}

type Read<T> = (reply: Reply) => Promise<T>;
type Hop<T> = { value: T } | { location: string; isPrivate: boolean };

/** Returns a header's value, or the first one if the header was sent several times. */
export function headerOf({ headers }: HttpResponse, name: string): string | undefined {
  const value = headers[name];
  return Array.isArray(value) ? value[0] : value;
}

/** Calls `take` with each chunk of the body, and returns the total size. Throws past `maxBytes`. */
export async function receiveUpTo(
  reply: Reply,
  maxBytes: number,
  take: (piece: Buffer) => void,
): Promise<number> {
  const check = (size: number): void => {
    if (size > maxBytes)
      throw new ThumbsError(
        "TOO_LARGE",
        `the response is over the limit of ${maxBytes} bytes (--max-bytes)`,
      );
  };
  check(Number(headerOf(reply, "content-length")));
  let size = 0;
  await reply.receive((piece) => {
    size += piece.length;
    check(size);
    take(piece);
  });
  return size;
}

export class Fetcher {
  readonly hosts: Hosts;
  private readonly transport: Transport;
  private readonly userAgent = `${ROBOT_NAME}/${packageVersion()}`;

  /** Aborting `signal` ends every request and closes the connections. */
  constructor(
    private readonly options: FetchOptions,
    private readonly signal: AbortSignal,
  ) {
    this.transport = new Transport(options, signal);
    this.hosts = new Hosts(options, signal);
  }

  /**
   * Returns how many downloads to keep in progress at once. Requests that wait for a throttled host
   * are added on top of `--connections`, so that they do not hold up downloads from other hosts.
   */
  lookahead(): number {
    return this.options.connections + this.hosts.throttledCount;
  }

  /** Follows redirects, and calls `read` with the 2xx or 304 reply. A retry calls `read` again. */
  async get<T>(
    first: URL,
    trust: RequestTrust,
    read: Read<T>,
    conditionsFor?: (url: URL) => Record<string, string>,
  ): Promise<T> {
    let url = requestForm(first);
    let { mayBePrivate, named } = trust;
    const visited = [url.href];
    for (;;) {
      const refusal = refusalOf(url, mayBePrivate);
      if (refusal) throw new ThumbsError("BLOCKED", refusal);
      if (visited.length > 1) await trust.checkRedirect?.(url, mayBePrivate);
      const headers = { ...this.headersFor(url, named), ...conditionsFor?.(url) };
      const hop = await this.retrying({ url, headers, named, mayBePrivate }, read);
      // The result is returned only after two turns of the event loop, which undici needs to send
      // the next queued request on this socket. That request is then under way while the caller
      // works on this response.
      if ("value" in hop) return setImmediate().then(() => setImmediate(hop.value));

      // undici decodes headers as Latin-1. Percent-encoding the bytes keeps a UTF-8 location intact.
      const location = hop.location.replace(/[\x80-\xff]/g, (byte) =>
        `%${byte.charCodeAt(0).toString(16)}`.toUpperCase(),
      );
      const next = URL.parse(location, url.href);
      if (!next) throw new ThumbsError("NETWORK", "it redirects to something that is not a URL");
      url = requestForm(next);
      mayBePrivate &&= hop.isPrivate;
      if (visited.includes(url.href))
        throw new ThumbsError("TOO_MANY_REDIRECTS", "it redirects in a loop");
      if (visited.push(url.href) > MAX_REDIRECTS + 1) {
        throw new ThumbsError(
          "TOO_MANY_REDIRECTS",
          `it redirects more than ${MAX_REDIRECTS} times`,
        );
      }
    }
  }

  private headersFor(url: URL, named: URL): Record<string, string> {
    const general = { "user-agent": this.userAgent, accept: "*/*", "accept-encoding": "gzip, br" };
    if (url.origin !== named.origin) return general;
    const login = percentDecode(`${named.username}:${named.password}`);
    const basic = login !== ":" && {
      authorization: `Basic ${Buffer.from(login).toString("base64")}`,
    };
    return { ...general, ...basic, ...Object.fromEntries(this.options.header ?? []) };
  }

  /**
   * Sends one request, and retries it after a transient failure. undici's own retries are not used,
   * because they hold a connection while they wait, and ignore the rate limit.
   */
  private retrying<T>(request: HttpRequest, read: Read<T>): Promise<Hop<T>> {
    const attempt = (): Promise<Hop<T>> =>
      this.hosts.inTurn(request.url, (pace) => this.attempt(request, pace, read));
    return pRetry(attempt, {
      retries: this.options.retries,
      minTimeout: 250,
      maxTimeout: 30_000,
      signal: this.signal,
      shouldRetry: ({ error }) => isTransient(error) && !(error instanceof LongPause),
    });
  }

  private async attempt<T>(request: HttpRequest, pace: Pace, read: Read<T>): Promise<Hop<T>> {
    const { timeout } = this.options;
    this.signal.throwIfAborted();
    let timeoutError: Error | undefined;
    const checkTime = (): void => {
      this.signal.throwIfAborted();
      if (timeoutError) throw timeoutError;
    };
    const interpret = async (response: HttpResponse): Promise<Hop<T>> => {
      const { status, isPrivate } = response;
      if (status === 429 || status === 503) pace.slowDown(headerOf(response, "retry-after"));
      else pace.recover();
      const location = REDIRECTS.includes(status) && headerOf(response, "location");
      if (location) return { location, isPrivate };
      if (status >= 300 && status !== 304) throw new HttpError(status);
      return { value: await read({ ...response, url: request.url, checkTime }) };
    };
    const exchange = new Exchange();
    let cancelTimer = (): void => {};
    try {
      // The timer rejects this promise itself, besides aborting the request. A DNS lookup or a busy
      // `read` would not notice the abort in time.
      return await new Promise((resolve, reject) => {
        cancelTimer = awakeTimeout(() => {
          pace.slowDown();
          timeoutError = new TransientError("TIMEOUT", timedOut(timeout).message);
          reject(timeoutError);
          exchange.abort(timeoutError);
        }, timeout * 1000);
        this.transport.get(request, exchange, interpret).then(resolve, reject);
      });
    } catch (error) {
      this.signal.throwIfAborted();
      throw networkError(error);
    } finally {
      cancelTimer();
    }
  }
}
