import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import sharp from "sharp";
import { galleryParts } from "../../dist/src/report/gallery/page.js";
import { loaded, openPage } from "../helpers/browser.js";
import { all, folder } from "../helpers/command.js";
import { assertColour, jpeg, look } from "../helpers/pictures.js";
import { needs } from "../helpers/platform.js";
import { browser, notInFirefox } from "./gallery-browser.js";

const A = await jpeg(600, 400);

const galleryText = (...args) => [...galleryParts(...args)].join("");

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

async function assertNamesAreText(t, [first, folderName, bad]) {
  const names = [`${first}.jpg`, "IMG_1.jpg", "img_2.jpg", "IMG_10.jpg"];
  const inFolders = [`${folderName}/b.jpg`, "day 9/Café.jpg", "day 9/x/c.jpg", "day 10/d.jpg"];
  const dir = folder({
    ...all(
      [...names, ...inFolders].map((name) => `in/${name}`),
      A,
    ),
    [`in/${bad}`]: "x",
  });
  await dir.run("in", "out", "--gallery");
  const page = await open(t, dir, { offline: true });
  await loaded(page, "#grid img");
  assert.deepEqual(await texts(page, ".row b"), [...names, "b.jpg", "Café.jpg", "c.jpg", "d.jpg"]);
  assert.deepEqual(await texts(page, "h2 span"), [folderName, "day 9", "day 9/x", "day 10"]);
  assert.ok((await page.locator("li").textContent()).startsWith(`${bad} not an image`));
  assert.equal(await page.title(), "Thumbnails");

  await page.keyboard.type("/ＤＡＹ\u3000cafe");
  assert.deepEqual(await texts(page, ".row b, li, output"), ["1 of 8 pictures", "Café.jpg"]);
  await page.fill("input", "bad");
  assert.deepEqual(await texts(page, ".row b, li b"), [bad]);
  assert.ok(await page.getByText("No picture matches “bad”.").isVisible());

  await t.test("without scripts", notInFirefox("switch for scripts"), async (t) => {
    const plain = await open(t, dir, { javaScriptEnabled: false });
    assert.equal(await plain.locator("a img").first().getAttribute("alt"), names[0]);
    assert.equal(await plain.locator("a img").count(), 8);
  });
}

test("names are text in natural order, and the filter covers the failures", (t) =>
  assertNamesAreText(t, ["&lt;b&gt;'$&#%", "&amp;", "&lt;bad.jpg"]));

test("names that are markup are text too", needs("anyCharacter"), (t) =>
  assertNamesAreText(t, [MARKUP, "</script>", "<b>bad.jpg"]),
);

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
  assert.deepEqual([caption, time], [`</script>${MARKUP}`, "23:30"]);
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
  const ends = await page.locator(".row b").evaluateAll((all) =>
    all.map(({ lastChild }) => {
      const range = new Range();
      range.selectNode(lastChild);
      return range.getBoundingClientRect();
    }),
  );
  for (const [index, end] of ends.entries())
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
    return page.evaluate(() => new URL(document.images[0].currentSrc).pathname.split("_").at(-1));
  };
  const page = await open(t, dir, { colorScheme: "dark" });
  assert.equal(await fileOf(page), "256.jpg");
  assert.equal(await fileOf(await open(t, dir, { width: 390, deviceScaleFactor: 3 })), "256.jpg");
  const { at } = await look(await page.locator(".frame.checked").screenshot());
  assert.ok(at(0.75, 0.5)[0] - at(0.25, 0.5)[0] > 150);
  await t.test("the page is dark", notInFirefox("dark mode"), async () => {
    assert.ok((await look(await page.screenshot())).at(0.5, 0.9)[0] < 40);
  });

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

  await page.fill("input", "7.jpg");
  await inSight("7.jpg");
  await t.test("after Back", notInFirefox("return to a cached page"), async () => {
    await page.goto(pathToFileURL(dir.path("out/a.jpg")).href);
    await page.goBack();
    await page.getByText("500 of 5,000 pictures").waitFor();
    assert.equal(await page.inputValue("input"), "7.jpg");
  });
});

