import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chmodSync, rmSync, symlinkSync } from "node:fs";
import { test } from "node:test";
import { all, folder, WITHOUT_PRIVILEGE } from "../../helpers/command.js";
import { jpeg } from "../../helpers/pictures.js";
import { needs } from "../../helpers/platform.js";

const A = await jpeg();
const inFolder = (names) =>
  folder(
    all(
      names.map((name) => `in/${name}`),
      A,
    ),
  );

test("clutter is left out unless asked for; globs match at any depth and in any case", async () => {
  const dir = inFolder([
    "a.jpg",
    "sub/B.JPG",
    "sub/c.png",
    "._a.jpg",
    "@eaDir/a.jpg",
    "__MACOSX/a.jpg",
    ".hidden/a.jpg",
    "node_modules/x/a.jpg",
  ]);
  const found = async (input, ...flags) =>
    Object.keys((await dir.run(input, "out", "--dry-run", ...flags)).outcomes).sort();
  assert.deepEqual(await found("in"), ["a.jpg", "sub/B.JPG", "sub/c.png"]);
  assert.deepEqual(await found("in", "--include", "*.jpg"), ["a.jpg", "sub/B.JPG"]);
  assert.deepEqual(await found("in", "--exclude", "sub"), ["a.jpg"]);
  assert.deepEqual(await found("in", "--include", ".hidden", "--include", "node_modules/**"), [
    ".hidden/a.jpg",
    "node_modules/x/a.jpg",
  ]);
  assert.deepEqual(await found("in/*.jpg"), ["a.jpg"]);
  assert.deepEqual(await found("in/**/*.{png,gif}"), ["sub/c.png"]);
});

test(
  "links are followed, loops once, and broken ones are reported",
  needs("symlinks"),
  async () => {
    const dir = folder(all(["in/a.jpg", "in/sub/b.jpg", "far/d.jpg"], A));
    const links = {
      "in/file.jpg": "../far/d.jpg",
      "in/folder": "../far",
      "in/sub/up": "..",
      "far/back": "../in",
      "in/broken.jpg": "nowhere",
      "in/self.jpg": "self.jpg",
    };
    for (const [path, target] of Object.entries(links)) symlinkSync(target, dir.path(path));
    assert.deepEqual((await dir.run("in", "out")).outcomes, {
      ...all(["a.jpg", "sub/b.jpg", "file.jpg", "folder/d.jpg"], "done"),
      ...all(["broken.jpg", "self.jpg"], "BROKEN_LINK"),
    });
  },
);

test("an empty file is reported", async () => {
  const { outcomes } = await folder({ "in/a.jpg": A, "in/empty.jpg": "" }).run("in", "out");
  assert.deepEqual(outcomes, { "a.jpg": "done", "empty.jpg": "EMPTY" });
});

test("a named pipe is reported, and not waited for", needs("fifos"), async () => {
  const dir = folder({ "in/a.jpg": A });
  execFileSync("mkfifo", [dir.path("in/pipe.jpg")]);
  assert.deepEqual((await dir.run("in", "out")).outcomes, {
    "a.jpg": "done",
    "pipe.jpg": "NOT_A_FILE",
  });
});

test("a file or folder that may not be read is reported", needs("permissions"), async () => {
  const dir = folder(all(["in/a.jpg", "in/locked/c.jpg", "in/private.jpg"], A));
  for (const path of ["in/locked", "in/private.jpg"]) chmodSync(dir.path(path), 0);
  const { outcomes } = await dir.start(["in", "out", "--json"], { via: WITHOUT_PRIVILEGE }).ended;
  chmodSync(dir.path("in/locked"), 0o700);
  assert.deepEqual(outcomes, { "a.jpg": "done", ...all(["locked", "private.jpg"], "UNREADABLE") });
});

test("thumbnails are never taken for sources", async () => {
  const dir = inFolder(["a.jpg", "sub/b.jpg"]);
  for (const _ of [1, 2]) assert.equal((await dir.run("in", "in/thumbs")).summary.total, 2);
  rmSync(dir.path("in/thumbs"), { recursive: true });
  for (const _ of [1, 2]) await dir.run("in", "in");
  rmSync(dir.path("in/.thumbs"), { recursive: true });
  assert.equal((await dir.run("in", "in")).code, 0);
  await dir.run("in", "in", "-s", "20,30", "--prune");
  assert.deepEqual(dir.list("in"), [
    "a.jpg",
    "a_thumb_20.jpg",
    "a_thumb_30.jpg",
    "sub/b.jpg",
    "sub/b_thumb_20.jpg",
    "sub/b_thumb_30.jpg",
  ]);
});
