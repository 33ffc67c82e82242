import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import thumbs from "batch-thumbs/vite";
import { createServer, preview } from "vite";
import { example } from "../examples.js";
import { all, folder, jpeg } from "../helpers.js";
import { launch } from "./browser.js";

const browser = await launch();
after(() => browser.close());
const A = await jpeg(600, 400);
const LOOPBACK = { host: "127.0.0.1", port: 0 };

async function open(t, url, width = 1280, options = {}) {
  const page = await browser.newPage({ viewport: { width, height: 800 }, ...options });
  const errors = [];
  page.on("pageerror", (error) => errors.push(error));
  t.after(async () => {
    await page.close();
    assert.deepEqual(errors, []);
  });
  await page.goto(String(url));
  return page;
}

const loaded = (page, selector) =>
  page.waitForFunction(
    (all) =>
      document.querySelector(all) &&
      [...document.querySelectorAll(all)].every((img) => img.naturalWidth > 0),
    selector,
  );

const HOSTILE = "<img src=x onerror=\"document.title='owned'\">#?%&.jpg";

test("the gallery opens from disk, shows names as text, filters, and follows the keys", async (t) => {
  const dir = folder({
    ...all(["in/a.jpg", `in/${HOSTILE}`, "in/</h2>/b.jpg", "in/trip/Beach.jpg"], A),
    "in/<b>bad.jpg": "x",
  });
  await dir.run("in", "out", "--gallery");
  const page = await open(t, pathToFileURL(dir.path("out/index.html")));
  await loaded(page, "main img");
  assert.deepEqual(await page.locator("section b").allTextContents(), [
    HOSTILE,
    "a.jpg",
    "b.jpg",
    "Beach.jpg",
  ]);
  assert.deepEqual(await page.locator("h2 span").allTextContents(), ["/", "</h2>", "trip"]);
  assert.match(await page.locator("li").textContent(), /^<b>bad\.jpg not an image/);
  assert.equal(await page.title(), "Thumbnails");

  for (const key of ["ArrowRight", "ArrowRight", "Enter", "ArrowRight"])
    await page.keyboard.press(key);
  await loaded(page, "dialog img");
  assert.equal(await page.locator("dialog p").textContent(), "b.jpg");
  await page.keyboard.press("Escape");
  await page.waitForFunction(() => document.activeElement.title === "b.jpg");
  await page.keyboard.type("/TRIP bea");
  assert.deepEqual(await page.locator("section b").allTextContents(), ["Beach.jpg"]);
  assert.equal(await page.locator("output").textContent(), "1 of 4 pictures");

  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await page.emulateMedia({ colorScheme: "dark" });
  assert.notEqual(await background(), light);
});

test("a long gallery loads only what is near the screen, and fits a phone", async (t) => {
  const dir = folder(
    all(
      Array.from({ length: 1500 }, (_, index) => `in/${index}.jpg`),
      await jpeg(60, 40),
    ),
  );
  await dir.run("in", "out", "--gallery");
  const page = await open(t, pathToFileURL(dir.path("out/index.html")), 375);
  await loaded(page, "section div:first-of-type a:first-child img");
  assert.ok(
    (await page.evaluate(() => [...document.images].filter((img) => img.naturalWidth).length)) <
      150,
  );
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 375);
  const last = 'a[title="999.jpg"] img';
  assert.equal(await page.locator(last).count(), 0);
  await page.waitForFunction((selector) => {
    scrollTo(0, document.body.scrollHeight);
    return document.querySelector(selector)?.naturalWidth > 0;
  }, last);
});

test("the browser picks the right srcset candidate, in both examples", async (t) => {
  const [plain, vite] = [example("prebuild"), example("vite-site")];
  plain.build();
  vite.build("-- --base ./");
  const server = await preview({
    root: vite.root,
    base: "/deep/er/",
    logLevel: "silent",
    preview: LOOPBACK,
  });
  t.after(() => server.close());
  const pages = [
    [pathToFileURL(join(plain.root, "public/index.html")), 'img[alt="morning.jpg"]'],
    [server.resolvedUrls.local[0], "header img"],
  ];
  for (const [url, selector] of pages) {
    for (const [width, deviceScaleFactor, expected] of [
      [375, 1, 400],
      [375, 2, 800],
      [1400, 1, 1600],
    ]) {
      const page = await open(t, url, width, { deviceScaleFactor });
      await page.locator(selector).scrollIntoViewIfNeeded();
      await loaded(page, selector);
      assert.match(
        await page.locator(selector).evaluate((img) => img.currentSrc),
        new RegExp(`morning_thumb_${expected}x.*\\.webp$`),
      );
    }
  }
});

test("in vite dev, an open page shows a changed image", async (t) => {
  const dir = folder({
    "a.jpg": A,
    "package.json": "{}",
    "index.html": '<img><script type="module" src="./main.js"></script>',
    "main.js":
      'import image from "./a.jpg?size=60&thumbs"; document.images[0].src = image.outputs[0].url;',
  });
  const server = await createServer({
    root: dir.root,
    logLevel: "silent",
    server: LOOPBACK,
    plugins: [thumbs()],
  });
  t.after(() => server.close());
  const page = await open(t, (await server.listen()).resolvedUrls.local[0]);
  await page.waitForFunction(() => document.images[0].naturalHeight === 40);
  dir.write("a.jpg", await jpeg(100, 100));
  await page.waitForFunction(() => document.images[0]?.naturalHeight === 60);
  assert.equal(await page.evaluate(() => document.images[0].naturalWidth), 60);
});
