import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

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
