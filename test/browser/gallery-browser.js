// The one browser that the gallery's tests use: Chromium, or Firefox if TEST_BROWSER says so.
import { after } from "node:test";
import { launch, launchFirefox } from "../helpers/browser.js";

const isFirefox = process.env.TEST_BROWSER === "firefox";
export const browser = await (isFirefox ? launchFirefox() : launch());
after(() => browser.close());

/** Test options that skip a test in Firefox, where Playwright cannot do what the test needs. */
export const notInFirefox = (what) => ({
  skip: isFirefox && `Playwright has no ${what} in Firefox`,
});
