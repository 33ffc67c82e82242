import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { preview } from "vite";
import { launch, loaded, openPage } from "../helpers/browser.js";
import { fixture, folder, ROOT } from "../helpers/command.js";
import { example } from "../helpers/examples.js";
import { jpeg } from "../helpers/pictures.js";
import { needs } from "../helpers/platform.js";

const browser = await launch();
after(() => browser.close());

const boxesOf = (page) =>
  page.evaluate(() =>
    [...document.images].map((img) => [img.alt, img.offsetWidth, img.offsetHeight]),
  );

test("with --sizes, an Eleventy site loads whole, fills its column, and gives a phone small files", async (t) => {
  const dir = folder({
    "eleventy.config.mjs": 'export default (config) => { config.addPassthroughCopy("img"); };',
    "_includes/page.liquid": `<!doctype html><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>body { max-width: 700px; margin: auto } img { max-width: 100%; height: auto }</style>{{ content }}`,
    "posts/trip.md": `---\nlayout: page\n---\n# A trip\n
![Morning](/img/morning.jpg)\n\nText\n\n![Hills](<../../img/the hills.jpg> "At noon")\n
![Cut out](/img/cut-out.png)\n\n![Phone](/img/phone.heic)\n\nThe end`,
    "img/morning.jpg": fixture("imgs/trip/morning.jpg"),
    "img/the hills.jpg": await jpeg(1800, 900, { texture: 10 }),
    "img/cut-out.png": fixture("imgs/cut-out.png"),
    "img/phone.heic": fixture("imgs/trip/phone.heic"),
  });
  const eleventy = join(ROOT, "node_modules/@11ty/eleventy/cmd.cjs");
  execFileSync(process.execPath, [eleventy, "--quiet"], { cwd: dir.root });
  const sizes = "(max-width: 700px) 100vw, 700px";
  assert.equal((await dir.run("html", "_site", "--sizes", sizes)).summary.done, 4);
  const server = await preview({
    root: dir.root,
    appType: "mpa",
    logLevel: "silent",
    build: { outDir: "_site" },
    preview: { host: "127.0.0.1", port: 0 },
  });
  t.after(() => server.close());

  for (const [width, deviceScaleFactor, expected] of [
    [375, 1, [400, 400]],
    [375, 2, [800, 800]],
    [1400, 1, [800, 800]],
  ]) {
    const page = await openPage(t, browser, { width, deviceScaleFactor });
    await page.goto(`${server.resolvedUrls.local[0]}posts/trip/`);
    await loaded(page, "img");
    const column = Math.min(width, 700);
    assert.deepEqual((await boxesOf(page))[1], ["Hills", column, Math.round(column / 2)]);
    const files = await page.evaluate(() => [...document.images].map((img) => img.currentSrc));
    assert.deepEqual(
      files.slice(0, 2).map((url) => Number(/-(\d+)-\w{10}\.webp$/.exec(url)[1])),
      expected,
    );
  }
});

test("whatever the site's CSS says of a picture's size, it is shown as it was before", async (t) => {
  const cases = [
    ...["plain", "narrow", "low", "capped", "both", "square", "natural", "logical", "full"],
    ...["when-wide", "when-narrow", "nested", "imported"],
  ];
  const dir = folder({
    "site/a.jpg": await jpeg(600, 400, { texture: 10 }),
    "site/css/more.css": "@layer base { .imported { height: 30px } }",
    "site/css/main.css": `@import url("more.css");
.narrow { max-width: 150px } .low, .low::before { height: 40px } .capped { max-height: 100px }
.both { max-width: 90px; max-height: 100px } .square { width: 80px; aspect-ratio: 1 }
.natural { width: auto } .logical { max-inline-size: 120px } .full { width: 100%; height: auto }
.when-wide, .when-narrow { max-width: 300px } p { & > .nested { height: 20px } }
@media (min-width: 500px) { .when-wide { height: 50px } }
@media (max-width: 500px) { .when-narrow { height: 50px } }`,
    "site/index.html": `<!doctype html><link rel="stylesheet" href="css/main.css"><p>
${cases.map((name) => `<img src="a.jpg" class="${name}" alt="${name}">`).join("")}
<img src="a.jpg" style="width: 60px"><img src=a.jpg style=height:60px><img src="a.jpg" style class="low">
<img src="a.jpg" width="300" class="narrow"><img src="a.jpg" height="50"><img src="a.jpg" width="25%">`,
  });
  const page = await openPage(t, browser, { width: 900 });
  const shown = async () => {
    await page.goto(pathToFileURL(dir.path("site/index.html")).href);
    await loaded(page, "img");
    return boxesOf(page);
  };
  const before = await shown();
  await dir.run("html", "site");
  assert.deepEqual(await shown(), before);
  assert.equal(await page.locator("img:not([srcset])").count(), 0);
});

test(
  "in the prebuild example, the browser picks the right candidate",
  needs("symlinks"),
  async (t) => {
    const { root, build, dir } = example("prebuild");
    build();
    assert.deepEqual(
      dir.list("examples/prebuild/public").filter((path) => path.includes(".thumbs")),
      [],
    );
    for (const [width, deviceScaleFactor, expected] of [
      [375, 1, 400],
      [375, 2, 800],
      [1400, 1, 1600],
    ]) {
      const page = await openPage(t, browser, { width, deviceScaleFactor });
      await page.goto(pathToFileURL(join(root, "public/index.html")).href);
      const selector = 'img[alt="trip/morning.jpg"]';
      await page.locator(selector).scrollIntoViewIfNeeded();
      await loaded(page, selector);
      assert.match(
        await page.locator(selector).evaluate((img) => img.currentSrc),
        new RegExp(`morning-jpg-${expected}-\\w{10}\\.webp$`),
      );
    }
  },
);
