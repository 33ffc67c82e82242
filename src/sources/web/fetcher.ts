/** Requests with every limit applied: connections, rate, retries, redirects, time and size. */
import { type IncomingHttpHeaders, STATUS_CODES } from "node:http";
import { unescape as percentDecode } from "node:querystring";
import pLimit, { type LimitFunction } from "p-limit";
import pRetry from "p-retry";
import { reasonOf, systemCode, ThumbsError, timedOut } from "../../basics/errors.ts";
import { packageVersion } from "../../basics/version.ts";
import type { Settings } from "../../options/settings.ts";
import { isPublicAddress, refusalOf } from "./guard.ts";
import { Pace } from "./pace.ts";
import { bodyOf, Transport } from "./transport.ts";

export const ROBOT_NAME = "thumbs";
const DEFAULT_RATE = 20;
const MAX_REDIRECTS = 10;
const REDIRECTS = [301, 302, 303, 307, 308];
const WORTH_RETRYING = [408, 429, 500, 502, 503, 504];
const PASSING_FAULTS = ["ECONNRESET", "ECONNREFUSED", "EPIPE", "ETIMEDOUT", "EAI_AGAIN"];

/** What a request is allowed, which depends on who asked for it. */
export interface Trust {
  /** The URL that the user gave. Its origin alone gets `--header` and its password. */
  named: URL;
  mayBePrivate: boolean;
  /** Throws if a redirect to this URL is not to be followed. */
  checkRedirect?(url: URL, mayBePrivate: boolean): Promise<void> | void;
}

export interface Reply {
  /** After redirects. */
  url: URL;
  status: number;
  headers: IncomingHttpHeaders;
  /** Whether it came from a private address, and so may lead to others. */
  isPrivate: boolean;
  body(most?: number): AsyncIterable<Buffer>;
}

export class HttpError extends ThumbsError {
  constructor(readonly status: number) {
    super("HTTP_STATUS", `the server answered ${status} ${STATUS_CODES[status] ?? ""}`.trim());
  }
}

/** A URL as it is requested, recorded and shown: no password and no fragment. */
export function publicForm(url: URL): URL {
  return Object.assign(new URL(url), { username: "", password: "", hash: "" });
}

type Hop<T> = { value: T } | { location: string; isPrivate: boolean };

export class Fetcher {
  private readonly transport: Transport;
  private readonly slots: LimitFunction;
  private readonly paces = new Map<string, Pace>();
  private readonly userAgent = `${ROBOT_NAME}/${packageVersion()}`;

  /** The signal ends every request, and closes the connections. */
  constructor(
    readonly settings: Settings,
    private readonly signal: AbortSignal,
  ) {
    this.transport = new Transport(settings.connections);
    this.slots = pLimit(settings.connections);
    signal.addEventListener("abort", () => this.transport.close());
  }

  paceOf({ host }: URL): Pace {
    const { rate = DEFAULT_RATE, timeout } = this.settings;
    const pace = this.paces.get(host) ?? new Pace(rate || Number.POSITIVE_INFINITY, timeout * 1000);
    this.paces.set(host, pace);
    return pace;
  }

  /** `read` gets a 2xx or 304 reply, and is called again if the body breaks off. */
  async get<T>(
    first: URL,
    trust: Trust,
    read: (reply: Reply) => Promise<T>,
    headers = {},
  ): Promise<T> {
    let url = publicForm(first);
    let { mayBePrivate } = trust;
    const visited = [url.href];
    for (;;) {
      const refusal = refusalOf(url, mayBePrivate);
      if (refusal) throw new ThumbsError("BLOCKED", refusal);
      if (visited.length > 1) await trust.checkRedirect?.(url, mayBePrivate);
      const sent = { ...this.headersFor(url, trust.named), ...headers };
      const hop = await this.retrying(() =>
        this.slots(() => this.exchange(url, sent, mayBePrivate, read)),
      );
      if ("value" in hop) return hop.value;

      const next = URL.parse(hop.location, url.href);
      if (!next) throw new ThumbsError("NETWORK", "it redirects to something that is not a URL");
      url = publicForm(next);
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
    return { ...general, ...basic, ...Object.fromEntries(this.settings.header) };
  }

  private async retrying<T>(attempt: () => Promise<T>): Promise<T> {
    const mayPass = (error: Error): boolean =>
      error instanceof HttpError
        ? WORTH_RETRYING.includes(error.status)
        : ["TIMEOUT", ...PASSING_FAULTS].includes(systemCode(error) ?? "");
    try {
      const { signal, settings } = this;
      const shouldRetry = ({ error }: { error: Error }): boolean => mayPass(error);
      return await pRetry(attempt, {
        retries: settings.retries,
        minTimeout: 250,
        maxTimeout: 30_000,
        signal,
        shouldRetry,
      });
    } catch (error) {
      if (error instanceof ThumbsError || this.signal.aborted) throw error;
      const cause =
        systemCode(error) === "ECONNRESET"
          ? "the connection was cut"
          : reasonOf(error) || systemCode(error);
      throw new ThumbsError("NETWORK", `cannot fetch it: ${cause}`);
    }
  }

  private async exchange<T>(
    url: URL,
    headers: Record<string, string>,
    mayBePrivate: boolean,
    read: (reply: Reply) => Promise<T>,
  ): Promise<Hop<T>> {
    const { timeout, maxBytes } = this.settings;
    const pace = this.paceOf(url);
    await pace.take(this.signal);
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), timeout * 1000);
    try {
      const response = await this.transport.get(url, headers, mayBePrivate, deadline.signal);
      try {
        const { statusCode: status = 0, headers: received, socket } = response;
        const isPrivate =
          socket.remoteAddress !== undefined && !isPublicAddress(socket.remoteAddress);
        if (status === 429 || status === 503) pace.slowDown(received["retry-after"]);
        else pace.recover();
        if (REDIRECTS.includes(status) && received.location)
          return { location: received.location, isPrivate };
        if (status >= 300 && status !== 304) throw new HttpError(status);
        const body = (most = maxBytes): AsyncIterable<Buffer> =>
          bodyOf(response, Math.min(most, maxBytes));
        const value = await read({ url, status, headers: received, isPrivate, body });
        // A body that ends with its connection looks complete when the deadline cuts it.
        deadline.signal.throwIfAborted();
        this.signal.throwIfAborted();
        return { value };
      } finally {
        // Reading out a body that has already arrived keeps the connection for the next request.
        if (response.complete) response.resume();
        else response.destroy();
      }
    } catch (error) {
      if (!deadline.signal.aborted) throw error;
      pace.slowDown();
      throw new ThumbsError("TIMEOUT", timedOut(timeout).message);
    } finally {
      clearTimeout(timer);
    }
  }
}
