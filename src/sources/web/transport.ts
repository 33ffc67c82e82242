/** Sends single HTTP requests, directly or through a proxy, and blocks those to forbidden addresses. */
import dns from "node:dns";
import { type LookupFunction, Socket } from "node:net";
import { buildConnector, type Dispatcher, interceptors, Pool, ProxyAgent } from "undici";
import { ThumbsError } from "../../basics/errors.ts";
import { literalAddress } from "../../basics/hosts.ts";
import { proxyChooser } from "../../basics/proxy.ts";
import type { Exchange, Head } from "./exchange.ts";
import { addressRefusal, isAllowedHost, isPublicAddress } from "./guard.ts";
import { Leases } from "./leases.ts";

/** The limit on a response's headers, which is the same as Chromium's. */
const MAX_HEADER_BYTES = 256 * 1024;
/** How long to try one of a host's addresses. Node's default of 250 ms is too short for a distant server. */
const ADDRESS_ATTEMPT_MS = 3000;
const MAX_IDLE_ORIGINS = 128;
const MAX_KEEP_ALIVE_MS = 10_000;

export interface TransportOptions {
  connections: number;
  hostConnections: number;
  /** In seconds. */
  timeout: number;
  allowHost?: string[];
}

export interface HttpRequest {
  url: URL;
  headers: Record<string, string>;
  /** The URL that the user gave. */
  named: URL;
  mayBePrivate: boolean;
}

export interface HttpResponse extends Head {
  /** Reads the body, after decompressing it. */
  receive: Exchange["receive"];
  /** Whether the response came from a private address. If so, it may link to other private addresses. */
  isPrivate: boolean;
}

/** The kept-alive connections to one origin. */
interface Connections {
  dispatcher: Dispatcher;
  /** Whether all these connections have gone to private addresses. */
  isPrivate: boolean;
  close(): void;
}

/**
 * Returns a DNS lookup function, which refuses private addresses unless `mayBePrivate` is set. It
 * prefers IPv4, because a broken IPv6 connection tends to hang.
 */
const lookup =
  (mayBePrivate: boolean): LookupFunction =>
  (hostname, options, done) =>
    dns.lookup(hostname, { ...options, order: "ipv4first" }, (error, found, family) => {
      if (error) return done(error, found);
      const addresses = typeof found === "string" ? [found] : found.map(({ address }) => address);
      const refusal = addressRefusal(addresses, mayBePrivate);
      done(refusal ? new ThumbsError("BLOCKED", refusal) : null, found, family);
    });

/** Creates undici's decompression interceptor without printing its "experimental" warning to the user. */
function quietDecompression(): Dispatcher.DispatcherComposeInterceptor {
  const { emitWarning } = process;
  process.emitWarning = () => {};
  const decompression = interceptors.decompress();
  process.emitWarning = emitWarning;
  return decompression;
}

export class Transport {
  private readonly origins = new Leases<Connections>(MAX_IDLE_ORIGINS, ({ close }) => close());
  private readonly proxyFor = proxyChooser();
  private readonly decompression = quietDecompression();
  private readonly connecting = new Set<Socket>();
  private readonly connectAnywhere: buildConnector.connector;
  private readonly connectPublicly: buildConnector.connector;

  /** Aborting `signal` closes every connection. */
  constructor(
    private readonly options: TransportOptions,
    private readonly signal: AbortSignal,
  ) {
    this.connectAnywhere = buildConnector(this.socketOptions(true));
    this.connectPublicly = buildConnector(this.socketOptions(false));
    signal.addEventListener("abort", () => {
      this.origins.discardAll();
      for (const socket of this.connecting) socket.destroy(signal.reason);
    });
  }

  /** Sends a GET request and calls `read` with the response. Any body that `read` leaves is discarded. */
  async get<T>(
    request: HttpRequest,
    exchange: Exchange,
    read: (response: HttpResponse) => Promise<T>,
  ): Promise<T> {
    const { url, mayBePrivate } = request;
    const proxy = this.proxyFor(url);
    const origin = proxy ? await this.originBehindProxy(request) : url.origin;
    this.signal.throwIfAborted();
    // `mayBePrivate` is part of the key, so that a connection made without the private-address
    // check is never reused for a request that needs the check.
    const key = `${url.origin} ${origin} ${mayBePrivate}`;
    const connections = this.origins.take(key, () => this.open(request, origin, proxy));
    try {
      const options = {
        method: "GET",
        origin,
        path: url.pathname + url.search,
        headers: proxy ? { host: url.host, ...request.headers } : request.headers,
        // undici's timeouts are off, because the caller has one timeout for the whole request.
        headersTimeout: 0,
        bodyTimeout: 0,
      };
      connections.dispatcher.dispatch(options, exchange);
      const { status, headers } = await exchange.head;
      const { isPrivate } = connections;
      return await read({ status, headers, isPrivate, receive: exchange.receive });
    } finally {
      exchange.abort();
      this.origins.release(key);
    }
  }

