import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

/** The browser that CHROMIUM names, or else the first on PATH. */
export function launch() {
  const onPath = process.env.PATH.split(delimiter).flatMap((dir) =>
    ["chromium", "chromium-browser", "google-chrome"].map((name) => join(dir, name)),
  );
  const executablePath = process.env.CHROMIUM ?? onPath.find((path) => existsSync(path));
  if (!executablePath) throw new Error("install Chromium, or set CHROMIUM to its path");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}
