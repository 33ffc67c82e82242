import assert from "node:assert/strict";
import { createServer } from "vite";

export const LOOPBACK = { host: "127.0.0.1", port: 0 };

/** A real dev server, which closes with the test. */
export async function devServer(t, config) {
  const server = await createServer({
    logLevel: "silent",
    ...config,
    server: { ...LOOPBACK, ...config.server },
  });
  t.after(() => server.close());
  const [url] = (await server.listen()).resolvedUrls.local;
  const get = (path) => fetch(new URL(path, url));
  const text = async (path) => (await get(path)).text();
  return {
    server,
    url,
    get,
    text,
    bytes: async (path) => {
      const response = await get(path);
      assert.equal(response.status, 200, path);
      return Buffer.from(await response.arrayBuffer());
    },
    imported: async (path) => JSON.parse(/export default (.*?);?$/m.exec(await text(path))[1]),
  };
}
