import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { after, test } from "node:test";
import { launch, openPage } from "../helpers/browser.js";
import { folder, SEEDED } from "../helpers/command.js";
import { FIREFOX, measure, openInFirefox, seededPages } from "../helpers/layouts.js";
import { jpeg } from "../helpers/pictures.js";

const browser = await launch();
after(() => browser.close());
const openInChromium = async (t, url) => (await openPage(t, browser)).goto(url.href);

// At 1600 px wide these have whole heights, so no rounding has to be allowed for.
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
cpSync(dir.path("before"), dir.path("after"), { recursive: true });
const { summary } = await dir.run("html", "after");

for (const [name, open, skip] of [
  ["Chromium", openInChromium, false],
  ["Firefox", openInFirefox, !FIREFOX && "Firefox is not on PATH"],
]) {
  test(`in ${name} no picture's box moves, and each fetches the smaller file`, {
    skip,
  }, async (t) => {
    assert.deepEqual(summary.site.tagsLeft, {});
    assert.ok(summary.site.bytesAfter < summary.site.bytesBefore / 2);
    const views = [...pages.keys(), "preloaded"].flatMap((page) =>
      [390, 1920].flatMap((width) =>
        ["before", "after"].map((site) => ({ path: `/${site}/${page}.html`, width })),
      ),
    );
    const { results, requests } = await measure(t, dir.root, views, open);
    const pairs = views.flatMap((view, at) =>
      at % 2
        ? results[at].map((now, n) => ({ ...view, n, ...now, was: results[at - 1][n].box }))
        : [],
    );
    const moved = pairs.filter(({ box, was }) => box.some((px, n) => Math.abs(px - was[n]) > 0.5));
    t.diagnostic(`${moved.length} of ${pairs.length} boxes moved`);
    assert.equal(pairs.length, 2 * summary.site.tagsRewritten);
    assert.deepEqual(moved, []);
    assert.deepEqual(
      pairs.filter(({ file }) => !file.endsWith(".webp")),
      [],
    );
    assert.deepEqual(
      requests.filter((url) => /^\/after\/.*\.jpg$/.test(url)),
      [],
    );
  });
}
