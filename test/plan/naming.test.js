import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { test } from "node:test";
import { all, folder } from "../helpers/command.js";
import { jpeg } from "../helpers/pictures.js";

const A = await jpeg();
const inFolder = (names) =>
  folder(
    all(
      names.map((name) => `in/${name}`),
      A,
    ),
  );

test("sources that would share a name keep their extension, whichever of them is run", async () => {
  const dir = inFolder([
    "a.jpg",
    "a.png",
    "a.webp",
    "b.png",
    "IMG_1.HEIC",
    "IMG_1.JPG",
    "IMG_1.CR2",
  ]);
  await dir.run("in", "auto", "--include", "IMG*");
  assert.deepEqual(dir.list("auto"), [
    "IMG_1.CR2_thumb.jpg",
    "IMG_1.HEIC_thumb.jpg",
    "IMG_1_thumb.JPG",
  ]);
  await dir.run("in", "webp", "-f", "webp", "--exclude", "IMG*");
  assert.deepEqual(dir.list("webp"), [
    "a.jpg_thumb.webp",
    "a.png_thumb.webp",
    "a_thumb.webp",
    "b_thumb.webp",
  ]);
  await dir.run("in/a.png", "one", "-f", "webp");
  assert.deepEqual(dir.list("one"), ["a.png_thumb.webp"]);
});

test("templates are filled in, and one that collides is refused", async () => {
  const dir = inFolder(["x/a.jpg", "y/a.jpg"]);
  await dir.run(
    "in",
    "out",
    "-s",
    "60x,30",
    "--name",
    "{size}/{dir}/{name}-{srcext}-{width}x{height}.{hash}.{ext}",
    "--include",
    "x",
  );
  assert.match(
    dir.list("out").join(" "),
    /^30\/x\/a-jpg-30x20\.[0-9a-f]{10}\.jpg 60x\/x\/a-jpg-60x40\.[0-9a-f]{10}\.jpg$/,
  );
  const flat = await dir.thumbs("in", "flat", "--name", "{name}.{ext}");
  assert.match(flat.stderr, /x\/a\.jpg and y\/a\.jpg would both become a\.jpg/);
  const sizes = await dir.thumbs("in", "flat", "-s", "10,20", "--name", "{dir}/{name}.{ext}");
  assert.deepEqual([flat.code, sizes.code, existsSync(dir.path("flat"))], [2, 2, false]);
  const { files } = await dir.run(
    "in",
    "widths",
    "-s",
    "60x,400x,800x",
    "--name",
    "{dir}/{name}-{width}.{ext}",
  );
  assert.deepEqual(
    files[0].outputs.map(({ width }) => width),
    [60, 120],
  );
  assert.equal(
    (await dir.run("in", "widths", "-s", "60x,400x,800x", "--name", "{dir}/{name}-{width}.{ext}"))
      .summary.fresh,
    2,
  );
});
