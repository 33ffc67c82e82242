import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { openPage, testInBoth } from "../helpers/browser.js";
import { folder, SEEDED } from "../helpers/command.js";
import { measure, seededPages, serve } from "../helpers/layouts.js";
import { jpeg } from "../helpers/pictures.js";

const SHAPES = [
  [2400, 1200],
  [2000, 2500],
  [3000, 750],
  [900, 601],
  [240, 160],
];
const names = SHAPES.map(([width]) => `${width}.jpg`);
const pages = seededPages(names, Number(process.env.LAYOUT_PAGES ?? 25), SEEDED.seed);
const dir = folder(Object.fromEntries(pages.map((page, n) => [`before/${n}.html`, page])));
for (const [n, shape] of SHAPES.entries())
  dir.write(`before/${names[n]}`, await jpeg(...shape, { texture: 10 }));
dir.write(
  "before/preloaded.html",
  '<!doctype html><link rel="preload" as="image" href="2400.jpg"><img src="2400.jpg">',
);
dir.write("blank.html", "<!doctype html><body>");
for (const copy of ["after", "sized"])
  cpSync(dir.path("before"), dir.path(copy), { recursive: true });
const { summary } = await dir.run("html", "after");
// A true value for these pages, which may show any picture at its full width.
await dir.run("html", "sized", "--sizes", "(max-width: 500px) 800vw, 200vw");

testInBoth("no picture's box moves, and each fetches a lighter file", async (t, browser) => {
  assert.deepEqual(summary.site.tagsLeft, {});
  assert.ok(summary.site.bytesAfter < summary.site.bytesBefore / 2);
  const views = [...pages.keys(), "preloaded"].flatMap((page) =>
    [390, 1920].flatMap((width) =>
      ["before", "after", "sized"].map((site) => ({ path: `/${site}/${page}.html`, width })),
    ),
  );
  const { origin, requests } = await serve(t, dir.root);
  const page = await openPage(t, browser);
  await page.goto(`${origin}/blank.html`);
  const results = await measure(page, views);
  const pairs = views.flatMap((view, at) =>
    at % 3
      ? results[at].map((now, n) => ({ ...view, n, ...now, was: results[at - (at % 3)][n].box }))
      : [],
  );
  const moved = pairs.filter(({ box, was }) => box.some((px, n) => Math.abs(px - was[n]) > 0.5));
  t.diagnostic(`${moved.length} of ${pairs.length} boxes moved`);
  assert.equal(pairs.length, 4 * summary.site.tagsRewritten);
  assert.deepEqual(moved, []);
  assert.deepEqual(
    pairs.filter(({ file }) => !file.endsWith(".webp")),
    [],
  );
  assert.deepEqual(
    requests.filter((url) => /^\/(after|sized)\/.*\.jpg$/.test(url)),
    [],
  );
});
