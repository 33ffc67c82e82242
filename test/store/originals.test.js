import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { closeSync, mkdirSync, openSync, symlinkSync } from "node:fs";
import { test } from "node:test";
import { BIN, folder } from "../helpers/command.js";
import { jpeg, png } from "../helpers/pictures.js";
import { needs } from "../helpers/platform.js";

const A = await jpeg(600, 400);
const IN_PLACE = ["--force", "-s", 20, "--name", "{dir}/{name}.{ext}"];

test("no source is written to, even with --force", async () => {
  const dir = folder({
    "in/sub/a.jpg": A,
    "pair/a.jpg": A,
    "pair/a_thumb.jpg": await jpeg(90, 90),
    "mixed/a.png": await png(),
    "mixed/a.jpg": A,
  });
  const originals = () => ["in", "pair", "mixed"].map(dir.tree);
  const before = originals();
  assert.equal((await dir.run("in", "in", ...IN_PLACE)).code, 2);
  assert.equal((await dir.run("mixed", "mixed", ...IN_PLACE, "-f", "jpeg")).code, 2);
  assert.deepEqual((await dir.run("pair", "pair", "--force")).outcomes, {
    "a.jpg": "UNSAFE_OUTPUT",
  });
  // This is the input itself where the disk ignores letter case.
  await dir.run("in", "IN", ...IN_PLACE);
  assert.deepEqual(originals(), before);
});

test("no source is written to through a link", needs("symlinks"), async () => {
  const dir = folder({ "in/sub/a.jpg": A, "kept/a.jpg": await jpeg(90, 90) });
  mkdirSync(dir.path("out"));
  symlinkSync("../in/sub", dir.path("out/sub"));
  mkdirSync(dir.path("links"));
  symlinkSync("../kept/a.jpg", dir.path("links/a.jpg"));
  const originals = () => ["in", "kept"].map(dir.tree);
  const before = originals();
  assert.equal((await dir.run("links", "kept", ...IN_PLACE)).code, 2);
  assert.deepEqual((await dir.run("in", "out", ...IN_PLACE)).outcomes, {
    "sub/a.jpg": "UNSAFE_OUTPUT",
  });
  assert.deepEqual(originals(), before);
});

test("--force replaces no original, in any form, and is not recommended for one", async () => {
  const [big, bigPng] = [await jpeg(1800, 1200), await png(1800, 1200)];
  const files = {
    "a.jpg": A,
    "b.jpg": big,
    "c.png": bigPng,
    "small/b.jpg": A,
    "photos/b.jpg": big,
  };
  const dir = folder(files);
  const before = dir.tree(".");
  const lines = [
    "a.jpg b.jpg",
    "a.jpg b.jpg --force",
    "a.jpg c.png --force",
    "a.jpg a.jpg --force",
    "small photos --name {name}.{ext} --force",
    "a.jpg b.jpg c.png --force",
    "photos photos --name {dir}/{name}.{ext} --force",
  ];
  const runs = await Promise.all(lines.map((line) => dir.thumbs(...line.split(" "))));
  assert.deepEqual(
    runs.map(({ code }) => code),
    [1, 1, 1, 1, 1, 2, 2],
  );
  for (const { stderr } of runs) assert.doesNotMatch(stderr, /--force|add \{dir\}/);
  assert.match(runs[6].stderr, /sources are never replaced/);
  const stdio = [openSync(dir.path("a.jpg")), "pipe", "pipe"];
  const piped = spawnSync(process.execPath, [BIN, "-", "a.jpg", "--force"], {
    cwd: dir.root,
    stdio,
  });
  closeSync(stdio[0]);
  assert.match(`${piped.stderr}`, /a\.jpg is a source/);
  const after = Object.entries(dir.tree(".")).filter(([path]) => !path.includes(".thumbs"));
  assert.deepEqual(Object.fromEntries(after), before);
});

test("--force keeps a picture whose size cannot be read, and replaces what is no picture", async () => {
  const dir = folder({ "a.jpg": A, "cut.jpg": A.subarray(0, 100), "text.jpg": "notes" });
  const codes = [];
  for (const name of ["cut.jpg", "text.jpg"])
    codes.push((await dir.run("a.jpg", name, "--force")).outcomes["a.jpg"]);
  assert.deepEqual([codes, dir.read("cut.jpg").length], [["UNSAFE_OUTPUT", "done"], 100]);
});
