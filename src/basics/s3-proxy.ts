/** Sends the AWS SDK's requests through a proxy. The SDK's own HTTP client ignores HTTPS_PROXY. */
import { stringify } from "node:querystring";
import { Agent, type Dispatcher, ProxyAgent } from "undici";
import { remembered } from "./collections.ts";
import { systemCode } from "./errors.ts";
import { proxyChooser } from "./proxy.ts";

/** A signed request, as the SDK passes it to its `requestHandler`. */
interface SignedRequest {
  method: string;
  protocol: string;
  hostname: string;
  port?: number;
  path: string;
  query?: Record<string, string>;
  headers: Record<string, string>;
  body?: Buffer | string;
}

/** Returns a `requestHandler` for an SDK client. Both time limits are in milliseconds. */
export function proxyHandler(connectTimeout: number, headersTimeout: number) {
  const proxyFor = proxyChooser();
  const dispatchers = new Map<string | undefined, Dispatcher>();
  // Plain http requests are sent to the proxy without a CONNECT tunnel, because most proxies refuse
  // a tunnel to a port other than 443.
  const dispatcherFor = (uri: string | undefined): Dispatcher =>
    uri
      ? new ProxyAgent({ uri, proxyTunnel: false, connectTimeout })
      : new Agent({ connectTimeout });

  async function handle(request: SignedRequest, options?: { abortSignal?: unknown }) {
    const { method, protocol, hostname, port, path, query, headers, body } = request;
    const origin = new URL(`${protocol}//${hostname}${port ? `:${port}` : ""}`);
    const search = stringify(query);
    const target = { origin: origin.origin, path: search ? `${path}?${search}` : path };
    const signal = options?.abortSignal as AbortSignal | undefined;
    const dispatcher = remembered(dispatchers, proxyFor(origin), dispatcherFor);
    try {
      const reply = dispatcher.request({
        ...target,
        method,
        headers,
        body,
        signal,
        headersTimeout,
      });
      return { response: await reply };
    } catch (error) {
      // The SDK retries a broken or silent connection only if the error has this name.
      const isBroken = /^UND_ERR_(SOCKET|\w+_TIMEOUT)$/.test(systemCode(error) ?? "");
      throw isBroken ? Object.assign(error as Error, { name: "TimeoutError" }) : error;
    }
  }
  return { handle };
}
