import assert from "node:assert/strict";
import { test } from "node:test";
import { pictureHtml, thumbs } from "batch-thumbs";
import { folder } from "../helpers/command.js";
import { jpeg } from "../helpers/pictures.js";

const A = await jpeg(600, 400);
const manifestOf = (dir) => JSON.parse(dir.read("out/manifest.json"));

test("pictureHtml gives escaped markup with a size", async () => {
  const dir = folder({ "in/a.jpg": A });
  await thumbs({
    input: dir.path("in"),
    output: dir.path("out"),
    size: ["300x", "600x"],
    format: ["jpeg", "webp"],
    manifest: true,
  });
  assert.equal(
    pictureHtml(manifestOf(dir).images["a.jpg"], { alt: '"><b>&', sizes: "50vw" }),
    '<picture><source type="image/webp" srcset="a_thumb_300x.webp 300w, a_thumb_600x.webp 600w" sizes="50vw">' +
      '<img src="a_thumb_600x.jpg" srcset="a_thumb_300x.jpg 300w, a_thumb_600x.jpg 600w" sizes="50vw" width="600" height="400" ' +
      'alt="&quot;&gt;&lt;b&gt;&amp;" loading="lazy" decoding="async"></picture>',
  );
});

test("pictureHtml takes a library result, and passes other attributes on", async () => {
  const dir = folder({ "in/a b.jpg": A, "in/bad.jpg": "x" });
  const { results } = await thumbs({ input: dir.path("in"), output: dir.path("out"), size: 300 });
  const [good, bad] = results.sort((a, b) => a.source.localeCompare(b.source));
  const attributes = { id: "hero", fetchpriority: "high", hidden: true, ismap: false };
  assert.equal(
    pictureHtml(good, { alt: "", baseUrl: "/img", width: 150, style: 'a:"b"', ...attributes }),
    '<picture><img src="/img/a%20b_thumb.jpg" srcset="/img/a%20b_thumb.jpg 300w" sizes="(max-width: 150px) 100vw, 150px" ' +
      'width="150" height="100" alt="" style="a:&quot;b&quot;" id="hero" fetchpriority="high" hidden loading="eager" decoding="async"></picture>',
  );
  assert.throws(() => pictureHtml(good, { alt: "", "a><b": 1 }), /attribute's name/);
  assert.throws(() => pictureHtml(bad, { alt: "" }), /bad\.jpg has no outputs: not an image/);
});
