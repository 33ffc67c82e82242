import assert from "node:assert/strict";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import sharp from "sharp";
import { fixture, folder, ROOT } from "../helpers/command.js";
import { jpeg } from "../helpers/pictures.js";

const [RECIPE, AVATARS] = readFileSync(join(ROOT, "docs/web-builds.md"), "utf8")
  .match(/(?<=^thumbs ).*/gm)
  .filter((line) => line.startsWith("art "))
  .map((line) => line.trim().replaceAll("'", "").split(" "));
const ART = {
  "art/photo.jpg": await jpeg(900, 600),
  "art/logo.png": fixture("imgs/cut-out.png"),
  "art/logo.svg": fixture("imgs/hills.svg"),
  "art/day.gif": fixture("imgs/day.gif"),
};
const imagesIn = (dir, output = "public/img") =>
  JSON.parse(dir.read(`${output}/manifest.json`)).images;

async function build(dir) {
  const { code, stderr, summary } = await dir.run(...RECIPE);
  assert.equal(code, 0, stderr);
  return summary;
}

/** Asserts that the output folder holds the manifest and the files that it lists, and no others. */
function assertTidy(dir) {
  const listed = Object.values(imagesIn(dir)).flatMap(({ outputs }) =>
    outputs.map(({ path }) => path),
  );
  assert.deepEqual(dir.list("public/img"), [...new Set([...listed, "manifest.json"])].sort());
}

function copyOf(dir, ...paths) {
  const copy = folder();
  for (const path of paths) cpSync(dir.path(path), copy.path(path), { recursive: true });
  return copy;
}

const first = folder(ART);
await build(first);

test("the web recipe keeps transparency, animation and SVG, and writes no file twice", async () => {
  const images = imagesIn(first);
  const filesOf = (source) =>
    images[source].outputs.map(({ path }) => first.read(`public/img/${path}`));
  for (const file of filesOf("logo.png")) assert.equal((await sharp(file).stats()).isOpaque, false);
  for (const file of filesOf("day.gif")) assert.ok((await sharp(file).metadata()).pages > 1);
  assert.deepEqual(filesOf("logo.svg"), [ART["art/logo.svg"]]);
  const hashes = Object.values(first.tree("public/img"));
  assert.equal(new Set(hashes).size, hashes.length);
  assertTidy(first);
});

test("the web recipe works in a teammate's clone of committed outputs", async () => {
  const same = copyOf(first, "art", "public");
  await build(same);
  assert.deepEqual(same.tree("public"), first.tree("public"));
  same.write("art/photo.jpg", await jpeg(900, 500));
  await build(same);
  assertTidy(same);

  const editedAtOnce = copyOf(first, "art", "public");
  editedAtOnce.write("art/photo.jpg", await jpeg(900, 500));
  await build(editedAtOnce);
  assert.deepEqual(imagesIn(editedAtOnce), imagesIn(same));
});

test("the web recipe redoes only a changed picture when CI restores its cache", async () => {
  const checkout = copyOf(first, "art", "public", ".cache");
  checkout.write("art/photo.jpg", await jpeg(900, 500));
  const { done, fresh } = await build(checkout);
  assert.deepEqual([done, fresh], [1, 3]);
  assertTidy(checkout);
});

test("the documented command for avatars gives 1x and 2x", async () => {
  const dir = folder({ "art/photo.jpg": ART["art/photo.jpg"] });
  await dir.run(...AVATARS);
  const { srcset } = imagesIn(dir, "avatars")["photo.jpg"];
  assert.deepEqual(srcset, { jpeg: "photo_thumb.jpg 1x, photo_thumb@2x.jpg 2x" });
});
