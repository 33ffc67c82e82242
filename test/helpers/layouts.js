// Makes pages of ordinary CSS from a seed, and measures their pictures in any browser.
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import fc from "fast-check";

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
    await new Promise((resolve) => {
      document.body.append(Object.assign(frame, { onload: resolve }));
      // Until a frame is laid out its viewport is empty, and a `vw` in its page would be 0.
      frame.getBoundingClientRect();
    });
    const images = [...frame.contentDocument.images];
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
  return results;
}

const TYPES = { ".html": "text/html", ".css": "text/css", ".js": "text/javascript" };

/** Serves `root` on loopback until the test ends. `requests` fills with the paths that are asked for. */
export async function serve(t, root, headers = {}) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const path = decodeURIComponent(request.url.replace(/\?.*/, ""));
    requests.push(path);
    const body = await readFile(join(root, path)).catch(() => undefined);
    const type = TYPES[extname(path)] ?? "image/*";
    response.writeHead(body ? 200 : 404, { "content-type": type, ...headers }).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return { origin: `http://127.0.0.1:${server.address().port}`, requests };
}

/** Returns the box and the file of each picture in each view. `page` must be on the views' origin. */
export const measure = (page, views) => page.evaluate(measureAll, views);