test("the filter finds a day by the words of its heading, in the reader's language", async (t) => {
  const dir = galleryOf(
    [
      { source: "a_0001.jpg", taken: "2024-05-09T10:00:00" },
      { source: "b_0912.jpg", taken: "2024-05-19T10:00:00" },
      { source: "c.jpg", taken: "2023-09-05T10:00:00" },
      { source: "sunset.jpg", caption: "On 9 May (I think)" },
    ],
    { sort: "date" },
  );
  const found = {
    "en-GB": {
      "9 May": "as",
      "may 9, 2024": "a",
      "May 9": "as",
      "9 ma": "as",
      "Thursday 9 May 2024": "a",
      "May 0912": "b",
      "10 May": "",
      May: "abs",
      2023: "c",
      "2024-05-1": "b",
      202: "",
      5: "",
      sun: "s",
      "(i": "s",
    },
    "en-US": { "Thursday, May 9, 2024": "a", "9 May": "as" },
    de: { "9. Mai": "a", "05.09.2023": "c" },
    ja: { "5月9日": "a", "2024年5月": "ab" },
  };
  for (const [locale, queries] of Object.entries(found)) {
    const page = await open(t, dir, { locale });
    for (const [query, initials] of Object.entries(queries)) {
      await page.fill("input", query);
      assert.equal((await texts(page, ".row b")).map(([first]) => first).join(""), initials, query);
    }
  }
});

test("a number matches whole, and a date as people and tiles write it", async (t) => {
  const dir = galleryOf([
    { source: "2024/May/roll 3/a_0020.jpg", taken: "2024-05-09T20:10:00" },
    { source: "2024/May/roll 13/b_0009.CR3", taken: "2024-05-19T09:00:00" },
    { source: "2024/May/roll 04/c_0003.mp4", taken: "2024-05-20T10:00:00", isVideo: true },
  ]);
  const page = await open(t, dir, { locale: "en-US" });
  const found = {
    "9 May": "a",
    "20 May": "c",
    "4 May": "",
    "9th May": "a",
    "20th of May": "c",
    "2024-5-9": "a",
    "2024-5-1": "",
    "roll 3": "a",
    "roll 4": "c",
    9: "b",
    video: "c",
    "video 20 may": "c",
    "May 9, 2024, 8:10 PM": "a",
    "May 19, 9:00 AM": "b",
    "5/9, 20:10": "a",
  };
  for (const [query, initials] of Object.entries(found)) {
    await page.fill("input", query);
    assert.equal((await texts(page, ".row b")).map(([first]) => first).join(""), initials, query);
  }
});

test("after scrolling, Down goes on from what is in sight, below a long title", async (t) => {
  const dir = galleryOf(
    Array.from({ length: 200 }, (_, index) => ({ source: `${index}.jpg` })),
    { title: "The wedding of two people with long names, ".repeat(4) },
  );
  const page = await open(t, dir, { width: 390 });
  const assertClear = async () => {
    const [header, tile] = await Promise.all(
      ["header", ":focus"].map((one) => page.locator(one).boundingBox()),
    );
    assert.ok(tile.y >= header.y + header.height && tile.y < 800, `the tile is at ${tile.y}`);
  };
  await page.keyboard.press("ArrowRight");
  await page.evaluate(() => scrollTo(0, 5000));
  await page.keyboard.press("ArrowDown");
  assert.equal(await page.evaluate(() => scrollY), 5000);
  await assertClear();
  for (const key of ["ArrowUp", "Home"]) {
    await page.keyboard.press(key);
    await assertClear();
  }
});

const PHONE = { width: 390, hasTouch: true, isMobile: true };
/** The labels that the browser would have to cut short itself. */
const overflowing = (page, selector) =>
  page
    .locator(selector)
    .evaluateAll((all) =>
      all.filter((one) => one.scrollWidth > one.clientWidth).map((one) => one.textContent),
    );

test("on a phone, a name in any script loses whole letters and keeps its end", async (t) => {
  const names = [
    "PXL_20240509_143012345.PORTRAIT",
    "WWWWWWWWWWWWWWWWWWWW",
    "iiiiiiiiiiiiiiiiiiiiiiiiWWWWWWWW",
    "صورة العائلة في الحديقة الكبيرة",
    "תמונה משפחתית בגינה הגדולה 12",
    "家族旅行の写真、京都の清水寺にて",
    "परिवार की तस्वीर दिल्ली में, क्षितिज पर",
    "รูปครอบครัวที่เชียงใหม่เมื่อวันที่เก้า",
    "👨‍👩‍👧‍👦🇬🇧".repeat(9),
    "été à Nîmes, déjà passé, ééééééé".normalize("NFD"),
  ];
  const dir = galleryOf(
    [224, 330, 600].flatMap((width) =>
      names.map((name) => ({ source: `${width}/${name}.jpg`, width })),
    ),
  );
  const page = await open(t, dir, PHONE);
  assert.deepEqual(await overflowing(page, ".row b"), []);
  const labels = await page
    .locator(".row b:has(.cut)")
    .evaluateAll((all) => all.map((one) => [...one.childNodes].map((part) => part.textContent)));
  assert.ok(labels.length >= 20);
  const letters = (text) => Array.from(new Intl.Segmenter().segment(text), (one) => one.segment);
  for (const parts of labels) {
    assert.ok(names.includes(parts.join("").slice(0, -4)));
    assert.deepEqual(parts.flatMap(letters), letters(parts.join("")));
    assert.match(parts[2], /\.jpg$/);
  }
});

