import assert from "node:assert/strict";
import { appendFileSync, existsSync, renameSync, rmSync, statSync } from "node:fs";
import { test } from "node:test";
import { pictureHtml, thumbs } from "batch-thumbs";
import { thumbHashToAverageRGBA } from "thumbhash";
import { all, folder, until } from "../helpers/command.js";
import { assertCard, assertColour, jpeg } from "../helpers/pictures.js";

const A = await jpeg(600, 400);
const SET = ["-s", "400x,800x,1600x", "-f", "jpeg,webp", "--manifest"];
const manifestOf = (dir) => JSON.parse(dir.read("out/manifest.json"));

test("the manifest is sorted, encoded, free of repeats, and the same on a rerun", async () => {
  const teal = [24, 136, 136];
  const dir = folder({
    "in/z.jpg": A,
    "in/a b/c,d#1.jpg": await jpeg(600, 400, { colours: Array(4).fill(teal) }),
    "in/bad.jpg": "x",
  });
  const flags = ["in", "out", ...SET, "--placeholder", "--base-url", "/my img"];
  await dir.run(...flags);
  const { version, images } = manifestOf(dir);
  assert.deepEqual([version, Object.keys(images)], [1, ["a b/c,d#1.jpg", "z.jpg"]]);
  const { width, height, outputs, srcset, placeholder } = images["a b/c,d#1.jpg"];
  assert.deepEqual([width, height, outputs.length, placeholder.colour], [600, 400, 6, "#188888"]);
  assert.equal(
    srcset.webp,
    "/my%20img/a%20b/c%2Cd%231_thumb_400x.webp 400w, /my%20img/a%20b/c%2Cd%231_thumb_800x.webp 600w",
  );
  const { r, g, b } = thumbHashToAverageRGBA(Buffer.from(placeholder.thumbhash, "base64"));
  assertColour([r * 255, g * 255, b * 255], teal);

  const { mtimeMs } = statSync(dir.path("out/manifest.json"));
  await dir.run(...flags);
  rmSync(dir.path("out/.thumbs"), { recursive: true });
  await dir.run(...flags);
  assert.equal(statSync(dir.path("out/manifest.json")).mtimeMs, mtimeMs);
});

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

test("neither the manifest nor the gallery replaces a file that thumbs did not make", async () => {
  for (const [flag, name] of [
    ["--manifest", "out/manifest.json"],
    ["--gallery", "out/index.html"],
  ]) {
    const dir = folder({ "in/a.jpg": A, [name]: "mine" });
    assert.deepEqual(
      [(await dir.run("in", "out", flag)).code, `${dir.read(name)}`, dir.list("out").length],
      [2, "mine", 1],
    );
    await dir.run("in", "out", flag, "--force");
    dir.write("in/b.jpg", A);
    await dir.run("in", "out", flag);
    assert.match(`${dir.read(name)}`, /b_thumb\.jpg/);
    appendFileSync(dir.path(name), " ");
    assert.match((await dir.run("in", "out", flag)).stderr, /has been edited.*; --force/);
  }
});

test("a rerun over some of the sources leaves the gallery whole", async () => {
  const dir = folder({ "in/a.jpg": A, "in/trip/b.jpg": A });
  await dir.run("in", "out", "--gallery");
  const whole = `${dir.read("out/index.html")}`;
  assert.match(whole, /"a_thumb\.jpg"/);
  await dir.run("in", "out", "--gallery", "--include", "trip");
  assert.ok(`${dir.read("out/index.html")}` === whole);
});

test("the library rejects a bad option with a code", async () => {
  await assert.rejects(thumbs({ input: ".", output: "x", maxPixel: 1 }), {
    name: "ThumbsError",
    code: "BAD_OPTION",
    message: /did you mean maxPixels/,
  });
});

test("--watch follows additions, changes, renames and removals, and waits for a copy", async () => {
  const dir = folder({ "in/a.jpg": A });
  const run = dir.start(["in", "out", "--watch", "--prune", "--manifest", "--json"]);
  const listed = (...names) =>
    until(
      () =>
        existsSync(dir.path("out/manifest.json")) &&
        `${Object.keys(manifestOf(dir).images)}` === `${names}`,
      names,
    );
  await listed("a.jpg");

  dir.write("in/copying.jpg", A.subarray(0, 2000));
  dir.write("in/new/b.jpg", A);
  await listed("a.jpg", "new/b.jpg");
  appendFileSync(dir.path("in/copying.jpg"), A.subarray(2000));
  await listed("a.jpg", "copying.jpg", "new/b.jpg");

  dir.write("in/a.jpg", await jpeg(100, 100));
  await until(() => manifestOf(dir).images["a.jpg"].width === 100);
  await assertCard(dir.path("out/a_thumb.jpg"), "100x100");
  renameSync(dir.path("in/new"), dir.path("in/old"));
  rmSync(dir.path("in/copying.jpg"));
  await listed("a.jpg", "old/b.jpg");
  assert.deepEqual(dir.list("out"), ["a_thumb.jpg", "manifest.json", "old/b_thumb.jpg"]);
  assert.deepEqual(run.outcomes, all(["a.jpg", "new/b.jpg", "copying.jpg", "old/b.jpg"], "done"));
  assert.deepEqual(
    run.files.filter(({ status }) => status !== "done"),
    [],
  );

  dir.write("in/broken.jpg", "never an image");
  await until(() => run.outcomes["broken.jpg"] === "NOT_AN_IMAGE");
  run.child.kill("SIGTERM");
  assert.equal((await run.ended).code, 143);
});
