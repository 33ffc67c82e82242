import assert from "node:assert/strict";
import { appendFileSync, rmSync, statSync } from "node:fs";
import { test } from "node:test";
import { thumbHashToAverageRGBA } from "thumbhash";
import { folder } from "../helpers/command.js";
import { assertColour, jpeg } from "../helpers/pictures.js";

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

test("a gallery lists exactly the sources of its run", async () => {
  const dir = folder({ "in/a.jpg": A, "in/trip/b.jpg": A });
  const shownWith = async (...flags) => {
    await dir.run("in", "out", "--gallery", ...flags);
    return [...new Set(`${dir.read("out/index.html")}`.match(/[\w/]+_thumb\.jpg/g))];
  };
  assert.deepEqual(await shownWith(), ["a_thumb.jpg", "trip/b_thumb.jpg"]);
  assert.deepEqual(await shownWith("--include", "trip"), ["trip/b_thumb.jpg"]);
});