  /**
   * Wraps a connector so that it records the sockets that are still connecting, which are destroyed
   * if the run is stopped. undici would leave them open, and they would keep the process alive.
   * Giving each socket an abort signal instead would leak listeners on Node 20.
   */
  private tracked(connector: buildConnector.connector): buildConnector.connector {
    return (target, done) => {
      const socket: unknown = connector(target, (...result) => {
        this.connecting.delete(socket as Socket);
        done(...result);
      });
      if (socket instanceof Socket) this.connecting.add(socket);
    };
  }

  private socketOptions(mayBePrivate: boolean): buildConnector.BuildOptions {
    return {
      timeout: this.options.timeout * 1000,
      lookup: lookup(mayBePrivate),
      autoSelectFamilyAttemptTimeout: ADDRESS_ATTEMPT_MS,
    } as buildConnector.BuildOptions;
  }

  /**
   * Returns the origin to request through the proxy. It first resolves the host locally, and throws
   * if the address is private. The proxy might still resolve the same name to a different address.
   * With https, the certificate check would catch that. Plain http has no such check, so the
   * returned origin then holds the checked IP address instead of the host name.
   */
  private async originBehindProxy({ url, named, mayBePrivate }: HttpRequest): Promise<string> {
    if (mayBePrivate || url.host === named.host || literalAddress(url)) return url.origin;
    const address = await new Promise<string | undefined>((resolve, reject) =>
      lookup(false)(url.hostname, { all: true }, (error, found) => {
        if (error instanceof ThumbsError) reject(error);
        else resolve(error ? undefined : (found[0] as dns.LookupAddress).address);
      }),
    );
    if (address && url.protocol === "http:")
      return `http://${address.includes(":") ? `[${address}]` : address}:${url.port || 80}`;
    const namedHosts = this.options.allowHost?.filter((host) => host !== "*") ?? [];
    if (address || isAllowedHost(url, named, namedHosts)) return url.origin;
    throw new ThumbsError(
      "BLOCKED",
      `only the proxy could resolve ${url.host}, so it may be private (see --allow-host)`,
    );
  }

  private open({ url, mayBePrivate }: HttpRequest, origin: string, proxy?: string): Connections {
    const options = {
      connections: Math.min(this.options.hostConnections, this.options.connections),
      maxHeaderSize: MAX_HEADER_BYTES,
      keepAliveMaxTimeout: MAX_KEEP_ALIVE_MS,
    };
    const connector = mayBePrivate ? this.connectAnywhere : this.connectPublicly;
    const connect: buildConnector.connector = (target, done) =>
      connector(target, (...result) => {
        const address = result[1]?.remoteAddress;
        if (!result[0] && (!address || isPublicAddress(address))) connections.isPrivate = false;
        done(...result);
      });
    const pool = (target: string | URL, own: object): Pool => {
      const { connect } = own as { connect: buildConnector.connector };
      return new Pool(target, { ...options, connect: this.tracked(connect) });
    };
    const dispatcher = proxy
      ? new ProxyAgent({
          uri: proxy,
          proxyTls: this.socketOptions(true),
          // Most proxies refuse CONNECT to port 80. So plain http is tunnelled only when
          // `originBehindProxy` has replaced the host's name with a checked IP address.
          proxyTunnel: origin !== url.origin,
          factory: pool,
          clientFactory: pool,
        })
      : pool(origin, { connect });
    const literal = literalAddress(url);
    const connections = {
      dispatcher: dispatcher.compose(this.decompression),
      isPrivate: !proxy || (literal !== undefined && !isPublicAddress(literal)),
      close: () => void dispatcher.destroy().catch(() => {}),
    };
    return connections;
  }
}
