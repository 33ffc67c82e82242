// Web servers on loopback, which note what they are asked.
import { once } from "node:events";
import { createServer } from "node:http";

/** `routes` maps a path and query to a body, or to a handler. */
export async function serve(t, routes, { latency = 0 } = {}) {
  const site = { requests: [], connections: 0, mostConnections: 0 };
  let open = 0;
  const server = createServer((request, response) => {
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
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const host = `127.0.0.1:${server.address().port}`;
  return Object.assign(site, {
    host,
    url: (path = "/") => `http://${host}${path}`,
    dir: host.replace(":", "_"),
    asked: (path) => site.requests.filter(({ url }) => url === path),
  });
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
