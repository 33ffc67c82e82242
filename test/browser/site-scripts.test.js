// A rewritten page must behave as it did, whatever its scripts do to its pictures.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { cpSync } from "node:fs";
import sharp from "sharp";
import { loaded, openPage, testInBoth } from "../helpers/browser.js";
import { folder } from "../helpers/command.js";
import { serve } from "../helpers/layouts.js";
import { jpeg } from "../helpers/pictures.js";

const SWAPS = `const one = (id) => document.getElementById(id);
one("early").src = "b.jpg";
document.querySelector("button").onclick = () => {
  one("property").src = "b.jpg";
  Object.entries({ src: "b.jpg" }).forEach((pair) => one("attribute").setAttribute(...pair));
  one("same").src = one("same").src;
  Object.assign(one("both"), { src: "b.jpg?2", srcset: "b.jpg 1x" });
  const clone = Object.assign(one("same").cloneNode(), { id: "clone", src: "b.jpg" });
  const wrapper = document.createElement("p");
  wrapper.append(clone);
  document.body.append(wrapper);
};`;
const CSS = ".sprite { height: 50px; background: url(a.jpg) -20px -30px }";
const integrity = `sha384-${createHash("sha384").update(CSS).digest("base64")}`;
const images = ["early", "property", "attribute", "same", "both", "untouched"];
const exif = {
  IFD0: { XResolution: "144/1", YResolution: "144/1", ResolutionUnit: "2" },
};

/** sharp writes the true pixel size into EXIF, so the size of half that is patched in afterwards. */
async function denseJpeg() {
  const bytes = await sharp(await jpeg(600, 400, { texture: 10 }))
    .withExif(exif)
    .withMetadata({ density: 144 })
    .jpeg({ quality: 95 })
    .toBuffer();
  for (const [tag, pixels] of [
    ["02a00400", 300],
    ["03a00400", 200],
  ])
    bytes.writeUInt32LE(pixels, bytes.indexOf(tag, 0, "hex") + 8);
  return bytes;
}

const dir = folder({
  "plain/a.jpg": await jpeg(600, 400, { texture: 10 }),
  "plain/b.jpg": await jpeg(300, 300, { texture: 10 }),
  "plain/dense.jpg": await denseJpeg(),
  "plain/swaps.js": SWAPS,
  "plain/index.html": `<!doctype html><title>Swaps</title><button>Swap</button>
${images.map((id) => `<img id="${id}" src="a.jpg">`).join("")}<script src="swaps.js"></script>`,
  "plain/look.css": CSS,
  "plain/others.html": `<!doctype html><link rel="stylesheet" href="look.css" integrity="${integrity}">
<div class="sprite"></div><img src="dense.jpg"><p style="height: 9000px"></p>
<img src="b.jpg" width="300" height="300" hidden onload="this.hidden = false">`,
});
cpSync(dir.path("plain"), dir.path("formats"), { recursive: true });
// The new files are narrower than the originals, so a scale that outlived its srcset would show.
await dir.run("html", "plain", "-s", "450x");
await dir.run("html", "formats", "-f", "webp,jpeg", "-s", "450x", "--sizes", "100vw");

const shownIn = (page) =>
  page.evaluate(() =>
    [...document.images].map(({ id, currentSrc, width }) =>
      [id, currentSrc.replace(/.*\/|-\w{10}/g, ""), width].join(" ").trim(),
    ),
  );

testInBoth(
  "a script that sets src changes the picture, and nothing else changes",
  async (t, browser) => {
    const strict = await serve(t, dir.root, { "content-security-policy": "default-src 'self'" });
    const page = await openPage(t, browser);
    for (const site of ["plain", "formats"]) {
      await page.goto(`${strict.origin}/${site}/index.html`);
      await page.click("button");
      await page.waitForFunction(
        () =>
          [...document.images].filter((img) => img.complete && img.currentSrc.endsWith("b.jpg"))
            .length === 5,
      );
      assert.deepEqual(await shownIn(page), [
        "early b.jpg 300",
        "property b.jpg 300",
        "attribute b.jpg 300",
        "same a-jpg-450.webp 600",
        "both b.jpg 300",
        "untouched a-jpg-450.webp 600",
        "clone b.jpg 300",
      ]);
    }

    const { origin, requests } = await serve(t, dir.root);
    await page.goto(`${origin}/plain/others.html`);
    await loaded(page, "img:not([hidden])");
    assert.deepEqual(await shownIn(page), ["dense.jpg 300", "b-jpg-300.webp 300"]);
    assert.equal(await page.locator("img[hidden]").count(), 0);
    const background = await page.evaluate(
      () => getComputedStyle(document.querySelector(".sprite")).backgroundImage,
    );
    assert.match(background, /a-jpg-600-\w{10}\.webp/);
    assert.ok(!requests.includes("/plain/a.jpg"));
  },
);
