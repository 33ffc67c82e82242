import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { realpathSync } from "node:fs";
import { test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { loaded, openPage } from "../helpers/browser.js";
import { all, folder } from "../helpers/command.js";
import { FFMPEG, needsFfmpeg } from "../helpers/ffmpeg.js";
import { assertColour, jpeg, look } from "../helpers/pictures.js";
import { browser, notInFirefox } from "./gallery-browser.js";

const [RED, BLUE] = [
  [200, 40, 40],
  [40, 40, 200],
];
const flat = (colour) => jpeg(900, 600, { colours: Array(4).fill(colour) });
const ODD = "3 #?%&+é.jpg";
const dir = folder({
  ...all(
    Array.from({ length: 40 }, (_, index) => `in/trip/${index + 4}.jpg`),
    await jpeg(300, 200),
  ),
  "in/trip/1.jpg": await flat(RED),
  "in/trip/2.jpg": await flat(BLUE),
  [`in/trip/${ODD}`]: await flat(RED),
});
await dir.run("in", "out", "-s", "256,900", "--gallery", "--placeholder");
const GALLERY = pathToFileURL(dir.path("out/index.html")).href;
const SHOWN = '.pswp__item[aria-hidden="false"] .pswp__img:not(.pswp__img--placeholder)';

async function open(t, options) {
  const page = await openPage(t, browser, { offline: true, ...options });
  await page.goto(GALLERY);
  return page;
}

const tile = (page, name) => page.locator(`a[title="trip/${name}"]`);
const shows = (page, name) => page.locator(".legend b").getByText(name, { exact: true }).waitFor();

async function closedOn(page, name) {
  await page.locator(".pswp").waitFor({ state: "detached" });
  await page.waitForFunction((url) => location.href === url, GALLERY);
  // A browser restores its own scroll position a moment after the address has changed.
  await page.waitForFunction(() => history.scrollRestoration === "auto");
  assert.equal(await page.evaluate(() => document.activeElement.title), `trip/${name}`);
  const { y, height } = await tile(page, name).boundingBox();
  assert.ok(y >= 50 && y + height <= 800, `the tile is at ${y}`);
}

test("by mouse: arrows, a counter, the folder, and a page that stays still behind", async (t) => {
  const page = await open(t);
  await tile(page, "1.jpg").click();
  await page.getByTitle("Next").click();
  await shows(page, "2.jpg");
  await loaded(page, SHOWN);
  assertColour((await look(await page.screenshot())).at(0.5, 0.5), BLUE);
  assert.equal(await page.locator(".pswp__counter").textContent(), "2 / 43");
  assert.equal(await page.locator(".legend bdi").first().textContent(), "trip");

  await page.mouse.wheel(0, 900);
  await page.keyboard.press("End");
  await page.getByTitle("Previous").click();
  await shows(page, "1.jpg");
  assert.equal(await page.evaluate(() => scrollY), 0);
  await page.getByTitle("Close").click();
  await closedOn(page, "1.jpg");
});

test("by keyboard: Escape and Back both return to the picture that was shown last", async (t) => {
  for (const close of [
    (page) => page.keyboard.press("Escape"),
    (page) => page.evaluate(() => history.back()),
  ]) {
    const page = await open(t, { width: 500 });
    for (const key of ["ArrowRight", "Enter", ...Array(19).fill("ArrowRight")])
      await page.keyboard.press(key);
    await shows(page, "20.jpg");
    await close(page);
    await closedOn(page, "20.jpg");
    await page.evaluate(() => history.forward());
    await shows(page, "20.jpg");
  }
});

test(
  "by touch: a tap does not close it, a swipe moves on, and a pinch zooms",
  notInFirefox("touch screen"),
  async (t) => {
    const page = await open(t, { width: 390, hasTouch: true, isMobile: true });
    const device = await page.context().newCDPSession(page);
    /** Each finger goes from one x to another, along the middle of the screen. */
    async function drag(...fingers) {
      for (let step = 0; step <= 8; step++) {
        await device.send("Input.dispatchTouchEvent", {
          type: step === 0 ? "touchStart" : "touchMove",
          touchPoints: fingers.map(([from, to], id) => ({
            id,
            x: from + ((to - from) * step) / 8,
            y: 380,
          })),
        });
        await page.evaluate(() => new Promise(requestAnimationFrame));
      }
      await device.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
    }

    await tile(page, "1.jpg").tap();
    for (const controls of [":not(.pswp--ui-visible)", ".pswp--ui-visible"]) {
      await page.touchscreen.tap(195, 380);
      await page.locator(`.pswp${controls}`).waitFor();
    }
    await page.getByTitle("Next").tap();
    await shows(page, "2.jpg");
    await drag([385, 5]);
    await shows(page, ODD);
    await page.waitForFunction(
      (shown) => document.querySelector(shown)?.getBoundingClientRect().x === 0,
      SHOWN,
    );
    await drag([160, 110], [230, 280]);
    assert.ok((await page.locator(SHOWN).boundingBox()).width > 600);
    await page.goBack();
    await closedOn(page, ODD);
  },
);

test("each picture has a link of its own, and closing it stays in the gallery", async (t) => {
  const first = await open(t);
  await tile(first, ODD).click();
  const link = first.url();
  assert.equal(await tile(first, ODD).evaluate(({ href }) => href), link);
  const page = await openPage(t, browser);
  await page.goto(link);
  await shows(page, ODD);
  await page.keyboard.press("Escape");
  await closedOn(page, ODD);
});

test("on a slow connection, a picture's colour stands in and never the one before", async (t) => {
  const page = await openPage(t, browser);
  await page.route(/\/2_thumb/, () => {});
  await page.goto(GALLERY, { waitUntil: "domcontentloaded" });
  const waiting = await tile(page, "2.jpg").locator(".frame").screenshot();
  assertColour((await look(waiting)).at(0.5, 0.5), BLUE, 10);
  await tile(page, "1.jpg").click();
  await loaded(page, SHOWN);
  await page.keyboard.press("ArrowRight");
  await shows(page, "2.jpg");
  assertColour((await look(await page.screenshot())).at(0.5, 0.5), BLUE, 10);
});

test(
  "a double click opens a picture once, whatever its second click lands on",
  notInFirefox("click count"),
  async (t) => {
    const page = await open(t);
    // The picture, the space beside it, and the arrows.
    for (const [x, y] of [
      [600, 360],
      [160, 160],
      [1230, 360],
      [50, 360],
    ]) {
      const title = await page.evaluate(
        (point) => document.elementFromPoint(...point).closest("a").title,
        [x, y],
      );
      await page.mouse.dblclick(x, y);
      assert.equal(`trip/${await page.locator(".legend b").textContent()}`, title);
      assert.equal(await page.locator(".pswp--zoomed-in").count(), 0);
      await page.mouse.dblclick(150, 150);
      await closedOn(page, title.slice("trip/".length));
      await page.evaluate(() => scrollTo(0, 0));
    }
  },
);

test("a double tap opens a picture with its controls", async (t) => {
  const page = await open(t, { width: 390, hasTouch: true, isMobile: true });
  // The second tap is sent from the page, so that a busy machine cannot delay it.
  await page.evaluate(() => {
    addEventListener("click", ({ clientX, clientY }) => {
      const target = document.querySelector(".pswp__item[aria-hidden=false]");
      for (const type of ["pointerdown", "pointerup"]) {
        const event = new PointerEvent(type, {
          bubbles: true,
          pointerType: "touch",
          clientX,
          clientY,
        });
        target.dispatchEvent(
          Object.defineProperty(event, "timeStamp", { value: window.event.timeStamp + 200 }),
        );
      }
      // PhotoSwipe acts on a tap after 300 ms, and timers fire in order.
      window.settled = new Promise((resolve) => setTimeout(resolve, 400));
    });
  });
  await tile(page, "1.jpg").click();
  await page.evaluate(() => window.settled);
  assert.equal(await page.locator(".pswp--ui-visible").count(), 1);
});

test(
  "with --originals, a clip plays from disk, and each picture links to its source",
  needsFfmpeg,
  async (t) => {
    const dir = folder({ [`my photos/${ODD}`]: await flat(RED), "blue.jpg": await flat(BLUE) });
    for (const [name, codec] of [
      ["1 #.webm", "libvpx"],
      ["2.wmv", "wmv2"],
    ]) {
      const flags = `-v error -loop 1 -r 5 -t 20 -i blue.jpg -s 300x200 -c:v ${codec}`.split(" ");
      execFileSync(FFMPEG, [...flags, `my photos/${name}`], { cwd: dir.root });
    }
    await dir.run("my photos", "site/out", "--video", "--gallery", "--originals");
    const page = await openPage(t, browser);
    await page.goto(pathToFileURL(dir.path("site/out/index.html")).href);
    await page.locator("#grid a").first().click();
    await page.waitForFunction(() => document.querySelector("video")?.currentTime > 0);
    assert.ok(await page.locator("video").isVisible());
    const video = await page.locator("video").elementHandle();

    // No browser plays Windows Media, so its poster stays.
    for (const name of ["2.wmv", ODD]) {
      await page.keyboard.press("ArrowRight");
      await shows(page, name);
      await page.locator(SHOWN).waitFor();
      const href = await page.getByText("Open the original").evaluate((link) => link.href);
      assert.equal(fileURLToPath(href), realpathSync(dir.path("my photos", name)));
    }
    assert.equal(await video.evaluate((one) => one.paused && !one.isConnected), true);
  },
);

test("a click zooms, and one too many on Next leaves the last picture open", async (t) => {
  const page = await open(t, { width: 700 });
  await tile(page, "1.jpg").click();
  await page.locator(SHOWN).click();
  await page.locator(".pswp--zoomed-in").waitFor();
  await page.goto(`${GALLERY}#trip/42.jpg`);
  await shows(page, "42.jpg");
  const { x, y } = await page.getByTitle("Next").boundingBox();
  for (let click = 0; click < 3; click++) await page.mouse.click(x + 30, y + 50);
  assert.equal(await page.locator(".pswp__counter").textContent(), "43 / 43");
});

test("the viewer copies a picture's link, or offers it where there is no clipboard", async (t) => {
  const page = await open(t, { permissions: ["clipboard-read", "clipboard-write"] });
  await tile(page, ODD).click();
  await page.getByRole("button", { name: "Copy link" }).click();
  await page.getByRole("button", { name: "Copied" }).waitFor();
  const link = await tile(page, ODD).evaluate(({ href }) => href);
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), link);

  await page.keyboard.press("ArrowRight");
  await page.evaluate(() => delete Navigator.prototype.clipboard);
  const offered = page.waitForEvent("dialog").then(async (dialog) => {
    await dialog.dismiss();
    return dialog.defaultValue();
  });
  await page.getByRole("button", { name: "Copy link" }).click();
  assert.equal(await offered, `${GALLERY}#trip/4.jpg`);
});

test("a link to a picture that has gone says so, until another is viewed", async (t) => {
  const page = await openPage(t, browser);
  await page.goto(`${GALLERY}#trip/<b>gone.jpg`);
  const notice = page.locator("#notice");
  assert.equal(await notice.innerText(), "“trip/<b>gone.jpg” is not in this gallery.");
  await tile(page, "43.jpg").click();
  await page.keyboard.press("Escape");
  await closedOn(page, "43.jpg");
  assert.ok(await notice.isHidden());
});
