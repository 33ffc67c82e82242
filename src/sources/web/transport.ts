/** One HTTP exchange, over kept-alive connections. */
import { lookup as resolveName } from "node:dns";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import type { LookupFunction } from "node:net";
import { pipeline } from "node:stream";
import { createBrotliDecompress, createUnzip } from "node:zlib";
import { ThumbsError } from "../../basics/errors.ts";
import { addressRefusal } from "./guard.ts";

/** The addresses that are checked are the ones connected to, so a name cannot change in between. */
const publicOnly: LookupFunction = (hostname, options, done) =>
  resolveName(hostname, options, (error, found, family) => {
    const addresses = error
      ? []
      : [found].flat().map((one) => (typeof one === "string" ? one : one.address));
    const refusal = addressRefusal(addresses, false);
    done(refusal ? new ThumbsError("BLOCKED", refusal) : error, found, family);
  });

export class Transport {
  /** A connection made without the address check is never reused for a request that needs it. */
  private readonly agents = new Map<string, http.Agent>();

  constructor(private readonly connections: number) {}

  get(
    url: URL,
    headers: Record<string, string>,
    mayBePrivate: boolean,
    signal: AbortSignal,
  ): Promise<IncomingMessage> {
    const client = url.protocol === "https:" ? https : http;
    const key = url.protocol + mayBePrivate;
    const agent =
      this.agents.get(key) ??
      new client.Agent({
        keepAlive: true,
        maxSockets: this.connections,
        ...(!mayBePrivate && { lookup: publicOnly }),
      });
    this.agents.set(key, agent);
    return new Promise((resolve, reject) =>
      client.get(url, { agent, headers, signal }, resolve).on("error", reject),
    );
  }

  close(): void {
    for (const agent of this.agents.values()) agent.destroy();
  }
}

/** The decoded body, which fails once it passes `most` bytes. */
export async function* bodyOf(response: IncomingMessage, most: number): AsyncGenerator<Buffer> {
  const tooLarge = (): ThumbsError =>
    new ThumbsError("TOO_LARGE", `the response is over the limit of ${most} bytes (--max-bytes)`);
  if (Number(response.headers["content-length"]) > most) throw tooLarge();
  const encoding = response.headers["content-encoding"] ?? "";
  const decoder = /gzip|deflate/i.test(encoding)
    ? createUnzip()
    : /^br$/i.test(encoding) && createBrotliDecompress();
  let size = 0;
  for await (const piece of decoder ? pipeline(response, decoder, () => {}) : response) {
    size += piece.length;
    if (size > most) throw tooLarge();
    yield piece;
  }
}
