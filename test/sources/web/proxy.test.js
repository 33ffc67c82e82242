// The address guard, directly and behind a proxy. See closed-network.cjs for how names resolve.

import assert from "node:assert/strict";
import { connect } from "node:net";
import { pipeline } from "node:stream";
import { test } from "node:test";
import { folder } from "../../helpers/command.js";
import { jpeg } from "../../helpers/pictures.js";
import { needs } from "../../helpers/platform.js";
import {
  certificate,
  closedNetwork,
  fetchAll,
  redirect,
  serve,
  status,
} from "../../helpers/web-server.js";

const A = await jpeg();
/** Never dialled. */
const PUBLIC = "93.184.216.34";
const NAMES = {
  "site.test": [PUBLIC],
  "cdn.test": [PUBLIC],
  "inner.test": ["127.0.0.1"],
  "mixed.test": [[PUBLIC, "127.0.0.1"]],
  "fickle.test": [PUBLIC, "127.0.0.1"],
};

/** `/to/<url>` redirects to that URL, and any other path is a picture. */
const route = (path) => (path.startsWith("/to/") ? redirect(path.slice(4)) : A);

/** Answers plain requests itself, and tunnels only to `sites`, by port. */
async function startProxy(t, ...sites) {
  const proxy = await serve(t, (url) => route(url.replace(/^http:\/\/[^/]+/, "")));
  proxy.server.on("connect", ({ url, headers }, socket) => {
    proxy.requests.push({ url: `CONNECT ${url}`, headers });
    const site = sites.find(({ port }) => url.endsWith(`:${port}`));
    if (!site) return socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    pipeline(socket, connect(site.port, "127.0.0.1"), socket, () => {});
  });
  return proxy;
}

const outcomesOf = async (urls, flags, network) => {
  const { outcomes } = await fetchAll(folder(), urls, ["--retries", 0, ...flags], network).ended;
  return urls.map((url) => outcomes[url]);
};

for (const isProxied of [false, true]) {
  test(`a public site cannot lead to a private one, ${isProxied ? "behind a proxy" : "directly"}`, async (t) => {
    const [site, inner] = [await serve(t, route), await serve(t, route)];
    const proxy = await startProxy(t, site, inner);
    const network = closedNetwork(
      NAMES,
      [site.port, inner.port, proxy.port],
      isProxied && { HTTP_PROXY: proxy.url() },
    );
    const via = (target) => `http://site.test:${site.port}/to/http://${target}/a.jpg`;
    const hosts = ["127.0.0.1", "[::ffff:7f00:1]", "inner.test", "mixed.test"];
    const urls = [
      ...hosts.map((host) => via(`${host}:${inner.port}`)),
      via(`cdn.test:${site.port}`),
    ];
    assert.deepEqual(await outcomesOf(urls, ["--allow-host", "inner.test"], network), [
      ...hosts.map(() => "BLOCKED"),
      "done",
    ]);
    assert.equal(inner.connections, 0);
    assert.equal(proxy.requests.length, isProxied ? 6 : 0);

    const own = [
      `http://inner.test:${inner.port}/to//a.jpg`,
      inner.url(`/to/${site.url("/a.jpg")}`),
    ];
    assert.deepEqual(await outcomesOf(own, [], network), ["done", "done"]);
  });
}

test("a proxy is given the address that was checked, and no name that could not be", async (t) => {
  const site = await serve(t, route);
  const proxy = await startProxy(t, site);
  const network = closedNetwork(NAMES, [proxy.port], { http_proxy: proxy.host });
  const urls = ["fickle", "unknown", "allowed"].map(
    (name) => `http://named.test/to/http://${name}.test:${site.port}/a.jpg`,
  );
  assert.deepEqual(await outcomesOf(urls, ["--allow-host", "allowed.test,*"], network), [
    "done",
    "BLOCKED",
    "done",
  ]);
  assert.deepEqual(
    proxy.requests
      .map(({ url }) => url)
      .filter((url) => !url.includes("named.test"))
      .sort(),
    [`CONNECT ${PUBLIC}:${site.port}`, `http://allowed.test:${site.port}/a.jpg`],
  );
  assert.equal(site.requests[0].headers.host, `fickle.test:${site.port}`);
});

test(
  "https is tunnelled by name, its certificate is checked, and the proxy's password goes no further",
  needs("openssl"),
  async (t) => {
    const { tls, env } = certificate(folder(), "site.test", "cdn.test");
    const site = await serve(t, route, { tls });
    const proxy = await startProxy(t, site);
    const at = (name, path = "/a.jpg") => `https://${name}.test:${site.port}${path}`;
    const urls = [at("site", `/to/${at("cdn")}`), at("mixed")];
    const variables = { ...env, HTTPS_PROXY: `http://me:hunter%402@${proxy.host}` };
    for (const NO_PROXY of ["", ".test"]) {
      const network = closedNetwork(NAMES, [proxy.port, site.port], { ...variables, NO_PROXY });
      assert.deepEqual(await outcomesOf(urls, [], network), ["done", "NETWORK"]);
    }
    assert.deepEqual(
      proxy.requests.map(({ url, headers }) => `${url} ${headers["proxy-authorization"]}`).sort(),
      ["cdn", "mixed", "site"].map(
        (name) => `CONNECT ${name}.test:${site.port} Basic ${btoa("me:hunter@2")}`,
      ),
    );
    assert.ok(site.requests.every(({ headers }) => !headers["proxy-authorization"]));
  },
);

test("a proxy's refusal, or a bad variable, is named", async (t) => {
  const [strict, closed] = [await serve(t, () => status(407)), await startProxy(t)];
  const run = (env) =>
    fetchAll(
      folder(),
      ["http://site.test/a.jpg", "https://site.test/b.jpg"],
      ["--retries", 0],
      closedNetwork(NAMES, [strict.port, closed.port], env),
    ).ended;
  const { stderr } = await run({ HTTP_PROXY: strict.url(), HTTPS_PROXY: closed.url() });
  assert.match(stderr, /Proxy Authentication Required/);
  assert.match(stderr, /Proxy response \(403\)/);
  const bad = await run({ HTTP_PROXY: "ftp://me:hunter2@proxy.test" });
  assert.equal(bad.code, 2);
  assert.match(bad.stderr, /HTTP_PROXY: expected/);
  assert.doesNotMatch(bad.stderr, /hunter2/);
});
