import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { rmSync } from "node:fs";
import { after, test } from "node:test";
import thumbs from "batch-thumbs/vite";
import { preview } from "vite";
import { launch, loaded, openPage } from "../helpers/browser.js";
import { folder, until } from "../helpers/command.js";
import { example } from "../helpers/examples.js";
import { jpeg } from "../helpers/pictures.js";
import { needs } from "../helpers/platform.js";
import { devServer, LOOPBACK } from "../helpers/vite-server.js";

const browser = await launch();
after(() => browser.close());

async function assertExample(t, url) {
  for (const [width, deviceScaleFactor, expected] of [
    [375, 1, 400],
    [375, 2, 800],
    [1400, 1, 1600],
  ]) {
    const page = await openPage(t, browser, { width, deviceScaleFactor });
    const faults = [];
    page.on("response", (response) => response.status() >= 400 && faults.push(response.url()));
    // As on a slow connection, the script comes after the first paint.
    await page.route(/\.js$/, async (route) => {
      await page.evaluate(() => new Promise((go) => requestAnimationFrame(() => setTimeout(go))));
      await route.continue();
    });
    await page.goto(url);
    await loaded(page, "header img");
    await page.locator("footer").scrollIntoViewIfNeeded();
    await loaded(page, "img");
    assert.match(
      await page.locator("header img").evaluate((img) => img.currentSrc),
      new RegExp(`morning_thumb_${expected}x.*\\.webp$`),
    );
    assert.equal(await page.locator("footer img").evaluate((img) => img.naturalWidth), 96);
    const shifts = await page.evaluate(() => {
      const observer = new PerformanceObserver(() => {});
      observer.observe({ type: "layout-shift", buffered: true });
      return observer.takeRecords().map(({ value }) => value);
    });
    assert.deepEqual(shifts, []);
    assert.ok((await page.locator("main img").count()) >= 3);
    assert.deepEqual([faults, await page.locator("vite-error-overlay").count()], [[], 0]);
  }
}

test("the example, built, gives each screen its own candidate", needs("symlinks"), async (t) => {
  const { root, build } = example("vite-site");
  build("-- --base ./");
  const server = await preview({ root, base: "/deep/er/", logLevel: "silent", preview: LOOPBACK });
  t.after(() => server.close());
  await assertExample(t, server.resolvedUrls.local[0]);
});

test("so does its npm run dev", needs("symlinks", "signals"), async (t) => {
  const dev = spawn("npm", "run dev -- --host 127.0.0.1 --port 0".split(" "), {
    cwd: example("vite-site").root,
    env: { ...process.env, NO_COLOR: "1" },
    detached: true,
  });
  t.after(() => process.kill(-dev.pid, "SIGKILL"));
  let said = "";
  dev.stdout.on("data", (text) => {
    said += text;
  });
  const url = () => /http:\S+\//.exec(said)?.[0];
  await until(url);
  await assertExample(t, url());
});

test("in vite dev, an open page shows a changed image, whether imported or in a tag", async (t) => {
  const A = await jpeg(600, 400);
  const dir = folder({
    "a.jpg": A,
    "b.jpg": A,
    "package.json": "{}",
    "index.html":
      '<img><img src="b.jpg?size=60&thumbs"><script type="module" src="./main.js"></script>',
    "main.js": 'import url from "./a.jpg?size=60&thumbs&url"; document.images[0].src = url;',
  });
  const { url } = await devServer(t, { root: dir.root, plugins: [thumbs()] });
  const page = await openPage(t, browser);
  await page.goto(url);
  const shows = (heights) =>
    page.waitForFunction(
      (all) => `${[...document.images].map((img) => img.naturalHeight)}` === all,
      heights,
    );
  await shows("40,40");
  dir.write("b.jpg", await jpeg(100, 100));
  await shows("40,60");
  dir.write("a.jpg", await jpeg(100, 100));
  await shows("60,60");
});

const IN_STYLE = '<link rel="stylesheet" href="a.css"><p>Text</p>';
for (const [where, file, html, reference] of [
  ["a tag", "site/a.jpg", '<img src="a.jpg?size=60&thumbs">'],
  ["a tag, outside the root,", "art/a.jpg", '<img src="../art/a.jpg?size=60&thumbs">'],
  [
    "an import",
    "site/a.jpg",
    '<img><script type="module">import a from "./a.jpg?thumbs&url"; document.images[0].src = a</script>',
  ],
  ["a style sheet", "site/img/a.jpg", IN_STYLE, "@img/a.jpg"],
  [
    "an imported style sheet",
    "art/a.jpg",
    '<script type="module">import "/a.css"</script><p>Text</p>',
    "../art/a.jpg",
  ],
]) {
  test(`in vite dev, a missing picture of ${where} is an error only until it is there`, async (t) => {
    const dir = folder({
      "package.json": "{}",
      "art/other.txt": "",
      "site/img/other.txt": "",
      "site/index.html": html,
      "site/a.css": `p { background: url(${reference}?size=60&thumbs) }`,
    });
    const { url } = await devServer(t, {
      root: dir.path("site"),
      resolve: { alias: { "@img": dir.path("site/img") } },
      plugins: [thumbs()],
    });
    const page = await openPage(t, browser);
    const overlay = page.locator("vite-error-overlay");
    await page.goto(url);
    for (const bytes of [await jpeg(600, 400), await jpeg(100, 100)]) {
      rmSync(dir.path(file), { force: true });
      await overlay.waitFor({ state: "attached" });
      await page.waitForLoadState("networkidle");
      const shown = page.waitForResponse(/a_thumb/);
      dir.write(file, bytes);
      assert.equal((await shown).status(), 200);
      assert.equal(await overlay.count(), 0);
    }
  });
}
