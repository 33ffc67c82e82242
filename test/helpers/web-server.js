// Web servers on loopback, which note what they are asked.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { fileURLToPath } from "node:url";

// Tests that want a proxy start their own.
for (const name of Object.keys(process.env)) if (/_proxy$/i.test(name)) delete process.env[name];

/** `routes` maps a path and query to a body, or to a handler. */
export async function serve(t, routes, { latency = 0, address = "127.0.0.1", tls } = {}) {
  const site = { requests: [], connections: 0, mostConnections: 0 };
  let open = 0;
  const server = tls ? createSecureServer(tls) : createServer();
  // On a busy machine, the usual 5 seconds would close connections that a test is counting.
  server.keepAliveTimeout = 60_000;
  server.on("request", (request, response) => {
    site.requests.push({ url: request.url, headers: request.headers, at: performance.now() });
    const route = typeof routes === "function" ? routes(request.url) : routes[request.url];
    setTimeout(() => {
      if (typeof route === "function") return route(response, request);
      response.writeHead(route === undefined ? 404 : 200, {
        "content-type": Buffer.isBuffer(route) ? "image/jpeg" : "text/html",
      });
      response.end(route);
    }, latency);
  });
  server.on("connection", (socket) => {
    site.connections++;
    site.mostConnections = Math.max(site.mostConnections, ++open);
    socket.on("close", () => open--);
  });
  await once(server.listen(0, address), "listening");
  t.after(() => server.close().closeAllConnections());
  const { port } = server.address();
  const host = `${address}:${port}`;
  return Object.assign(site, {
    server,
    port,
    host,
    url: (path = "/") => `http://${host}${path}`,
    dir: host.replace(":", "_"),
    asked: (path) => site.requests.filter(({ url }) => url === path),
  });
}

/** A certificate for these names, as `key` and `cert`, and the variable that makes Node trust it. */
export function certificate(dir, ...names) {
  const request = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout key.pem -out cert.pem -addext subjectAltName=${names.map((name) => `DNS:${name}`)}`;
  execFileSync("openssl", request.split(" "), { cwd: dir.root, stdio: "pipe" });
  const tls = { key: dir.read("key.pem"), cert: dir.read("cert.pem") };
  return { tls, env: { NODE_EXTRA_CA_CERTS: dir.path("cert.pem") } };
}

/** Options for `start` that give the process these `names`, and these `ports` alone. */
export const closedNetwork = (names, ports, env) => ({
  node: ["--require", fileURLToPath(new URL("closed-network.cjs", import.meta.url))],
  env: { ...env, CLOSED_NETWORK: JSON.stringify({ names, ports }) },
});

/** Runs the CLI on a list of URLs, with no limit on the rate. */
export function fetchAll(dir, urls, flags = [], options = {}) {
  const run = dir.start(["--from-list", "-", "out", "--json", "--rate", 0, ...flags], options);
  run.child.stdin.end(urls.join("\n"));
  return run;
}

export const redirect = (location) => (response) => response.writeHead(302, { location }).end();
export const status = (code, headers) => (response) => response.writeHead(code, headers).end();

/** Pages with cycles between them, each with its own images and one of its neighbour's. */
export function generatedSite(pages, imagesEach, image) {
  const routes = {};
  const pathOf = (page) => (page % pages === 0 ? "/" : `/p/${page % pages}.html`);
  for (let page = 0; page < pages; page++) {
    const own = Array.from({ length: imagesEach }, (_, index) => `/img/${page}-${index}.jpg`);
    for (const path of own) routes[path] = image;
    const images = [...own, `/img/${(page + 1) % pages}-0.jpg`].map(
      (path) => `<img src="${path}">`,
    );
    const links = [page + 1, page * 3 + 2, page * 7, 0].map(
      (to) => `<a href="${pathOf(to)}#top">.</a>`,
    );
    routes[pathOf(page)] = [...images, ...links].join("\n");
  }
  return routes;
}
