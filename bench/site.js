// Times `thumbs html` on a site that its generator has just built again, with the cache warm.
// Usage: node bench/site.js <photos> <work folder> [flags]
import { mkdirSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import sharp from "sharp";
import { hardware, median, printTable, THUMBS, timed } from "./measure.js";
import { photosIn } from "./photos.js";

const [PAGES, PICTURES, ROUNDS] = [1000, 900, 3];
const [, , photos, work, ...flags] = process.argv;
const originals = await Promise.all(
  photosIn(photos).map((file) =>
    sharp(file).autoOrient().resize(2000, 2000, { fit: "inside" }).jpeg().toBuffer(),
  ),
);

const repeat = (count, text) => Array.from({ length: count }, (_, index) => text(index)).join("\n");
const PARAGRAPH = `<p>${"Words about a <em>walk</em> in the hills, and what was seen there. ".repeat(8)}</p>`;

/** About 20 kB, with 400 elements and three pictures. */
const page = (index) => `<!doctype html><title>${index}</title>
<nav><ul>${repeat(60, (n) => `<li class="item"><a href="/posts/${n}/">Post ${n}</a></li>`)}</ul></nav>
<main>${repeat(3, (n) => `<p><img src="/img/${(index * 3 + n) % PICTURES}.jpg" alt=""></p>${PARAGRAPH.repeat(10)}`)}</main>`;

function write(path, content, time) {
  const file = join(work, "site", path);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, content);
  if (time) utimesSync(file, time, time);
}

function generate(pictureTime) {
  rmSync(join(work, "site"), { recursive: true, force: true });
  for (let index = 0; index < PAGES; index++) write(`posts/${index}/index.html`, page(index));
  for (let index = 0; index < PICTURES; index++)
    write(`img/${index}.jpg`, originals[index % originals.length], pictureTime);
}

const rewrite = () => timed({ argv: [...THUMBS, "html", "site", ...flags], cwd: work });

async function measure(prepare) {
  const seconds = [];
  for (let round = 0; round <= ROUNDS; round++) {
    prepare();
    seconds.push((await rewrite()).seconds);
  }
  return `${median(seconds.slice(1)).toFixed(2)} s`;
}

console.log(`${hardware()}\n`);
printTable([
  ["1,000 pages and 900 pictures", "measured"],
  ["site built anew, pictures keep their times", await measure(() => generate(1e9))],
  ["site built anew, pictures have new times", await measure(() => generate())],
  ["second run on the same site", await measure(() => {})],
]);
