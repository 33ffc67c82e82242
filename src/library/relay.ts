import { finished, type Readable, Transform } from "node:stream";
import { isUint8Array } from "node:util/types";
import { copyOf } from "./source.ts";

/**
 * Returns a stream of copies of the chunks of `source`. Destroying the returned stream destroys
 * `source` too, unless `source` is an incoming HTTP request. Destroying a request would reset its
 * connection before the handler could answer with a 408 or a 413. So the rest of a request's body
 * is read and thrown away instead.
 */
export function relay(source: Readable): Readable {
  const copy = new Transform({
    objectMode: true,
    transform: (chunk, _, done) => done(null, isUint8Array(chunk) ? copyOf(chunk) : chunk),
  });
  finished(source, { writable: false }, (error) => error && copy.destroy(error));
  // Requests of both node:http and node:http2 have a method, and a client's response has none.
  const isRequest = "method" in source && typeof source.method === "string";
  copy.once("close", () => (isRequest ? source.unpipe(copy).resume() : source.destroy()));
  return source.pipe(copy);
}
