import assert from "node:assert/strict";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import sharp from "sharp";
import { galleryText } from "../../dist/src/report/gallery/page.js";
import { launch, loaded, openPage } from "../helpers/browser.js";
import { all, folder } from "../helpers/command.js";
import { jpeg, look } from "../helpers/pictures.js";

const browser = await launch();
after(() => browser.close());
const A = await jpeg(600, 400);

async function open(t, dir, options) {
  const page = await openPage(t, browser, options);
  await page.goto(pathToFileURL(dir.path("out/index.html")).href);
  return page;
}

/** A gallery of these results, which all show one file. */
function galleryOf(results, settings) {
  const whole = results.map(({ width = 600, height = 400, ...rest }) => ({
    width,
    height,
    outputs: [{ path: "a.jpg", format: "jpeg", width, height, bytes: 1 }],
    ...rest,
  }));
  return folder({ "out/a.jpg": A, "out/index.html": galleryText(whole, settings) });
}

const texts = (page, selector) => page.locator(selector).allTextContents();
const focused = (page) => page.evaluate(() => document.activeElement.title);
const MARKUP = "<!--<script><img src=x onerror=\"document.title='changed'\">$&#?%";

test("names are text in natural order, and the filter covers the failures", async (t) => {
  const names = [`${MARKUP}.jpg`, "IMG_1.jpg", "img_2.jpg", "IMG_10.jpg"];
  const inFolders = ["</script>/b.jpg", "day 9/Café.jpg", "day 9/x/c.jpg", "day 10/d.jpg"];
  const dir = folder({
    ...all(
      [...names, ...inFolders].map((name) => `in/${name}`),
      A,
    ),
    "in/<b>bad.jpg": "x",
  });
  await dir.run("in", "out", "--gallery");
  const page = await open(t, dir, { offline: true });
  await loaded(page, "#grid img");
  assert.deepEqual(await texts(page, ".row b"), [...names, "b.jpg", "Café.jpg", "c.jpg", "d.jpg"]);
  assert.deepEqual(await texts(page, "h2 span"), ["</script>", "day 9", "day 9/x", "day 10"]);
  assert.match(await page.locator("li").textContent(), /^<b>bad\.jpg not an image/);
  assert.equal(await page.title(), "Thumbnails");

  await page.keyboard.type("/ＤＡＹ\u3000cafe");
  assert.deepEqual(await texts(page, ".row b, li, output"), ["1 of 8 pictures", "Café.jpg"]);
  await page.fill("input", "bad");
  assert.deepEqual(await texts(page, ".row b, li b"), ["<b>bad.jpg"]);
  assert.ok(await page.getByText("No picture matches “bad”.").isVisible());

  const plain = await open(t, dir, { javaScriptEnabled: false });
  assert.equal(await plain.locator("a img").first().getAttribute("alt"), names[0]);
  assert.equal(await plain.locator("a img").count(), 8);
});

test("a titled gallery by date has days, local times, captions, and no failures", async (t) => {
  const dir = galleryOf(
    [
      { source: "a/undated.jpg" },
      { source: "a/late.jpg", taken: "2024-06-15T23:30:00-07:00" },
      { source: "a/next.mov", taken: "2024-06-16T00:10:00+09:00", isVideo: true },
      { source: "b/early.jpg", taken: "2024-06-15T08:05:00", caption: `</script>${MARKUP}` },
      { source: "private.jpg", status: "failed", error: { message: "x" }, outputs: undefined },
    ],
    { sort: "date", title: `</title>${MARKUP}` },
  );
  assert.doesNotMatch(`${dir.read("out/index.html")}`, /private\.jpg/);
  const page = await open(t, dir, { timezoneId: "Pacific/Auckland", locale: "en-GB" });
  assert.deepEqual(await texts(page, "title, h1"), Array(2).fill(`</title>${MARKUP}`));
  assert.deepEqual(
    (await texts(page, "h2 span, .row b")).map((text) => text.replace(",", "")),
    [
      ...["Saturday 15 June 2024", "early.jpg", "late.jpg"],
      ...["Sunday 16 June 2024", "next.mov", "No date", "undated.jpg"],
    ],
  );
  const [caption, time] = await texts(page, ".row small");
  assert.deepEqual([caption, time], [`</script>${MARKUP}`, "15 Jun 2024, 23:30"]);
  assert.deepEqual(await texts(page, "a:has(.clip) b"), ["next.mov"]);
  await page.fill("input", "2024-06-15 a/");
  assert.deepEqual(await texts(page, ".row b"), ["late.jpg"]);
});

