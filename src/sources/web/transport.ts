/** One HTTP exchange, directly or through a proxy, with the address guard applied. */
import dns from "node:dns";
import { type LookupFunction, Socket } from "node:net";
import { buildConnector, type Dispatcher, interceptors, Pool, ProxyAgent } from "undici";
import { ThumbsError } from "../../basics/errors.ts";
import { literalAddress } from "../../basics/hosts.ts";
import { proxyChooser } from "../../basics/proxy.ts";
import type { Exchange, Head } from "./exchange.ts";
import { addressRefusal, isAllowedHost, isPublicAddress } from "./guard.ts";
import { Leases } from "./leases.ts";

/** As in Chromium. */
const MAX_HEADER_BYTES = 256 * 1024;
/** Node abandons an address after 250 ms, which is less than a distant server's handshake. */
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
  /** The body, decompressed. */
  receive: Exchange["receive"];
  /** Whether it came from a private address, and so may lead to others. */
  isPrivate: boolean;
}

/** The kept-alive connections to one origin. */
interface Connections {
  dispatcher: Dispatcher;
  /** Whether every one so far has been to a private address. */
  isPrivate: boolean;
  close(): void;
}

/** IPv4 goes first: where it is missing it fails at once, while broken IPv6 tends to hang. */
const lookup =
  (mayBePrivate: boolean): LookupFunction =>
  (hostname, options, done) =>
    dns.lookup(hostname, { ...options, order: "ipv4first" }, (error, found, family) => {
      if (error) return done(error, found);
      const addresses = typeof found === "string" ? [found] : found.map(({ address }) => address);
      const refusal = addressRefusal(addresses, mayBePrivate);
      done(refusal ? new ThumbsError("BLOCKED", refusal) : null, found, family);
    });

/** undici announces this interceptor as experimental, on the terminal of whoever runs thumbs. */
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

  /** The signal closes every connection. */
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

  /** What `read` leaves of the body is dropped. */
  async get<T>(
    request: HttpRequest,
    exchange: Exchange,
    read: (response: HttpResponse) => Promise<T>,
  ): Promise<T> {
    const { url, mayBePrivate } = request;
    const proxy = this.proxyFor(url);
    const origin = proxy ? await this.originBehindProxy(request) : url.origin;
    this.signal.throwIfAborted();
    // A connection made without the address check is never reused for a request that needs it.
    const key = `${url.origin} ${origin} ${mayBePrivate}`;
    const connections = this.origins.take(key, () => this.open(request, origin, proxy));
    try {
      const options = {
        method: "GET",
        origin,
        path: url.pathname + url.search,
        headers: proxy ? { host: url.host, ...request.headers } : request.headers,
        // The caller times the whole exchange.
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
   * undici leaves a socket that is still connecting, which would keep the process alive. A signal
   * would end it, but Node 20 never takes a socket's listener off one.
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
   * A proxy resolves names itself, so they are checked here first. Its own answer could differ:
   * for https the certificate rules that out, and plain http is sent to the address checked.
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
          // Most proxies refuse a tunnel to port 80, so there is one only to reach a checked address.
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
