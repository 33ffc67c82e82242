// One folder by two ways, and a disk that ignores letter case.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readdirSync, renameSync } from "node:fs";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { folder } from "../helpers/command.js";
import { canMountTwice, exfatDisk, withSecondMount } from "../helpers/disks.js";
import { jpeg } from "../helpers/pictures.js";

const A = await jpeg(600, 400);
const disk = exfatDisk();
const ON_EXFAT = { skip: !disk && "no exFAT image can be mounted" };
const IN_PLACE = ["--name", "{name}.{ext}", "--force"];

test("a folder that is mounted twice is one folder", {
  skip: !canMountTwice && "there are no bind mounts",
}, async () => {
  const dir = folder({ "in/a.jpg": A, "in/sub/b.jpg": A, "alias/unseen": "" });
  const via = withSecondMount(dir.path("in"), dir.path("alias"));
  const run = (...args) => dir.start(args, { via }).ended;
  for (const args of [
    ["in", "alias"],
    ["in/a.jpg", "alias"],
    ["in/sub", "alias/sub"],
  ])
    assert.match((await run(...args, ...IN_PLACE)).stderr, /sources are never replaced/);
  assert.match((await run("in/a.jpg", "alias/a.jpg", "--force")).stderr, /is a source/);
  for (const _ of [1, 2]) assert.match((await run("in", "alias/thumbs")).stderr, /^2 images/);
  assert.deepEqual([dir.read("in/a.jpg"), dir.read("in/sub/b.jpg")], [A, A]);
});

test("DCIM and dcim are one folder", ON_EXFAT, async () => {
  const dir = folder({ "DCIM/IMG.jpg": A }, disk);
  assert.match(
    (await dir.thumbs("DCIM", "dcim", ...IN_PLACE)).stderr,
    /sources are never replaced/,
  );
  assert.match((await dir.thumbs("DCIM/IMG.jpg", "dcim/img.JPG", "--force")).stderr, /is a source/);
  assert.deepEqual(dir.read("DCIM/IMG.jpg"), A);
});

test(
  "a folder that is renamed in letter case alone keeps its outputs, in its new spelling",
  ON_EXFAT,
  async () => {
    const dir = folder({ "in/trip/a.jpg": A }, disk);
    await dir.run("in", "out");
    for (const [from, to, size] of [
      ["trip", "Trip", 50],
      ["Trip", "trip", 50],
      ["trip", "TRIP", 60],
    ]) {
      renameSync(dir.path("in", from), dir.path("in", to));
      const { code, summary } = await dir.run("in", "out", "-s", size, "--manifest", "--prune");
      assert.deepEqual([code, summary.pruned], [0, []]);
      assert.deepEqual(
        readdirSync(dir.path("out")).sort(),
        [".thumbs", "manifest.json", to].sort(),
      );
      assert.match(`${dir.read("out/manifest.json")}`, new RegExp(`"${to}/a_thumb.jpg"`));
    }
  },
);

test("a name that the disk forbids fails with the cause", ON_EXFAT, async () => {
  const dir = folder({ "in/a:b.jpg": A, "in/what?/c.jpg": A, "in/d.jpg": A });
  const { outcomes, stderr } = await dir.run("in", folder({}, disk).root);
  assert.deepEqual(outcomes, { "a:b.jpg": "BAD_NAME", "what?/c.jpg": "BAD_NAME", "d.jpg": "done" });
  assert.match(stderr, /allows no ":" in a name/);
});

test("the tests of ownership pass there too", ON_EXFAT, () => {
  const { NODE_TEST_CONTEXT: _, ...env } = process.env;
  const tests = fileURLToPath(new URL("owners.test.js", import.meta.url));
  const { status, stdout } = spawnSync(process.execPath, [tests], {
    env: { ...env, TMPDIR: disk },
  });
  assert.equal(status, 0, `${stdout}`);
});
