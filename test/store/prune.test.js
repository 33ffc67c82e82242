import assert from "node:assert/strict";
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import { test } from "node:test";
import { HEADER, toLine } from "../../dist/src/store/journal-format.js";
import { all, folder, WITHOUT_PRIVILEGE } from "../helpers/command.js";
import { jpeg } from "../helpers/pictures.js";
import { needs } from "../helpers/platform.js";

const A = await jpeg(600, 400);

async function afterOneRun(...flags) {
  const dir = folder({ "in/a.jpg": A, "in/sub/b.jpg": await jpeg(300, 300) });
  return { ...dir, first: await dir.run("in", "out", ...flags) };
}
const segments = (dir) => readdirSync(dir.path("out/.thumbs")).map((name) => `out/.thumbs/${name}`);

test("--prune removes thumbs' own outputs whose source or variant is gone", async () => {
  const dir = folder(
    all(["in/a.jpg", "in/gone/b.jpg", "in/edited.jpg", "in/filtered.jpg", "in/broken.jpg"], A),
  );
  await dir.run("in", "out", "-f", "jpeg,png");
  for (const path of ["in/gone", "in/edited.jpg"]) rmSync(dir.path(path), { recursive: true });
  for (const path of ["out/edited_thumb.jpg", "out/mine.jpg", "in/broken.jpg"])
    dir.write(path, "text");
  const flags = ["in", "out", "--prune", "--exclude", "filtered.jpg"];
  const expected = ["a_thumb.png", "edited_thumb.png", "gone/b_thumb.jpg", "gone/b_thumb.png"];
  const before = [dir.list("out"), segments(dir)];
  assert.deepEqual(
    (await dir.thumbs(...flags, "--dry-run", "--exclude", "broken.jpg")).stdout.match(
      /(?<=^prune ).*/gm,
    ),
    expected,
  );
  assert.deepEqual([dir.list("out"), segments(dir)], before);
  assert.deepEqual((await dir.run(...flags)).summary.pruned, expected);
  assert.deepEqual(
    dir.list("out"),
    before[0].filter((path) => !expected.includes(path)),
  );
  assert.equal(existsSync(dir.path("out/gone")), false);
});

test("--prune spares what lies behind a broken link", needs("symlinks"), async () => {
  const dir = folder(all(["in/a.jpg", "disk/c.jpg"], A));
  symlinkSync("../disk", dir.path("in/mounted.v2"));
  await dir.run("in", "out");
  renameSync(dir.path("disk"), dir.path("unplugged"));
  const { summary } = await dir.run("in", "out", "--prune");
  assert.deepEqual([summary.pruned, dir.list("out").length], [[], 2]);
});

test(
  "--prune spares what lies in a folder that may not be read",
  needs("permissions"),
  async () => {
    const dir = folder(all(["in/a.jpg", "in/locked/b.jpg"], A));
    await dir.run("in", "out");
    chmodSync(dir.path("in/locked"), 0);
    const { summary } = await dir.start(["in", "out", "--prune", "--json"], {
      via: WITHOUT_PRIVILEGE,
    }).ended;
    chmodSync(dir.path("in/locked"), 0o700);
    assert.deepEqual([summary.pruned, dir.list("out").length], [[], 2]);
  },
);

test("--prune refuses an empty input", async () => {
  const dir = await afterOneRun();
  mkdirSync(dir.path("empty"));
  const { code, stderr } = await dir.run("empty", "out", "--prune");
  assert.match(stderr, /no images.*mounted/);
  assert.deepEqual([code, dir.list("out").length], [2, 2]);
});

test("--prune follows neither a journal entry nor a link out of the output folder", async (t) => {
  async function assertSpared(isLinked) {
    const dir = await afterOneRun();
    const lines = dir.read(segments(dir)[0]).toString().split("\n");
    const entry = JSON.parse(lines.find((line) => line.includes("sub/b")).slice(9));
    renameSync(dir.path("out/sub"), dir.path("elsewhere"));
    if (isLinked) symlinkSync("../elsewhere", dir.path("out/sub"));
    const paths = ["../elsewhere/b_thumb.jpg", dir.path("elsewhere/b_thumb.jpg")];
    dir.write(
      "out/.thumbs/journal-x.log",
      HEADER + paths.map((path) => toLine({ ...entry, path })).join(""),
    );
    rmSync(dir.path("in/sub"), { recursive: true });
    assert.deepEqual((await dir.run("in", "out", "--prune")).summary.pruned, []);
    assert.deepEqual(dir.list("elsewhere"), ["b_thumb.jpg"]);
  }
  await assertSpared(false);
  await t.test("with a link", needs("symlinks"), () => assertSpared(true));
});
