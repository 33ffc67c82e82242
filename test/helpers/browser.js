import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:net";
import { delimiter, join } from "node:path";
import { test } from "node:test";
import { chromium, firefox } from "playwright-core";

/** The first of these programs that is on PATH. */
export const onPath = (...names) =>
  process.env.PATH.split(delimiter)
    .flatMap((dir) => names.map((name) => join(dir, name)))
    .find((path) => existsSync(path));

/** The browser that CHROMIUM names, or else the first on PATH. */
export function launch() {
  const executablePath =
    process.env.CHROMIUM ?? onPath("chromium", "chromium-browser", "google-chrome");
  if (!executablePath) throw new Error("install Chromium, or set CHROMIUM to its path");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** The path of Firefox, or undefined if it is not on PATH. */
export const FIREFOX = onPath("firefox-esr", "firefox");

/** Starts Firefox. It has no DNS, and its proxy hangs up at once, so it can reach only loopback. */
export async function launchFirefox() {
  const proxy = createServer((socket) => socket.destroy()).unref();
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  const firefoxUserPrefs = {
    "network.dns.disabled": true,
    "network.trr.mode": 5,
    "network.proxy.type": 1,
    "network.proxy.failover_direct": false,
    "network.proxy.allow_bypass": false,
    "network.proxy.http": "127.0.0.1",
    "network.proxy.http_port": proxy.address().port,
    "network.proxy.ssl": "127.0.0.1",
    "network.proxy.ssl_port": proxy.address().port,
    "network.captive-portal-service.enabled": false,
    "network.connectivity-service.enabled": false,
    "datareporting.policy.dataSubmissionEnabled": false,
  };
  return firefox.launch({ channel: "moz-firefox", executablePath: FIREFOX, firefoxUserPrefs });
}

/** A page that closes with the test, and fails it if a script threw. */
export async function openPage(t, browser, { width = 1280, ...options } = {}) {
  const page = await browser.newPage({ viewport: { width, height: 800 }, ...options });
  page.setDefaultTimeout(15_000);
  const errors = [];
  page.on("pageerror", (error) => errors.push(error));
  t.after(async () => {
    await page.close();
    assert.deepEqual(errors, []);
  });
  return page;
}

/** Waits until there are such images, and all have loaded. */
export const loaded = (page, selector) =>
  page.waitForFunction((all) => {
    const images = [...document.querySelectorAll(all)];
    return images.length > 0 && images.every((img) => img.complete && img.naturalWidth > 0);
  }, selector);

/** Declares a test for Chromium and one for Firefox. `body` gets the test's context and a browser. */
export function testInBoth(title, body) {
  for (const [name, start, skip] of [
    ["Chromium", launch, false],
    ["Firefox", launchFirefox, !FIREFOX && "Firefox is not on PATH"],
  ]) {
    test(`in ${name}, ${title}`, { skip }, async (t) => {
      const browser = await start();
      try {
        // As a subtest, its pages close before the browser does.
        await t.test(name, (inner) => body(inner, browser));
      } finally {
        await browser.close();
      }
    });
  }
}
