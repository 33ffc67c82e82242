// Runs the gallery's and the viewer's tests again, in Firefox.
import { test } from "node:test";
import { FIREFOX } from "../helpers/browser.js";

if (FIREFOX) {
  process.env.TEST_BROWSER = "firefox";
  await Promise.all([import("./gallery.test.js"), import("./viewer.test.js")]);
} else test("the gallery in Firefox", { skip: "Firefox is not on PATH" });
