// Makes pages of ordinary CSS from a seed, and measures their pictures in any browser.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { json } from "node:stream/consumers";
import fc from "fast-check";
import { onPath } from "./browser.js";
import { folder } from "./command.js";

const oneOf = fc.constantFrom;
const CONTAINERS = [
  ...["", "display:flex", "display:flex;flex-wrap:wrap;gap:8px", "display:flex;align-items:center"],
  ...[
    "display:flex;flex-direction:column",
    "display:inline-flex",
    "display:flex;justify-content:center",
    "width:fit-content",
  ],
  ...["1fr 1fr", "auto 1fr", "repeat(auto-fill,minmax(150px,1fr))", "max-content auto"].map(
    (columns) => `display:grid;grid-template-columns:${columns}`,
  ),
  ...["max-width:700px;margin:auto", "width:100%;table-layout:fixed"],
];
const ITEMS = [
  ...["", "flex:1", "flex:1;min-width:0", "flex:0 1 150px", "float:left", "float:right;width:40%"],
  ...["display:inline-block", "margin:0;max-width:50%", "height:120px"],
];
const IMAGES = [
  ...["", "max-width:100%", "max-width:100%;height:auto", "width:100%", "width:100%;height:auto"],
  ...["height:60px", "width:auto;max-height:200px", "flex:1;min-width:0", "zoom:25%"],
  ...[
    "float:left;max-width:45%",
    "width:100%;height:100%;object-fit:cover",
    "width:auto;height:auto",
  ],
  ...["width:150px;aspect-ratio:1", "max-width:90px;max-height:100px", "min-width:100%"],
];
const ATTRIBUTES = [
  "",
  "",
  ' width="300"',
  ' height="80"',
  ' width="600" height="400"',
  ' width="50%"',
];
const TEXT = "Words about a walk in the hills, and what was seen there.";
const STRUCTURES = [
  (images) => `<div>${images.join("")}${TEXT}</div>`,
  (images) => `<div>${images.map((img) => `<figure>${img}<p>${TEXT}</figure>`).join("")}</div>`,
  (images) => `<table><tr>${images.map((img) => `<td>${img}<td>${TEXT}`).join("")}</table>`,
];

/** Each page has three sections, which show these `pictures`. */
export function seededPages(pictures, count, seed) {
  const image = fc.tuple(oneOf(...pictures), oneOf(...ATTRIBUTES));
  const section = fc.tuple(
    ...[STRUCTURES, CONTAINERS, ITEMS, IMAGES].map((choices) => oneOf(...choices)),
    fc.array(image, { minLength: 1, maxLength: 3 }),
  );
  const sectionHtml = ([structure, container, item, img, images], n) =>
    `<style>#s${n} { display:flow-root } #s${n} > * { ${container} } #s${n} :is(figure, td) { ${item} }
#s${n} img { ${img} }</style><section id="s${n}">
${structure(images.map(([src, attributes]) => `<img src="${src}"${attributes} alt="">`))}</section>`;
  return fc
    .sample(fc.tuple(section, section, section), { seed, numRuns: count, unbiased: true })
    .map(
      (sections) => `<!doctype html><meta charset="utf-8">${sections.map(sectionHtml).join("\n")}`,
    );
}

/** Runs in the browser. A frame's width is its page's viewport. */
async function measureAll(views) {
  const results = [];
  for (const { path, width } of views) {
    const frame = Object.assign(document.createElement("iframe"), {
      src: path,
      width,
      height: 800,
    });
    frame.scrolling = "no";
    await new Promise((resolve) => document.body.append(Object.assign(frame, { onload: resolve })));
    const images = [...frame.contentDocument.images];
    for (const img of images) img.loading = "eager";
    while (images.some((img) => !img.complete || !img.currentSrc))
      await new Promise((resolve) => setTimeout(resolve, 10));
    results.push(
      images.map((img) => {
        const { x, y, width, height } = img.getBoundingClientRect();
        return { box: [x, y, width, height], file: img.currentSrc };
      }),
    );
    frame.remove();
  }
  await fetch("/results", { method: "POST", body: JSON.stringify(results) });
}

const TYPES = { ".html": "text/html", ".css": "text/css", ".js": "text/javascript" };

/** Serves `root`, and has `open` start a browser there. Gives each view's pictures, and all requests. */
export async function measure(t, root, views, open) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const { url } = request;
    requests.push(url);
    response.setHeader(
      "content-type",
      url === "/" ? "text/html" : (TYPES[extname(url)] ?? "image/*"),
    );
    if (url === "/")
      response.end(`<body><script>(${measureAll})(${JSON.stringify(views)})</script>`);
    else if (url === "/results") response.end(server.emit("results", await json(request)) && "");
    else response.end(await readFile(join(root, url)).catch(() => response.writeHead(404) && ""));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  const done = once(server, "results", { signal: AbortSignal.timeout(300_000) });
  await open(t, new URL(`http://127.0.0.1:${server.address().port}/`));
  return { results: (await done)[0], requests };
}

export const FIREFOX = onPath("firefox-esr", "firefox");

/** With no DNS, and the page's own server as its proxy, it can reach nothing else. */
export function openInFirefox(t, { href, hostname, port }) {
  const preferences = {
    "network.dns.disabled": true,
    "network.trr.mode": 5,
    "network.proxy.type": 1,
    "network.proxy.failover_direct": false,
    "network.proxy.allow_bypass": false,
    "network.proxy.http": hostname,
    "network.proxy.http_port": Number(port),
    "network.proxy.ssl": hostname,
    "network.proxy.ssl_port": Number(port),
    "network.captive-portal-service.enabled": false,
    "network.connectivity-service.enabled": false,
    "datareporting.policy.dataSubmissionEnabled": false,
  };
  const lines = Object.entries(preferences).map(
    (pair) => `user_pref(${JSON.stringify(pair).slice(1, -1)});`,
  );
  const { root } = folder({ "user.js": lines.join("\n") });
  const child = spawn(FIREFOX, ["--headless", "--no-remote", "--profile", root, href], {
    stdio: "ignore",
    env: { ...process.env, HOME: root },
  });
  const ended = once(child, "close");
  t.after(() => child.kill() && ended);
}