test("on a phone, tiles keep the time, say if it is UTC, and count pages", async (t) => {
  const results = [
    { source: "1.jpg", taken: "2024-05-09T20:10:00-07:00" },
    { source: "2.mp4", taken: "2024-05-10T03:30:00Z", isVideo: true },
    { source: "3.pdf", taken: "2024-05-09T20:50:00-07:00", pages: 12 },
    { source: "4.mp4", taken: "2024-12-25T10:45:00Z", isVideo: true },
    { source: "5.tif", taken: "2024-12-25T11:45:00", pages: 1 },
    { source: "6.PDF", taken: "2024-12-25T11:50:00", pages: 1 },
  ].map((result) => ({ ...result, width: 224 }));
  const options = { ...PHONE, locale: "en-GB" };
  const byDay = await open(t, galleryOf(results, { sort: "date" }), options);
  const times = ["20:10", "20:30", "20:50", "10:45 UTC", "11:45", "11:50"];
  assert.deepEqual(await texts(byDay, ".row small"), times);
  assert.deepEqual(await texts(byDay, "h2 small"), ["3", "3"]);
  assert.deepEqual(await texts(byDay, ".kind"), ["Video", "12 pages", "Video", "PDF"]);
  const [badge, pages] = await byDay.locator(".kind").all();
  assert.equal((await badge.boundingBox()).height, (await pages.boundingBox()).height);
  await byDay.getByText("2.mp4").click();
  assert.match(await byDay.locator(".legend small").textContent(), /9 May 2024, 20:30 UTC-07:00/);

  const byName = await open(t, galleryOf(results), options);
  assert.deepEqual(await overflowing(byName, ".row small"), []);
  for (const [index, text] of (await texts(byName, ".row small")).entries())
    assert.ok(text.endsWith(times[index]), text);
  const wide = await open(t, galleryOf([{ ...results[0], width: 600 }]), { locale: "en-GB" });
  assert.deepEqual(await texts(wide, ".row small"), ["9 May 2024, 20:10"]);
});

test("a long caption leaves the picture clear, and scrolls", async (t) => {
  const caption = "The harbour at dawn, from the old lighthouse. ".repeat(30);
  const dir = galleryOf([{ source: "a.jpg", width: 900, height: 2000, caption }]);
  const page = await open(t, dir, { width: 390 });
  await page.locator("a").click();
  for (const [width, height] of [
    [390, 800],
    [800, 390],
    [1280, 800],
  ]) {
    await page.setViewportSize({ width, height });
    await page.waitForFunction(() => {
      const [picture, legend] = ["img.pswp__img[srcset]", ".legend"].map((one) =>
        document.querySelector(one)?.getBoundingClientRect(),
      );
      return Math.abs(picture?.bottom - legend.top) < 1 && picture.height > innerHeight * 0.65;
    });
  }
  await page.locator(".legend p").hover();
  await page.mouse.wheel(0, 50);
  await page.waitForFunction(() => document.querySelector(".legend p").scrollTop > 0);
});

test("on a host that lets pictures be cached, a reload shows a retouched one", async (t) => {
  let files;
  const server = createServer(({ url }, response) => {
    const isPage = url === "/";
    response.setHeader("Content-Type", isPage ? "text/html" : "image/jpeg");
    response.setHeader("Cache-Control", "max-age=600");
    response.end(isPage ? files.page : files.picture);
  }).listen(0, "127.0.0.1");
  t.after(() => server.close().closeAllConnections());
  await once(server, "listening");
  const page = await openPage(t, browser);
  for (const colour of [
    [200, 40, 40],
    [40, 40, 200],
  ]) {
    const picture = await jpeg(600, 400, { colours: Array(4).fill(colour) });
    const hash = createHash("sha256").update(picture).digest("hex");
    const size = { width: 600, height: 400 };
    const outputs = [{ path: "a.jpg", format: "jpeg", ...size, bytes: 1, hash }];
    const isFirst = !files;
    files = { picture, page: galleryText([{ source: "a.jpg", ...size, outputs }]) };
    await (isFirst ? page.goto(`http://127.0.0.1:${server.address().port}/`) : page.reload());
    await loaded(page, "#grid img");
    assertColour((await look(await page.locator(".frame").screenshot())).at(0.5, 0.5), colour);
  }
});