test("rows fit the pictures' shapes, and up and down keep to a column across folders", async (t) => {
  const shapes = [600, 300, 400, 900, 600, 270, 600];
  const long = "a very long name that every one of these pictures has, number";
  const dir = galleryOf(
    ["a", "b"].flatMap((name) =>
      shapes.map((width, index) => ({ source: `${name}/${long} ${index}.jpg`, width })),
    ),
  );
  const page = await open(t, dir);
  const boxes = (selector) =>
    page.locator(selector).evaluateAll((all) => all.map((one) => one.getBoundingClientRect()));
  const frames = await boxes(".frame");
  for (const [index, { width, height }] of frames.entries())
    assert.ok(Math.abs(width / height - shapes[index % 7] / 400) < 0.02);
  const [grid] = await boxes("#grid");
  assert.ok(Math.abs(frames.findLast(({ y }) => y === frames[0].y).right - grid.right) < 1);
  for (const [index, end] of (await boxes(".row span + span")).entries())
    assert.ok(end.width > 40 && end.right <= frames[index].right + 1);

  const middle = ({ left, right }) => (left + right) / 2;
  await page.locator("a").nth(1).focus();
  for (const y of [...new Set(frames.map(({ y }) => y))].slice(1)) {
    const at = async () =>
      frames[(await texts(page, "a:has(~ :focus), .row:has(~ * :focus) a")).length];
    const from = middle(await at());
    await page.keyboard.press("ArrowDown");
    const [nearest] = frames
      .filter((frame) => frame.y === y)
      .sort((a, b) => Math.abs(middle(a) - from) - Math.abs(middle(b) - from));
    assert.deepEqual(await at(), nearest);
  }
  assert.match(await focused(page), /^b\//);
});

test("tiles load the small file, and dark artwork shows in dark mode", async (t) => {
  const ink = '<svg width="600" height="400"><rect width="300" height="400"/></svg>';
  const dir = folder({
    "in/a.jpg": await jpeg(1600, 1067),
    "in/ink.png": await sharp(Buffer.from(ink)).png().toBuffer(),
  });
  await dir.run("in", "out", "--gallery", "-s", "256,1600");
  const fileOf = async (page) => {
    await loaded(page, "#grid img");
    return page.evaluate(() => document.images[0].currentSrc.split("_").at(-1));
  };
  const page = await open(t, dir, { colorScheme: "dark" });
  assert.equal(await fileOf(page), "256.jpg");
  assert.equal(await fileOf(await open(t, dir, { width: 390, deviceScaleFactor: 3 })), "256.jpg");
  const { at } = await look(await page.locator(".frame.checked").screenshot());
  assert.ok(at(0.75, 0.5)[0] - at(0.25, 0.5)[0] > 150);
  assert.ok((await look(await page.screenshot())).at(0.5, 0.9)[0] < 40);

  await dir.run("in", "out", "--gallery", "-s", "256,512,1600");
  assert.equal(await fileOf(await open(t, dir, { deviceScaleFactor: 2 })), "512.jpg");
});

test("a long gallery draws only what is near, and keeps its place and its filter", async (t) => {
  const dir = galleryOf(Array.from({ length: 5000 }, (_, index) => ({ source: `${index}.jpg` })));
  const page = await open(t, dir, { width: 375 });
  assert.ok((await page.evaluate(() => document.documentElement.scrollWidth)) <= 375);
  const inSight = async (name) => {
    const { y } = await page.locator(`a[title="${name}"]`).boundingBox();
    assert.ok(y > 0 && y < 800, `${name} is at ${y}`);
  };
  for (const key of ["ArrowRight", "End"]) await page.keyboard.press(key);
  await inSight("4999.jpg");
  assert.ok((await page.locator("img").count()) < 100);

  await page.evaluate(() => scrollTo(0, document.body.scrollHeight / 2));
  await inSight("2502.jpg");
  await page.setViewportSize({ width: 1100, height: 800 });
  await page.locator(".row a:nth-child(3)").first().waitFor();
  await inSight("2502.jpg");

  await page.fill("input", "7");
  await inSight("7.jpg");
  await page.goto(pathToFileURL(dir.path("out/a.jpg")).href);
  await page.goBack();
  await page.getByText("1,355 of 5,000 pictures").waitFor();
  assert.equal(await page.inputValue("input"), "7");
});
